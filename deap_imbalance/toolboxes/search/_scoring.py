"""Reading ``scoring`` as scikit-learn spells it, with our own objectives beside its scorers."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from imblearn.metrics import geometric_mean_score, specificity_score
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.utils import _safe_indexing

from ..._checks import check_choice
from ...data import Schema
from ...metrics import METRICS, pfc
from ...tools import Objective, Objectives
from ._metadata import is_routing, routed
from ._model import TunedModel

# scikit-learn's scorers of these names give the same figures, but on a small table spend longer
# checking than a candidate takes to fit.
_OURS = [name for name in METRICS if name != "pfc"]
_IN_IMBLEARN = {"g_mean": geometric_mean_score, "specificity": specificity_score}


@dataclass(frozen=True, eq=False)
class Scorer:
    """A callable scorer with its metadata."""

    function: Any
    params: dict[str, Any]

    def __call__(self, model: Any, X: Any, y: Any, rows: np.ndarray, n_rows: int) -> Any:
        """Score some of the `n_rows` rows that the metadata describes."""
        params = {
            name: _safe_indexing(value, rows) if np.shape(value)[:1] == (n_rows,) else value
            for name, value in self.params.items()
        }
        return self.function(model, X, y, **params)

    @property
    def is_sklearns(self) -> bool:
        """Whether ``make_scorer`` made it."""
        return hasattr(self.function, "_score_func")

    @staticmethod
    def read(result: Any, name: str) -> float:
        """Return an objective's value from what the scorer returned."""
        return float(result[name] if isinstance(result, Mapping) else result)


def read_scoring(scoring: Any) -> dict[str, Any]:
    """Return each objective's name with a scorer's name, an `Objective` or a callable scorer."""
    if isinstance(scoring, str | Objective):
        scoring = [scoring]
    if callable(scoring):
        scoring = {"score": scoring}
    if isinstance(scoring, list | tuple | set) and all(
        isinstance(item, str | Objective) for item in scoring
    ):
        items = sorted(scoring, key=str) if isinstance(scoring, set) else scoring
        scoring = {getattr(item, "name", item): item for item in items}
        if len(scoring) < len(items):
            raise ValueError(f"the objectives {items!r} hold a name twice")
    if not isinstance(scoring, Mapping):
        raise TypeError(
            "scoring must be a name, a scorer, a list of names or a dict of names to scorers, "
            f"not {scoring!r}"
        )
    if not scoring or not all(isinstance(name, str) for name in scoring):
        raise ValueError(f"scoring needs at least one scorer, each with a name, not {scoring!r}")
    return {name: _scorer(name, scorer) for name, scorer in scoring.items()}


def _scorer(name: str, scorer: Any) -> Any:
    if isinstance(scorer, Objective):
        return replace(scorer, name=name)
    if isinstance(scorer, str):
        check_choice("scorer", scorer, dict.fromkeys(["pfc", *_OURS, *get_scorer_names()]))
        return Objective(name, pfc, "failures") if scorer == "pfc" else scorer
    if not callable(scorer):
        raise TypeError(f"the scorer {name!r} must be a name or a callable, not {scorer!r}")
    home = str(getattr(scorer, "__module__", ""))
    if home.startswith(("sklearn.metrics", "imblearn.metrics")) and "_scorer" not in home:
        raise ValueError(f"{name!r} is a metric of labels; wrap it in sklearn's make_scorer")
    return scorer


def bind_scorers(scoring: Any, schema: Schema, params: dict[str, Any]) -> dict[str, Any]:
    """Return each objective's name with a name of ours, an `Objective` or a `Scorer`."""
    return {name: _bind(name, each, schema, params) for name, each in read_scoring(scoring).items()}


def _bind(name: str, scorer: Any, schema: Schema, params: dict[str, Any]) -> Any:
    weights, binary = params.get("sample_weight"), len(schema.classes) == 2
    if callable(scorer) and is_routing():
        return Scorer(_about_positive(scorer, schema), routed(scorer, "score", params))
    if isinstance(scorer, str) and (scorer not in _OURS or weights is not None):
        if scorer in _IN_IMBLEARN and (binary or scorer == "g_mean"):
            scorer = make_scorer(_IN_IMBLEARN[scorer])
        elif scorer in _OURS and not binary and f"{scorer}_macro" in get_scorer_names():
            scorer = get_scorer(f"{scorer}_macro")
        elif scorer in get_scorer_names() and (
            binary or scorer not in ("roc_auc", "average_precision")
        ):
            scorer = get_scorer(scorer)
    weighted = weights is not None and not is_pooled(scorer)
    function = getattr(scorer, "_score_func", scorer)
    if weighted and not (callable(scorer) and "sample_weight" in signature(function).parameters):
        warnings.warn(f"the scorer {name!r} takes no sample_weight, so is unweighted", stacklevel=2)
        weighted = False
    if not callable(scorer):
        return scorer
    return Scorer(_about_positive(scorer, schema), {"sample_weight": weights} if weighted else {})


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


def _on_codes(
    metric: Any, of_labels: bool, y: Any, answer: Any, pos_label: Any, **rest: Any
) -> Any:
    answer = (answer == pos_label).astype(int) if of_labels else answer
    return metric((y == pos_label).astype(int), answer, **rest)


def is_pooled(scorer: Any) -> bool:
    """Tell whether a scorer compares candidates with one another, as PFC does."""
    return isinstance(scorer, Objective) and scorer.uses == "failures"


def pool_objectives(scorers: dict[str, Any], y: np.ndarray, positive: int) -> Objectives:
    """Return objectives whose ``rescore`` refreshes the pooled scorers and leaves the others."""
    measures = [s if is_pooled(s) else Objective(name, float) for name, s in scorers.items()]
    return Objectives(measures, y, positive=positive)


def measure(
    scorer: str | Objective,
    y: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    positive: int,
) -> float:
    """Score one model's answers, or return NaN if the class codes `y` lack a class."""
    if len(np.unique(y)) < probabilities.shape[1]:
        return np.nan
    return Objectives([scorer], y, positive=positive).evaluate([predicted], [probabilities])[0][0]


def score_model(
    scoring: Any, name: str, model: TunedModel, X: Any, y: np.ndarray, params: dict[str, Any]
) -> float:
    """Score a fitted model on raw rows in one objective; for a pooled one, balanced accuracy."""
    scorers = read_scoring(scoring)
    scorer = scorers[name if name in scorers else "score"]
    scorer = _bind(name, "balanced_accuracy" if is_pooled(scorer) else scorer, model.schema, params)
    if callable(scorer):
        scored = model.members[0] if len(model.members) == 1 else model
        return scorer.read(scorer.function(scored, X, y, **scorer.params), name)
    codes = pd.Index(model.classes_).get_indexer(y)
    if (codes < 0).any():
        raise ValueError(f"the label {y.tolist()[codes.argmin()]!r} was not seen in training")
    probabilities = model.predict_proba(X)
    # Objectives count the classes from the codes, so an unscored row stands for the last one.
    last, counted = probabilities.shape[1] - 1, np.arange(len(y) + 1) < len(y)
    objectives = Objectives([scorer], np.append(codes, last), positive=model.schema.positive)
    probabilities = np.vstack([probabilities, probabilities[:1]])
    return objectives.evaluate([probabilities.argmax(axis=1)], [probabilities], counted)[0][0]
