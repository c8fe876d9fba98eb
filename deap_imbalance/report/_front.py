"""The fronts of a run's generations, with what is known of each individual."""

from typing import Any

import numpy as np
import pandas as pd

from ..estimators import METHODS, method_named, stored_toolbox
from ..metrics import METRICS
from ..runs import Rows, RunFolder, read_genomes
from ..tools import Generation, History
from ._importance import drawn

_MOST_GENERATIONS, _MOST_POINTS, _MOST_CHARACTERS = 50, 5000, 600_000


def fronts(folder: RunFolder, rows: Rows, history: History, model: Any) -> dict[str, Any]:
    """Return evenly spaced generations, each point with its place in a list of descriptions."""
    widest = max(len(generation.front) for generation in history)
    count = min(len(history), _MOST_GENERATIONS, _MOST_POINTS // widest + 1)
    shown = [history[round(n)] for n in np.linspace(len(history) - 1, 0, count)][::-1]
    genomes, places = _identify(folder, history, shown)
    room = _MOST_CHARACTERS // max(len(genomes), 1)
    about = [
        "\n".join(f"{k}: {_text(v)}" for k, v in fields.items() if k not in history.objectives)
        for fields in _described(folder, rows, genomes)
    ]
    kind = METHODS[method_named(folder.settings().method)].individual
    return {
        "objectives": [getattr(METRICS.get(n), "title", None) or n for n in history.objectives],
        "maximised": [weight > 0 for weight in history.weights],
        "kind": kind.format(genes=len(genomes[0]), values=len(set(genomes[0])))
        if kind and genomes
        else "",
        "about": [text if len(text) <= room else text[:room] + "…" for text in about],
        "cards": _cards(model, history[-1]),
        "generations": [
            {
                "number": generation.number,
                "evaluations": int(history.evaluations[generation.number]),
                "individuals": np.flatnonzero(generation.ranks == 0).tolist(),
                "validation": _numbers(generation.front),
                "held_out": _numbers(generation.held_out),
                "about": own,
            }
            for generation, own in zip(shown, places, strict=True)
        ],
    }


def _identify(
    folder: RunFolder, history: History, shown: list[Generation]
) -> tuple[list[Any], list[list[int | None]]]:
    """Return the fronts' genomes that the checkpoint still has, and each point's place there.

    It names only the last survivors. With an archive, an earlier point is known by its values,
    less those that depend on the pool, if just one individual has them.
    """
    genomes, values, survivors, archived = read_genomes(folder.path, len(history))
    fixed = [getattr(METRICS.get(name), "uses", "") != "failures" for name in history.objectives]
    owners: dict[tuple[float, ...], int | None] = {}
    for number, own in enumerate(values[:archived, fixed].tolist()):
        owners[tuple(own)] = None if tuple(own) in owners else number
    numbers = [[owners.get(tuple(own)) for own in each.front[:, fixed].tolist()] for each in shown]
    if survivors:
        numbers[-1] = [survivors[i] for i in np.flatnonzero(history[-1].ranks == 0)]
    known = sorted({number for front in numbers for number in front if number is not None})
    place: dict[int | None, int] = {number: i for i, number in enumerate(known)}
    return [genomes[n] for n in known], [list(map(place.get, front)) for front in numbers]


def _described(folder: RunFolder, rows: Rows, genomes: list[Any]) -> list[dict[str, Any]]:
    """Return what the toolbox says of each genome, or else how much of each class it finds."""
    toolbox = stored_toolbox(folder, rows)
    individuals = list(map(getattr(toolbox, "decode", list), genomes))
    if hasattr(toolbox, "describe"):
        return [each.dropna().to_dict() for _, each in toolbox.describe(individuals).iterrows()]
    sample, _, is_tested = drawn(rows)
    X, y = rows.table(sample), rows.named(rows.labels[sample])
    title = f"alone, on {len(y)} {'test' if is_tested else 'training'} rows, it finds"
    hits = (pd.Series(toolbox.combine([each]).predict(X) == y).groupby(y) for each in individuals)
    return [{title: [f"{share:.0%} of class {c!r}" for c, share in h.mean().items()]} for h in hits]


def _cards(model: Any, last: Generation) -> list[str]:
    """Return a finished scorecard's card for each point of the last front."""
    if not hasattr(model, "to_text"):
        return []
    return [model.pick(int(size)).to_text() for _, size in last.front]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _numbers(values: np.ndarray | None) -> Any:
    """Return values for JSON, which has no NaN or infinity."""
    return None if values is None else np.ma.masked_invalid(values.round(4)).tolist()
