"""Evolved feature subsets as a selector."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._checks import check_count
from ...models import SizedClassifier, at_most
from ...runs import RunFolder
from ...storage import storable
from ...tools import Evolution
from ...variants import Variant
from ._toolbox import feature_subsets

_NEARLY = 0.99


@storable("features")
@dataclass(eq=False, repr=False)
class EvolvedFeatureSelector(SelectorMixin, SizedClassifier):
    """Selects a few of the original columns, and classifies with them.

    `predict_proba` is calibrated, so `predict` follows `decision_function` and not its argmax.

    Parameters
    ----------
    estimator : classifier, optional
        Cross-validated on each subset. By default a built-in learner, which is far quicker.
    max_evaluations : int, default=6000
        Subsets tried in all. Half go to the search, and half to cross-validating it.
    folds : int, default=5
        The search is repeated without each of these, for honest scores and for `stability_`.
    generations : int, optional
        Stops the search before its evaluations are spent.
    max_features, cv, threshold, cost_ratio, keep_copies, positive
        See `deap_imbalance.toolboxes.feature_subsets`.
    population_size, crossover_rate, mutation_rate, variant, n_jobs, random_state
        As for `deap_imbalance.MOGASampClassifier`. More processes pay with an `estimator`.

    Attributes
    ----------
    size_ : int
        How many columns are selected: the fewest with 99% of the best cross-validated merit.
    stability_ : Series
        For each selected column, the fraction of the folds' searches that chose it at this size.
    front_ : DataFrame
        The best subset of each size that beats all smaller ones: its ``size``, its cross-validated
        ``merit``, ``roc_auc`` and ``average_precision``, the same as the search saw them
        (``training_...``), and its ``features``.
    searches_ : dict
        The subsets, as positions, that were found on ``"all"`` rows and without each of the
        ``"folds"``; and the ``"evaluations"`` that this took.
    evaluations_ : int
        Those in `history_`, and those of the folds' searches.
    history_, model_, classes_
        As for `deap_imbalance.MOGASampClassifier`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 8))
    >>> selector = EvolvedFeatureSelector(max_features=2, max_evaluations=400, random_state=0)
    >>> selector.fit(X, X[:, 3] + X[:, 7] > 1.5).get_feature_names_out()
    array(['x3', 'x7'], dtype=object)
    """

    make_toolbox = staticmethod(feature_subsets)

    estimator: Any = None
    max_features: int = 12
    _: KW_ONLY
    max_evaluations: int | None = 6000
    variant: Variant | str | None = None
    folds: int = 5
    cv: int = 3
    threshold: str = "balanced_accuracy"
    cost_ratio: float | None = None
    population_size: int = 24
    generations: int | None = None
    crossover_rate: float = 1.0
    mutation_rate: float = 0.05
    keep_copies: bool = False
    positive: Any = None
    n_jobs: int | None = None
    random_state: int | None = None

    def pick(self, size: int) -> Self:
        """Return a fitted selector of at most this many columns. Nothing is refitted."""
        check_is_fitted(self, "model_")
        check_count("size", size, len(self.searches_["all"][0]))
        return copy(self)._use(size)

    def transform(self, X: Any) -> Any:
        """Return the selected columns as they are; of a data frame, as a data frame."""
        check_is_fitted(self, "model_")
        if not isinstance(X, pd.DataFrame):
            # In a list of rows with a text in it, NumPy would turn the numbers into text too.
            is_rows = isinstance(X, list) and np.ndim(X) == 2
            return super().transform(pd.DataFrame(X).to_numpy() if is_rows else X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, self.get_support()]

    def sections(self) -> dict[str, str]:
        """Return the selected columns, with their `stability_`."""
        check_is_fitted(self, "model_")
        title = "Selected columns, and how often a search without some rows also chose each"
        return {title: "\n".join(f"  {f:4.0%}  {name}" for name, f in self.stability_.items())}

    def _to_data(self) -> dict[str, Any]:
        front = {"front": self.front_.to_dict("list"), "searches": self.searches_}
        return super()._to_data() | front | {"models": self._models, "size": self.size_}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = super()._from_data(data)
        self._models, self.searches_ = data["models"], data["searches"]
        self.front_ = pd.DataFrame(data["front"]).rename_axis("individual")
        self.evaluations_ = self.searches_["evaluations"]
        return self._use(data["size"])

    def _store(self, folder: RunFolder) -> dict[str, Any]:
        selection = {
            "size": self.size_,
            "stability": self.stability_.to_dict(),
            "front": self.front_.round(6).to_dict("list"),
            "searches": self.searches_,
        }
        return {"selection": selection}

    def _restore(self, folder: RunFolder, summary: dict[str, Any]) -> Self:
        self._stored_searches = summary["selection"].get("searches")
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "model_")
        return np.isin(np.arange(self.n_features_in_), at_most(self.searches_["all"], self.size_))

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        # A finished run's folder has them, so that loading it evolves nothing.
        stored = self.__dict__.pop("_stored_searches", None)
        self.searches_ = stored or self._searches(toolbox, evolution.archive)
        self.evaluations_, subsets = self.searches_["evaluations"], self.searches_["all"]
        self._models, front = toolbox.validate(subsets, self.searches_["folds"])
        names = [self._use(len(each)).get_feature_names_out().tolist() for each in subsets]
        self.front_ = front.assign(features=names).rename_axis("individual")
        self._use(front["size"][front["merit"] >= _NEARLY * front["merit"].max()].min())

    def _searches(self, toolbox: Toolbox, archive: list[Any]) -> dict[str, Any]:
        fronts, spent = self._fronts(toolbox, archive)
        best, *found = ([list(subset) for subset in front] for front in fronts)
        return {"all": best, "folds": found, "evaluations": spent}

    def _fold_seed(self, seed: int, number: int) -> int:
        return seed + number + 1  # With one seed the searches would agree, and look stable.

    def _use(self, size: int) -> Self:
        subset = at_most(self.searches_["all"], size)
        self._predict_with(self._models[self.searches_["all"].index(subset)])
        self.size_ = len(subset)
        chosen = [np.isin(subset, at_most(front, self.size_)) for front in self.searches_["folds"]]
        names = self.get_feature_names_out()
        self.stability_ = pd.Series(np.mean(chosen, axis=0), names, name="stability")
        return self
