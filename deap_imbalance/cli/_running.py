"""What evolve and resume share: running to the end, storing the results and showing them."""

import argparse
import json
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from ..estimators import fit_rows
from ..runs import CHECKPOINT, PAGE, Rows, RunFolder, Scores, Settings, read_history
from ..tools import Evolution, History
from . import _backend
from ._figures import draw
from ._report import report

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
        self, folder: RunFolder, settings: Settings, seconds: float, args: argparse.Namespace
    ) -> None:
        generations = settings.parameters["generations"]
        self.folder, self.by_budget = folder, generations is None
        self.unit = "evaluation" if self.by_budget else "generation"
        self.total = settings.parameters["max_evaluations"] if self.by_budget else generations
        self.evolution: Evolution | None = None
        self.warnings = args.warnings
        self.deadline = time.monotonic() + seconds
        on_terminal = sys.stderr.isatty()
        self.next_line = np.inf if args.quiet or on_terminal else 0.0
        self.bar = tqdm(
            total=self.total,
            initial=0 if folder.generation() is None else self._done(read_history(folder.path)),
            bar_format=self.unit + " {n}/{total} |{bar:20}| {elapsed}<{remaining}{postfix}",
            leave=False,
            disable=args.quiet or not on_terminal,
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


def carry_out(
    folder: RunFolder, settings: Settings, rows: Rows, args: argparse.Namespace
) -> Outcome:
    """Evolve from wherever the folder stands, test the model, and store the results."""
    X, labels = rows.table(rows.test), rows.labels[rows.test]
    options = {"held_out": (X, rows.named(labels))} if len(labels) else {}
    folds = 0 if rows.folds is None else int(rows.folds.max()) + 1
    with _advising(folder, "resume", "continues from the last generation saved"):
        with _backend.open_backend(args) as pool:
            watcher = _Watcher(folder, settings, args.time_budget / (1 + folds), args)
            with watcher.bar:
                model = fit_rows(
                    settings, rows, map=pool, checkpoint=folder.path, callback=watcher, **options
                )
            stopped = watcher.evolution.stopped if watcher.evolution else None
            scores = Scores.of(model, X, labels)
            if folds:
                last = len(model.history_) - 1 if stopped == "callback" else np.inf
                scores = _cross_validate(folder, settings, rows, last, pool, args.quiet)
        summary = _summary(settings, rows, model, scores)
        if card := model.to_text() if hasattr(model, "to_text") else "":
            folder.save_card(model.to_dict(), card)
        folder.save_warnings(args.warnings)
        folder.save_results(summary, scores, rows, model.history_, model.front_)
    text = report(summary, settings.parameters, stopped, model.history_.objectives)
    return Outcome(summary, f"{text}\n\n{card}".rstrip(), model)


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
        scores = Scores.of(fit_rows(settings, fold, map=pool, **options), fold.table(fold.test))
        predicted[fold.test_rows] = scores.predicted
        probabilities[fold.test_rows] = scores.probabilities
    return Scores(predicted, probabilities, rows.labels)


def present(folder: RunFolder, outcome: Outcome, args: argparse.Namespace) -> None:
    """Print the outcome, and then draw the figures, which can take longer than the run."""
    print(json.dumps(outcome.summary, indent=2) if args.json else f"{outcome.report}\n", flush=True)
    if not args.no_plots:
        from ._page import write_page

        if not args.quiet:
            print("drawing the figures", file=sys.stderr)
        with _advising(folder, "plot", "draws the figures of the finished run"):
            write_page(folder, folder.path, args.warnings, outcome.model)
            draw(folder, folder.path, "png")
    if not args.json:
        print(f"Saved in {folder.path}" + ("" if args.no_plots else f"; open {PAGE} there"))
    elif not args.quiet:
        print(f"saved in {folder.path}", file=sys.stderr)


def _summary(settings: Settings, rows: Rows, model: Any, scores: Scores) -> dict[str, Any]:
    """Return the content of metrics.json, which is the same whenever the run is."""
    summary = {
        "method": settings.method,
        "variant": settings.parameters.get("variant"),
        "data": settings.data,
        "split": settings.split,
        "seed": settings.parameters["random_state"],
        "label": settings.reading["target"],
        **settings.columns(model.model_.schema.encoder),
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
    if hasattr(model, "stability_"):
        summary["selection"] = _selection(model)
    if hasattr(model, "member_indices_"):
        summary["candidates"] = model.member_indices_
    return summary


def _selection(selector: Any) -> dict[str, Any]:
    return {
        "size": selector.size_,
        "stability": selector.stability_.to_dict(),
        "front": selector.front_.round(6).to_dict("list"),
        "searches": selector.searches_,
    }


def _hypervolumes(history: History) -> dict[str, float | None]:
    """Return the last front's, on the rows that selected it and on the test rows."""
    is_tested = history[-1].held_out is not None
    return {
        "validation": float(history.hypervolume()[-1]),
        "test": float(history.hypervolume(held_out=True)[-1]) if is_tested else None,
    }


@contextmanager
def _advising(folder: RunFolder, command: str, effect: str) -> Iterator[None]:
    """Tell whoever loses a run to a signal or to the machine how to go on."""
    try:
        yield
    except (KeyboardInterrupt, OSError, MemoryError) as error:
        if isinstance(error, KeyboardInterrupt) or (folder.path / CHECKPOINT).exists():
            error.add_note(f"`deap-imbalance {command} {shlex.quote(str(folder.path))}` {effect}")
        raise
