"""Reading ``scoring`` as scikit-learn spells it, with our own objectives beside its scorers."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing

from ...data import Schema
from ...models import held_out_codes
from ...register import OBJECTIVES
from ...tools import Objective, Objectives
from ._pipelines import is_routing, routed


def read_scoring(scoring: Any) -> dict[str, Any]:
    """Return each objective's name with a scorer's name, an `Objective` or a callable scorer."""
    if isinstance(scoring, str | Objective):
        scoring = [scoring]
    if callable(scoring):
        scoring = {"score": scoring}
    if isinstance(scoring, list | tuple | set):
        items = sorted(scoring, key=str) if isinstance(scoring, set) else scoring
        scoring = {getattr(item, "name", item): item for item in items}
        if len(scoring) < len(items):
            raise ValueError(f"the objectives {items!r} hold a name twice")
    if not isinstance(scoring, Mapping) or not all(isinstance(name, str) for name in scoring):
        raise TypeError(f"scoring is a name, a scorer, names or a dict of scorers, not {scoring!r}")
    if not scoring:
        raise ValueError("scoring needs at least one scorer")
    for name, scorer in scoring.items():
        home = str(getattr(scorer, "__module__", ""))
        if isinstance(scorer, str):
            if scorer not in get_scorer_names() and not OBJECTIVES.lookup(scorer):
                OBJECTIVES.refuse(
                    scorer, dict.fromkeys([*OBJECTIVES, *get_scorer_names()]), "scorer"
                )
        elif not callable(scorer) and not isinstance(scorer, Objective):
            raise TypeError(f"the scorer {name!r} must be a name or a callable, not {scorer!r}")
        elif home.startswith(("sklearn.metrics", "imblearn.metrics")) and "_scorer" not in home:
            raise ValueError(f"{name!r} is a metric of labels; wrap it in sklearn's make_scorer")
    return dict(scoring)


class Scorer:
    """An `Objective` or a callable scorer, as `metric`, with the metadata that it takes."""

    def __init__(self, name: str, given: Any, schema: Schema, params: dict[str, Any]) -> None:
        weights, metric = params.get("sample_weight"), given
        if isinstance(given, str):
            # Ours give the same figures in far less time, but can weight only confusion counts.
            metric = OBJECTIVES.lookup(given) or get_scorer(given)
            theirs = (
                weights is not None and len(schema.classes) == 2 and given in get_scorer_names()
            )
            metric = get_scorer(given) if theirs else metric
        self.name, self.positive, self.params = name, schema.positive, {}
        self.uses = getattr(metric, "uses", "model")
        self.rows = getattr(metric, "usual_rows", "validation rows")
        self.maximize = getattr(metric, "maximize", True)
        self.metric = (
            _about_positive(metric, schema) if callable(metric) else replace(metric, name=name)
        )
        if callable(given) and is_routing():
            self.params = routed(given, "score", params)
        elif weights is not None and self.uses not in ("failures", "genome"):
            function = getattr(metric, "_score_func", metric)
            takes = signature(function).parameters if callable(function) else ()
            if self.uses == "confusions" or "sample_weight" in takes:
                self.params = {"sample_weight": np.asarray(weights)}
            else:
                warnings.warn(f"the scorer {name!r} takes no sample_weight", stacklevel=2)

    def on_rows(self, rows: np.ndarray, n_rows: int) -> "Scorer":
        """Return a copy for some of the rows that the metadata describes."""
        part = copy(self)
        part.params = {
            name: _safe_indexing(value, rows) if np.shape(value)[:1] == (n_rows,) else value
            for name, value in self.params.items()
        }
        return part

    def of_model(self, model: Any, X: Any, labels: np.ndarray) -> Mapping[str, float]:
        """Call a callable scorer, and return its one or more values by name."""
        result = self.metric(model, X, labels, **self.params)
        return result if isinstance(result, Mapping) else {self.name: result}

    def of_answers(self, y: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray) -> float:
        """Return an `Objective`'s value, from class codes."""
        codes = np.arange(probabilities.shape[1])
        if (weights := self.params.get("sample_weight")) is not None:
            weights = weights / weights[weights > 0].min(initial=1)  # Metrics take counts from 1.
            counts = confusion_matrix(y, predicted, labels=codes, sample_weight=weights)
            return float(self.metric.function(counts[None], self.positive)[0])
        objectives = Objectives([self.metric], y, positive=self.positive, n_classes=len(codes))
        return objectives.evaluate([predicted], [probabilities])[0][0]


def score_model(scoring: Any, name: str, model: Any, X: Any, y: Any, params: Any) -> float:
    """Score a `TunedModel` on raw rows in one objective; for PFC, by balanced accuracy.

    More is better, as in scikit-learn: an objective that is minimised is negated.
    """
    given = read_scoring(scoring)
    scorer = Scorer(name, given.get(name) or given["score"], model.schema, params)
    if scorer.uses in ("failures", "genome"):
        scorer = Scorer(name, "balanced_accuracy", model.schema, params)
    if scorer.uses == "model":
        if model.members[1:]:
            with suppress(AttributeError, TypeError):  # A scorer that looks inside gets the best.
                return float(scorer.of_model(model, X, y)[name])
        return float(scorer.of_model(model.members[0], X, y)[name])
    codes, probabilities = held_out_codes(model.schema, X, y), model.predict_proba(X)
    value = scorer.of_answers(codes, probabilities.argmax(axis=1), probabilities)
    return value if scorer.maximize else -value


def _about_positive(scorer: Any, schema: Schema) -> Any:
    """Make a scorer of scikit-learn's see the positive class as 1, unless it names a label.

    A user's own metric may name labels in its body, so it must declare ``pos_label`` to take part.
    scikit-learn has no public way to read or change a scorer.
    """
    if not hasattr(scorer, "_score_func") or len(schema.classes) != 2:
        return scorer
    metric = scorer._score_func
    given = scorer._kwargs | getattr(metric, "keywords", {})
    declared = signature(metric).parameters.get("pos_label")
    library = str(getattr(metric, "func", metric).__module__).startswith(("sklearn.", "imblearn."))
    if given.keys() & {"pos_label", "labels"} or not (library or declared):
        return scorer
    if declared and declared.default not in (1, None, declared.empty):
        return scorer
    twin = copy(scorer)
    twin._kwargs = scorer._kwargs | {"pos_label": schema.classes[schema.positive]}
    metric = partial(metric, pos_label=1) if declared else metric
    twin._score_func = partial(_on_codes, metric, scorer._response_method == "predict")
    return twin


def _on_codes(metric: Any, of_labels: bool, y: Any, answer: Any, pos_label: Any, **kw: Any) -> Any:
    answer = (answer == pos_label).astype(int) if of_labels else answer
    return metric((y == pos_label).astype(int), answer, **kw)
