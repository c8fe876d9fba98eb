"""The fronts of a run's generations, with what is known of each individual."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..register import METHODS, OBJECTIVES, method_named
from ..runs import Rows
from ..tools import Evolution, Generation
from ._importance import drawn

_MOST_GENERATIONS, _MOST_POINTS, _MOST_CHARACTERS = 50, 5000, 600_000


def fronts(method: str, toolbox: Any, run: Evolution, rows: Rows, model: Any) -> dict[str, Any]:
    """Return evenly spaced generations, each point with its place in a list of descriptions."""
    history = run.history
    widest = max(len(generation.front) for generation in history)
    count = min(len(history), _MOST_GENERATIONS, _MOST_POINTS // widest + 1)
    shown = [history[round(n)] for n in np.linspace(len(history) - 1, 0, count)][::-1]
    individuals, places = _identify(run, shown)
    if kind := METHODS[method_named(method)].individual:
        kind = kind.format(genes=len(individuals[0]), values=len(set(map(str, individuals[0]))))
    if hasattr(toolbox, "describe"):
        about = _described(toolbox.describe(individuals), history.objectives)
    else:
        about = _tried_alone(toolbox, individuals, rows)
        if not kind:
            about = [f"{each}\n{text}" for each, text in zip(individuals, about, strict=True)]
    room = _MOST_CHARACTERS // len(individuals)
    return {
        "objectives": [getattr(OBJECTIVES.get(n), "title", None) or n for n in history.objectives],
        "maximised": [weight > 0 for weight in history.weights],
        "kind": kind,
        "about": [text if len(text) <= room else text[:room] + "…" for text in about],
        "cards": [] if model is None else model._front_texts(),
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


def _identify(run: Evolution, shown: list[Generation]) -> tuple[list[Any], list[list[Any]]]:
    """Return the fronts' individuals that the checkpoint still has, and each point's place there.

    It names only the last survivors. With an archive, an earlier point is known by its values,
    less those that depend on the pool, if just one individual has them.
    """
    fixed = [getattr(OBJECTIVES.get(n), "uses", "") != "failures" for n in run.history.objectives]
    owners: dict[tuple[float, ...], Any] = {}
    for individual in run.archive:
        values = tuple(compress(individual.fitness.values, fixed))
        owners[values] = None if values in owners else individual
    found = [[owners.get(tuple(own)) for own in each.front[:, fixed].tolist()] for each in shown]
    found[-1] = run.front
    known = {id(each): each for front in found for each in front if each is not None}
    place = {identity: number for number, identity in enumerate(known)}
    return list(known.values()), [[place.get(id(each)) for each in front] for front in found]


def _described(table: pd.DataFrame, objectives: Sequence[str]) -> list[str]:
    table = table.drop(columns=list(objectives), errors="ignore")
    return [
        "\n".join(f"{name}: {_text(value)}" for name, value in fields.dropna().items())
        for _, fields in table.iterrows()
    ]


def _tried_alone(toolbox: Any, individuals: list[Any], rows: Rows) -> list[str]:
    """Say how much of each class each individual's own model finds."""
    sample, _, is_tested = drawn(rows)
    X, y = rows.table(sample), rows.named(rows.labels[sample])
    opening = f"alone, on {len(y)} {'test' if is_tested else 'training'} rows, it finds: "
    texts = []
    for individual in individuals:
        recalls = pd.Series(toolbox.combine([individual]).predict(X) == y).groupby(y).mean()
        texts.append(opening + ", ".join(f"{r:.0%} of class {c!r}" for c, r in recalls.items()))
    return texts


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _numbers(values: np.ndarray | None) -> Any:
    """Return values for JSON, which has no NaN or infinity."""
    return None if values is None else np.ma.masked_invalid(values.round(4)).tolist()
