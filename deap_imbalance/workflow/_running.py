"""Starting a run, carrying it to its end, and storing its results."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ..register import METHODS
from ..runs import MODEL, Rows, RunFolder, Scores, Settings, read_history
from ..storage import NotStorableError
from ..tools import Evolution, History
from ._input import Source, read_input
from ._stored import estimator_of, follow_reading
from ._summary import report

_SECONDS_BETWEEN_LINES = 5


@dataclass(frozen=True)
class Outcome:
    """A finished run: the content of metrics.json, the same for people, and the model."""

    summary: dict[str, Any]
    report: str
    model: Any


class _Watcher:
    """The loop's callback. It shows a bar on a terminal, and now and then a line in a log."""

    def __init__(
        self, folder: RunFolder, settings: Settings, seconds: float, said: list[str], quiet: bool
    ) -> None:
        generations = settings.parameters["generations"]
        self.folder, self.by_budget = folder, generations is None
        self.unit = "evaluation" if self.by_budget else "generation"
        self.total = settings.parameters["max_evaluations"] if self.by_budget else generations
        self.evolution: Evolution | None = None
        self.warnings = said
        self.deadline = time.monotonic() + seconds
        on_terminal = sys.stderr.isatty()
        self.next_line = np.inf if quiet or on_terminal else 0.0
        self.bar = tqdm(
            total=self.total,
            initial=0 if folder.generation() is None else self._done(read_history(folder.path)),
            bar_format=self.unit + " {n}/{total} |{bar:20}| {elapsed}<{remaining}{postfix}",
            leave=False,
            disable=quiet or not on_terminal,
        )

    def _done(self, history: History) -> int:
        return int(history.evaluations[-1]) if self.by_budget else len(history) - 1

    def __call__(self, evolution: Evolution) -> bool:
        if self.evolution is None:
            self.folder.drop_results()
            self.folder.save_warnings(self.warnings)
        self.evolution, history, now = evolution, evolution.history, time.monotonic()
        means = zip(history.objectives, history[-1].values.mean(axis=0), strict=True)
        state = "mean " + ", ".join(f"{name} {mean:.3f}" for name, mean in means)
        self.bar.set_postfix_str(state, refresh=False)
        self.bar.update((done := self._done(history)) - self.bar.n)
        is_last = done == self.total
        if now >= self.next_line or (is_last and self.next_line < np.inf):
            line = f"{self.unit} {done}/{self.total}: {state}"
            print(line, file=sys.stderr, flush=True)
            self.next_line = now + _SECONDS_BETWEEN_LINES
        return now >= self.deadline


@contextmanager
def starting(
    folder: RunFolder, method: str, given: dict[str, Any], source: Source, *, overwrite: bool
) -> Iterator[tuple[Settings, Rows]]:
    """Read the data, and hold the folder for a new run with the `given` parameters."""
    folder.check_free(overwrite=overwrite)
    for name in source.name, source.test:
        if name is not None and folder.owns(Path(name)):
            raise ValueError(f"the run would replace its own data, {name}; choose another `out=`")
    parameters = METHODS[method].defaults()  # All, so that a later default alters no stored run.
    if (parameters | given).get("max_evaluations"):
        parameters["generations"] = None
    parameters |= given
    rows, described = read_input(source, parameters)
    if parameters.get("positive") is not None:
        parameters["positive"] = described["positive"]
    estimator = METHODS[method].build(**parameters)
    parameters |= estimator._settled(*rows.training(), rows.groups)
    settings = Settings(method, parameters, **described)
    with folder.starting(settings, rows, overwrite=overwrite):
        yield settings, rows


def carry_out(
    folder: RunFolder,
    settings: Settings,
    rows: Rows,
    pool: Any,
    said: list[str],
    *,
    time_budget: float = math.inf,
    quiet: bool = True,
) -> Outcome:
    """Evolve from wherever the folder stands, test the model, and store the results."""
    X, labels = rows.table(rows.test), rows.labels[rows.test]
    held_out = (X, rows.named(labels)) if len(labels) else None
    folds = 0 if rows.folds is None else int(rows.folds.max()) + 1
    watcher = _Watcher(folder, settings, time_budget / (1 + folds), said, quiet)
    with watcher.bar:
        options = {"checkpoint": folder.path, "callback": watcher, "held_out": held_out}
        model = _fit(settings, rows, map=pool, **options)
    stopped = watcher.evolution.stopped if watcher.evolution else None
    scores = Scores.of(model, X, labels)
    if folds:
        last = len(model.history_) - 1 if stopped == "callback" else np.inf
        scores = _cross_validate(folder, settings, rows, last, pool, quiet)
    follow_reading(model, settings)
    summary = _summary(settings, rows, model, scores) | model._store(folder)
    summary["model"] = _save(model, folder)
    folder.save_warnings(said)
    folder.save_results(summary, scores, rows, model.history_, model.front_)
    return Outcome(summary, report(summary, settings.parameters, stopped, model), model)


def _save(model: Any, folder: RunFolder) -> dict[str, Any]:
    """Write the model file if the model can have one, and say what came of it."""
    try:
        return {"file": MODEL, "training_rows": model._write(folder.path / MODEL)}
    except NotStorableError as refusal:
        return {"file": None, "reason": refusal.reason}


def _fit(settings: Settings, rows: Rows, **options: Any) -> Any:
    return estimator_of(settings).fit(*rows.training(), groups=rows.groups, **options)


def _cross_validate(
    folder: RunFolder, settings: Settings, rows: Rows, last: float, pool: Any, quiet: bool
) -> Scores:
    """Score each row by a whole run on the other folds, none going past the `last` generation."""
    predicted = np.empty_like(rows.labels)
    probabilities = np.empty((len(predicted), len(rows.classes)))
    # A fold may have another rarest class.
    settings = replace(settings, parameters=settings.parameters | {"positive": settings.positive})
    for number in (numbers := np.unique(np.asarray(rows.folds))):
        if not quiet:
            print(f"fold {number + 1}/{len(numbers)}", file=sys.stderr, flush=True)
        fold = rows.fold(number)
        options = {"checkpoint": folder.fold(number), "callback": lambda e: e.generation >= last}
        scores = Scores.of(_fit(settings, fold, map=pool, **options), fold.table(fold.test))
        predicted[fold.test_rows] = scores.predicted
        probabilities[fold.test_rows] = scores.probabilities
    return Scores(predicted, probabilities, rows.labels)


def _summary(settings: Settings, rows: Rows, model: Any, scores: Scores) -> dict[str, Any]:
    """Return the content of metrics.json, which is the same whenever the run is."""
    return {
        "method": settings.method,
        "variant": settings.parameters.get("variant"),
        "data": settings.data,
        "split": settings.split,
        "seed": settings.parameters["random_state"],
        "label": settings.reading["target"],
        **settings.columns(model, rows),
        "copies": settings.copies,
        "classes": rows.classes,
        "positive": settings.positive,
        "training_rows": np.bincount(rows.labels[rows.train]).tolist(),
        "generation": len(model.history_) - 1,
        "evaluations": int(getattr(model, "evaluations_", model.history_.evaluations[-1])),
        "front_size": len(model.front_),
        "hypervolume": _hypervolumes(model.history_),
        "threshold": getattr(model, "threshold_", None),
        **scores.judged(rows, settings.positive),
    }


def _hypervolumes(history: History) -> dict[str, float | None]:
    """Return the last front's, on the rows that selected it and on the test rows."""
    is_tested = history[-1].held_out is not None
    return {
        "validation": float(history.hypervolume()[-1]),
        "test": float(history.hypervolume(held_out=True)[-1]) if is_tested else None,
    }
