"""Tuning a sampler and its classifier on several objectives at once."""

import os
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..._checks import check_choice, check_rate
from ...models import EvolvingClassifier, copy_input_attributes, set_known_parameters
from ...runs import Checkpoint, RunFolder
from ...spaces import clonable
from ...storage import storable
from ...tools import Evolution, Objective, assign
from ...variants import Variant
from ._evaluation import Candidates, error_of
from ._model import TunedModel
from ._pipelines import is_routing, is_table, sampler_problem
from ._results import cv_results
from ._scoring import read_scoring, score_model
from ._stored import StoredSVM
from ._toolbox import hyperparameters

_DEFAULT_SCORING = ("balanced_accuracy", "pfc")
_RULES = ("compromise", "vote")


@storable("sampler")
@dataclass(eq=False, repr=False)
class ParetoSearchCV(MetaEstimatorMixin, EvolvingClassifier):
    """Cross-validated search for the hyperparameters that trade objectives off best.

    Every candidate is fitted on the same folds, resampling only their training rows. One that
    raises is recorded with its error and never wins. A table with categories or missing values is
    encoded inside each fold, unless the estimator can read it by itself.

    Parameters
    ----------
    estimator : classifier
        Usually a pipeline with a sampler.
    space : dict or list of dict, optional
        From ``step__parameter`` to a list, a range, a SciPy distribution or, for a step, a
        `deap_imbalance.spaces.AnySampler`. By default, the ready space of each sampler in
        the pipeline.
    scoring : str, callable, list or dict, default=("balanced_accuracy", "pfc")
        As in scikit-learn's searches, with the names and `Objective` items of
        `deap_imbalance.tools.Objectives` too. ``balanced_accuracy`` is the AUC from labels and
        ``roc_auc`` that from scores. ``recall`` and its kin are about the `positive` class.
    cv : int, splitter or list of (train, test), default=5
        A number gives unshuffled stratified folds, fewer if a class cannot reach them all.
    refit : bool, str or callable, default=True
        Which candidate is best: True for the best in the first objective, a rule of `pick`, or a
        function from ``cv_results_`` to a row. With False nothing is fitted on all the rows.
    average_best : float, default=0.1
        Where `refit` is True or an objective, ``predict`` averages the probabilities of this
        fraction of the candidates, the best in it. With 0, or under 20 candidates at the default,
        it uses `best_estimator_` alone.
    offspring_size : int, optional
        New candidates a generation, and so the most that are evaluated at once. By default a
        quarter of the population and at least 4, which makes 100 candidates in all.
    keep_copies : bool, default=False
        Treat repeated rows as any others. By default, folds made from a number test only on
        originals and never train on their copies, and a splitter that does so gets a warning.
    population_size, generations, crossover_rate, mutation_rate
    max_evaluations, variant, positive, n_jobs, random_state
        As for `deap_imbalance.MOGASampClassifier`.

    Attributes
    ----------
    cv_results_ : dict
        A row for each candidate, with scikit-learn's keys, ``rank_pareto`` (1 for the Pareto
        set) and ``error``. PFC is computed among all the candidates that worked.
    front_ : DataFrame
        The Pareto set's objectives, best first in the first one, indexed by row of `cv_results_`.
    pareto_params_, pareto_estimators_ : list
        In the order of `front_`; the estimators are fitted on all the rows.
    best_index_, best_params_, best_estimator_
        Of the candidate that `refit` chose; under a vote, the best in the first objective.
    best_score_ : float
        Its mean in the objective that `refit` names, or else in the first.
    n_splits_ : int
    members_ : list of Individual
        The genomes that ``predict`` uses.
    member_indices_ : list of int
        Their rows in `cv_results_`.
    history_ : deap_imbalance.tools.History
    classes_ : ndarray

    Examples
    --------
    >>> from imblearn.over_sampling import SMOTE
    >>> from imblearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from deap_imbalance import data
    >>> X, y = data.load("spect")
    >>> search = ParetoSearchCV(
    ...     make_pipeline(SMOTE(), SVC()),
    ...     {"smote__k_neighbors": [3, 5], "svc__C": [0.1, 1]},
    ...     scoring=["recall", "precision"],
    ...     random_state=0,
    ... ).fit(X, y)
    >>> len(search.cv_results_["params"]), list(search.front_)
    (4, ['recall', 'precision'])
    >>> search.pick("precision").predict(X).shape
    (267,)
    """

    estimator: Any
    space: Any = None
    _: KW_ONLY
    scoring: Any = _DEFAULT_SCORING
    cv: Any = 5
    refit: Any = True
    average_best: float = 0.1
    population_size: int = 20
    generations: int | None = 16
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    offspring_size: int | None = None
    crossover_rate: float = 0.9
    mutation_rate: float = 1.0
    positive: Any = None
    keep_copies: bool = False
    n_jobs: int | None = None
    random_state: int | None = None

    make_toolbox = staticmethod(hyperparameters)
    _OF_THE_FIT = (
        *("members_", "member_indices_", "cv_results_", "n_splits_", "pareto_params_"),
        *("pareto_estimators_", "best_estimator_", "best_params_", "best_index_", "best_score_"),
    )
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        held_out: tuple[Any, Any] | None = None,
        map: Callable[..., Any] | None = None,
        checkpoint: Checkpoint | str | os.PathLike[str] | None = None,
        callback: Callable[[Evolution], Any] | None = None,
        **params: Any,
    ) -> Self:
        """Search on a table, or on whatever else `estimator` takes, such as texts or a kernel.

        `params` are cut to each fold for the estimator's ``fit``, and ``sample_weight`` also
        weights the scorers. With metadata routing on, each goes to whatever has requested it.
        The other arguments are as for `deap_imbalance.MOGASampClassifier`.
        """
        if is_routing():
            process_routing(self, "fit", **params)  # Refuses what nothing has requested.
        return self._fit(X, y, groups, held_out, map, checkpoint, callback, params=params)

    def pick(self, rule: str | int) -> TunedModel:
        """Return a fitted classifier from the Pareto set, without fitting or changing anything.

        Parameters
        ----------
        rule : str or int
            An objective's name, for the best in it; ``"compromise"``, for the nearest to the
            best of every objective, each scaled to its range on the front; ``"vote"``, for the
            whole set's majority, a tie going to the rare class; or an index label of `front_`.
        """
        self._check_refitted()
        members = dict(zip(self.front_.index, self._front, strict=True))
        if isinstance(rule, Integral):
            if rule not in members:
                raise ValueError(f"row {rule} is not in the Pareto set, which is {list(members)}")
            rows = [int(rule)]
        else:
            check_choice("rule", rule, [*self.front_.columns, *_RULES])
            rows = _rows_for(rule, self.front_ * self._signs)
        chosen = [members[row] for row in rows]
        return TunedModel(self.model_.schema, chosen, self.model_.tabular, vote=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> float:
        """Return the objective behind `best_score_` on these rows, negated if it is minimised.

        Balanced accuracy stands in for PFC, and for an objective of the genome.
        """
        self._check_refitted()
        params |= {} if sample_weight is None else {"sample_weight": sample_weight}
        if params.keys() - {"sample_weight"} and not is_routing():
            raise TypeError(f"score takes {list(params)} only with enable_metadata_routing=True")
        y = column_or_1d(y)
        return score_model(self._scoring, self._objective, self.model_, X, y, params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routes to the estimator and the scorers; ``groups`` is the search's own."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        fitting, calls = MethodMapping().add(caller="fit", callee="fit"), MethodMapping()
        router.add(estimator=self.estimator, method_mapping=fitting)
        calls.add(caller="fit", callee="score").add(caller="score", callee="score")
        for name, scorer in read_scoring(self._scoring).items():
            if callable(scorer):
                router.add(**{f"scorer {name}": scorer}, method_mapping=calls)
        return router

    def __getstate__(self) -> dict[str, Any]:
        # Some libraries' samplers can be neither pickled nor cloned as they are.
        problem = {"estimator": clonable(self.estimator), "space": clonable(self.space)}
        return super().__getstate__() | problem

    def __sklearn_clone__(self) -> Self:
        return EvolvingClassifier.__sklearn_clone__(copy(self))  # A copy has the state above.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.pairwise, tags.input_tags.sparse = inner.pairwise, inner.sparse
        return tags

    @property
    def _scoring(self) -> Any:
        return _DEFAULT_SCORING if self.scoring is None else self.scoring

    def _check_refitted(self) -> None:
        check_is_fitted(self, "front_")
        check_is_fitted(self, "model_", msg="This %(name)s has no model, as refit is False.")

    def _toolbox(self, X: Any, y: Any, groups: Any, seed: int, **row_data: Any) -> Toolbox:
        check_rate("average_best", self.average_best)
        toolbox = super()._toolbox(X, y, groups, seed, objectives=self._scoring, **row_data)
        if not isinstance(self.refit, bool) and not callable(self.refit):
            check_choice("value of refit", self.refit, [*toolbox.objective_names, *_RULES])
        return toolbox

    def _store(self, folder: RunFolder) -> dict[str, Any]:
        return {"candidates": self.member_indices_}

    def _to_data(self) -> dict[str, Any]:
        self._check_refitted()
        # Once each, since the best candidates are often on the front too.
        pipelines = {id(each): each for each in self._front + self.model_.members}
        shared: dict[Any, Any] = {}
        stored = {key: StoredSVM.of(each, shared) for key, each in pipelines.items()}
        model = copy(self.model_)
        model.members = [stored[id(each)] for each in model.members]
        return super()._to_data() | {
            "model": model,
            "front": self.front_.reset_index().to_dict("list"),
            "on_front": [stored[id(each)] for each in self._front],
            "signs": self._signs,
            "objective": self._objective,
        }

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = set_known_parameters(cls(None), data["parameters"])._predict_with(data["model"])
        self.front_ = pd.DataFrame(data["front"]).set_index("candidate")
        self._front, self._signs = data["on_front"], data["signs"]
        self._objective = data["objective"]
        for member, _ in zip(self._front, self.front_.index, strict=True):
            member.check(self.classes_)
        return self

    def _contenders(self, working: pd.DataFrame) -> pd.DataFrame:
        """Return those of the working candidates among which `refit` chooses."""
        return self.front_

    def _loop_options(self) -> dict[str, Any]:
        return super()._loop_options() | {"archive": True}

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        candidates: Candidates = toolbox.evaluate.func
        archive = [toolbox.clone(individual) for individual in evolution.archive]
        fitted: dict[int, Any] = {}
        chosen = self._choose(toolbox, archive)
        # One that worked on the folds may still raise on all the rows, and so change the front.
        while self.refit is not False and (unfitted := {*chosen, *self.front_.index} - {*fitted}):
            row = min(unfitted)
            try:
                fitted[row] = candidates.fit(archive[row])
            except Exception as error:
                assign(archive[row], candidates.failure(error))
                chosen = self._choose(toolbox, archive)
        _warn_of_failures(self.cv_results_["error"])

        self.members_, self.member_indices_ = [archive[row] for row in chosen], chosen
        for member in self.members_:
            member.fitness.evaluation = None
        self._keep_models(candidates, fitted)

    def _keep_models(self, candidates: Candidates, fitted: dict[int, Any]) -> None:
        schema, tabular = candidates.schema, is_table(candidates.X)
        self.classes_ = schema.classes
        copy_input_attributes(schema.encoder if tabular else fitted.get(self.best_index_), self)
        for name in "best_estimator_", "pareto_estimators_", "_front", "model_":
            self.__dict__.pop(name, None)
        if self.refit is not False:
            self.best_estimator_ = fitted[self.best_index_]
            self.pareto_estimators_ = self._front = [fitted[row] for row in self.front_.index]
            members = [fitted[row] for row in self.member_indices_]
            self.model_ = TunedModel(schema, members, tabular, self.refit == "vote")

    def _choose(self, toolbox: Toolbox, archive: list[Any]) -> list[int]:
        """Set what follows from the scores alone, and return the rows that `refit` chooses."""
        candidates: Candidates = toolbox.evaluate.func
        if all(map(error_of, archive)):
            _raise_cause(candidates, archive)
        toolbox.rescore(archive)
        names = list(candidates.scorers)
        lone = isinstance(self.scoring, str | Objective)
        keys = {name: "score" if lone else name for name in names}
        params = [clone(candidates.space.params(genome), safe=False) for genome in archive]
        self.n_splits_, self._signs = len(candidates.splits), candidates.signs
        self.cv_results_ = results = cv_results(params, archive, keys, candidates)
        means = pd.DataFrame({name: results[f"mean_test_{key}"] for name, key in keys.items()})
        working = means.dropna().rename_axis("candidate")
        ranks = results["rank_pareto"][working.index]
        self.front_ = _sorted(working[ranks == 1], self._signs)
        self.pareto_params_ = [params[row] for row in self.front_.index]

        if callable(self.refit):
            row = self.refit(results)
            if not isinstance(row, Integral) or row not in working.index:
                raise ValueError(f"refit must return the row of a working candidate, not {row!r}")
            chosen = [int(row)]
        else:
            rule = names[0] if isinstance(self.refit, bool) else self.refit
            chosen = _rows_for(rule, self._contenders(working) * self._signs)
        self._objective = self.refit if self.refit in names else names[0]
        if self.refit is True or self.refit in names:
            merits = (working * self._signs)[self._objective]
            ranked = merits.sort_values(ascending=False, kind="stable")
            count = max(int(self.average_best * len(means) + 1e-9), 1)
            chosen = [*chosen, *ranked.index.drop(chosen).tolist()][:count]
        self.best_index_, self.best_params_ = chosen[0], params[chosen[0]]
        self.best_score_ = float(means.loc[self.best_index_, self._objective])
        return chosen


def _sorted(front: pd.DataFrame, signs: np.ndarray) -> pd.DataFrame:
    """Return the candidates on a front, from the best."""
    return front.sort_values(list(front), ascending=list(signs < 0), kind="stable")


def _rows_for(rule: Any, front: pd.DataFrame) -> list[int]:
    """Return the rows that a rule picks from a front on which more is better."""
    if rule in front.columns:
        return [int(front[rule].idxmax())]
    if rule == "vote":
        return front.index.tolist()
    shortfalls = ((front.max() - front) / (front.max() - front.min())).fillna(0)
    return [int(front.index[np.linalg.norm(shortfalls, axis=1).argmin()])]


def _warn_of_failures(errors: list[str | None]) -> None:
    if failures := [error for error in errors if error]:
        warnings.warn(
            f"{len(failures)} of {len(errors)} candidates failed and cannot win; see "
            f"cv_results_['error']. The first: {failures[0]}",
            FitFailedWarning,
            stacklevel=4,
        )


def _raise_cause(candidates: Candidates, failed: list[Any]) -> None:
    """Raise what the first candidate raised, of which only the text was kept."""
    try:
        candidates.cross_validate(failed[0])
        candidates.fit(failed[0])
    except Exception as error:
        params = candidates.space.params(failed[0])
        error.add_note(f"All {len(failed)} candidates failed; this was {params}.")
        raise
    raise ValueError(f"all candidates failed, the first with {error_of(failed[0])}")


def sampler_search(learner: Any = None, samplers: Any = None, **options: Any) -> ParetoSearchCV:
    """Return a `ParetoSearchCV` over samplers and their parameters, for any table and labels.

    Its pipeline has the steps ``encode``, ``sampler`` and ``learner``.

    Parameters
    ----------
    learner : classifier or its registered name, optional
        By default an RBF SVM, whose ``C`` is searched too.
    samplers : list, optional
        As for `deap_imbalance.spaces.AnySampler`. By default, no resampling and every sampler
        that suits the table, but for the three slowest: ``ClusterCentroids``,
        ``CondensedNearestNeighbour`` and ``InstanceHardnessThreshold``.
    **options
        For `ParetoSearchCV`.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> search = sampler_search(samplers=["SMOTE"], population_size=4, generations=0)
    >>> sorted(search.fit(*data.load("spect")).best_params_)
    ['learner__C', 'sampler', 'sampler__k_neighbors', 'sampler__sampling_strategy']
    """
    return ParetoSearchCV(*sampler_problem(learner, samplers), **options)
