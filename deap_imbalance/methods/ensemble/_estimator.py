"""The evolved ensemble as a classifier."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from deap.base import Toolbox

from ..._checks import check_count
from ...models import EvolvingClassifier, OperatingPointMixin, Threshold
from ...runs import Checkpoint
from ...storage import storable
from ...tools import Evolution, Objective
from ...variants import Variant
from ._toolbox import ensemble_members


@storable("ensemble")
@dataclass(eq=False, repr=False, kw_only=True)
class EvolvedEnsembleClassifier(OperatingPointMixin, EvolvingClassifier):
    """An ensemble of SVMs, forests, linear models and boosted trees, whose recipes are evolved.

    A recipe is a learner, its settings, a view of the table and a subset of the features. Each is
    cross-validated, and the best of all generations are weighed and averaged.

    Parameters
    ----------
    ensemble_size : int, default=25
        How many recipes are averaged.
    threshold : str, float or dict, default="balanced_accuracy"
        What `predict` aims at: that metric, "g_mean", "f1" or "accuracy". With two classes, also
        a probability, or a target: ``{"recall": 0.9}``, ``{"precision": 0.5}`` or
        ``{"alert_rate": 0.02}``.
    cost_ratio : float, optional
        In place of `threshold`: what missing a positive row costs, if any other error costs 1.
    time_budget : float, optional
        Start no generation after this many seconds. The result then depends on the machine.
    offspring_size : int, optional
        Children a generation. By default `population_size` on up to 1,000 rows, and down to a
        fifth of it on 5,000. With more than two classes, a row counts once for each.
    objectives, folds, sample_size, learners, keep_rows, keep_copies
        See `deap_imbalance.toolboxes.ensemble_members`.
    population_size, generations, crossover_rate, mutation_rate
    max_evaluations, variant, positive, n_jobs, random_state
        As for `deap_imbalance.MOGASampClassifier`.

    Attributes
    ----------
    recipes_ : DataFrame
        Each member's learner, settings, features and weight.
    members_ : list of Individual
        The same, as genomes with their fitness.
    front_ : DataFrame
        The objectives of the last population's front.
    history_, model_, classes_
        As for `deap_imbalance.MOGASampClassifier`.

    Notes
    -----
    `predict_proba` is calibrated to the real class shares, so a rare class is seldom its argmax.
    `predict` follows `decision_function`, which is centred on the threshold.

    Examples
    --------
    >>> from deap_imbalance import data, metrics
    >>> X, y = data.load("yeast-me1")
    >>> model = EvolvedEnsembleClassifier(random_state=0).fit(X[::2], y[::2])
    >>> metrics.report(y[1::2], model.predict(X[1::2]))["balanced_accuracy"] > 0.9
    True
    """

    ensemble_size: int = 25
    threshold: Threshold = "balanced_accuracy"
    cost_ratio: float | None = None
    time_budget: float | None = None
    population_size: int = 20
    offspring_size: int | None = None
    generations: int | None = 5
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    crossover_rate: float = 1.0
    mutation_rate: float = 1.0
    objectives: Sequence[str | Objective] = ("roc_pr_auc", "pfc")
    folds: int = 4
    sample_size: int | None = None
    learners: Any = None
    keep_rows: bool = True
    keep_copies: bool = False
    positive: Any = None
    n_jobs: int | None = None
    random_state: int | None = None

    make_toolbox = staticmethod(ensemble_members)
    _OF_THE_FIT = "members_", "recipes_", "out_of_fold_probabilities_"

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        sample_weight: Any = None,
        held_out: tuple[Any, Any] | None = None,
        map: Callable[..., Any] | None = None,
        checkpoint: Checkpoint | str | os.PathLike[str] | None = None,
        callback: Callable[[Evolution], Any] | None = None,
    ) -> Self:
        """Evolve on the training rows.

        Parameters
        ----------
        X, y, groups, held_out, map, checkpoint, callback
            As for `deap_imbalance.estimators.EvolvingClassifier`.
        sample_weight : array-like of shape (rows,), optional
            How much each row counts, relative to the others, in fitting and scoring the members,
            in the probabilities and in the threshold.
        """
        return self._fit(
            X, y, groups, held_out, map, checkpoint, callback, sample_weight=sample_weight
        )

    def _loop_options(self) -> dict[str, Any]:
        check_count("ensemble_size", self.ensemble_size, 1)
        return super()._loop_options() | {"time_budget": self.time_budget, "archive": True}

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        members = toolbox.choose(evolution.archive, self.ensemble_size)
        members = [toolbox.clone(member) for member in members]
        toolbox.rescore(members)
        self._adopt(toolbox, members)
        self.recipes_ = toolbox.describe(members)
        self.recipes_["weight"] = getattr(self.model_, "shares", None)
