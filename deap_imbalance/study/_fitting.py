"""The work of a cell that holds an estimator: fit it, and score it on the test rows."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .. import metrics
from ..data import take
from ._cell import Cell, is_estimator, isolated, parts, timed
from ._splits import Problem

METRICS = tuple(name for name, metric in metrics.METRICS.items() if metric.uses != "failures")
# Beside a longer fit, what its imports take is no longer worth a second one.
_LONGEST_REFIT_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Fitting:
    """Fits and scores, by every built-in metric and the user's own."""

    beta: float
    own_metrics: list[metrics.Objective]

    def __call__(self, method: Any, problem: Problem, cell: Cell) -> dict[str, Any]:
        """Return the scores on the test rows, and the time that the fit took."""
        train, test = problem.splits[cell.split]
        for last_try in False, True:
            modules = len(sys.modules)
            with isolated(cell.seed):
                model = configured(method, problem, cell.seed)
                fit = partial(model.fit, take(problem.X, train), problem.y[train])
                if problem.groups is not None and has_fit_parameter(model, "groups"):
                    fit = partial(fit, groups=problem.groups[train])
                _, seconds = timed(fit)
                # A fit that imported something is timed again, now that the process is warm.
                if last_try or len(sys.modules) == modules or seconds > _LONGEST_REFIT_SECONDS:
                    scored = self._scored(model, problem, test)
                    break
        return {**scored, "fit_seconds": seconds}

    def _scored(self, model: Any, problem: Problem, test: np.ndarray) -> dict[str, Any]:
        truth, classes = problem.y[test], problem.classes
        # Each call gets its own rows, in case a step of the model changes them in place.
        predicted = model.predict(take(problem.X, test))
        # Of two classes a margin ranks more finely than a probability, which saturates. Of more,
        # margins need not be comparable from row to row, and a user's metric may need the latter.
        groups: list[tuple[Any, bool]] = [(METRICS, len(classes) == 2), (self.own_metrics, False)]
        named = {"classes": classes, "positive": problem.positive}
        scored: dict[str, Any] = {}
        for wanted, margins in groups[: 1 + bool(self.own_metrics)]:
            scores = _class_scores(model, take(problem.X, test), classes, margins=margins)
            scored |= metrics.report(
                truth, predicted, scores, **named, metrics=wanted, beta=self.beta
            )
            if wanted is METRICS and len(problem.splits) == 1:  # With more, their spread tells.
                units = None if problem.groups is None else problem.groups[test]
                ends = metrics.intervals(truth, predicted, scores, **named, groups=units)
                scored["intervals"] = (
                    ends | {"f1": ends["f_beta"]} | ({} if self.beta == 1 else {"f_beta": None})
                )
        return scored


def configured(method: Any, problem: Problem, seed: int) -> Any:
    """Copy an estimator, filling in each unset seed and the positive class if one was named."""
    model = clone(method, safe=False)
    seen: Counter[type] = Counter()
    for part in parts(model):
        if _is_unset(part, "random_state"):
            # Two forests in one vote must not be the same forest.
            part.set_params(random_state=seed + seen[type(part)])
            seen[type(part)] += 1
    if problem.positive_is_named:
        # Deeper inside, as in bagging, an estimator may see codes in place of the labels.
        for part in [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]:
            if _is_unset(part, "positive"):
                part.set_params(positive=problem.positive)
    return model


def _is_unset(part: Any, parameter: str) -> bool:
    return is_estimator(part) and part.get_params(deep=False).get(parameter, 0) is None


def _class_scores(model: Any, X: Any, classes: list[Any], *, margins: bool) -> np.ndarray | None:
    """Return a column for each class, or None if the model gives only labels."""
    names = ["decision_function", "predict_proba"]
    for name in names if margins else reversed(names):
        if hasattr(model, name):
            scores = np.asarray(getattr(model, name)(X), dtype=float)
            if scores.ndim == 1:
                scores = np.column_stack([-scores, scores])
            known = np.asarray(getattr(model, "classes_", classes)).tolist()
            if scores.shape[1] == len(known):
                columns = np.zeros((len(scores), len(classes)))  # Flat for a class it never saw.
                columns[:, [classes.index(label) for label in known]] = scores
                return columns
    return None
