"""MOGASamp as a classifier."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ...models import EvolvingClassifier, EvolvingEstimator
from ...storage import storable
from ...tools import Objective
from ...variants import Variant
from ._toolbox import balanced_samples


@dataclass(eq=False, repr=False)
class _MOGASamp(EvolvingEstimator):
    learner: Any = None
    _: KW_ONLY
    population_size: int = 40
    generations: int | None = 20
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    crossover_rate: float = 1.0
    mutation_rate: float = 0.05
    target: float | None = 1.0
    objectives: Sequence[str | Objective] = ("balanced_accuracy", "pfc")
    sample_share: float = 0.9
    C: float = 1.0
    gamma: float | None = None
    cache_size: float = 256
    scored_rows: int | None = None
    keep_copies: bool = False
    positive: Any = None
    n_jobs: int | None = None
    random_state: int | None = None

    make_toolbox = staticmethod(balanced_samples)

    def _loop_options(self) -> dict[str, Any]:
        return super()._loop_options() | {"target": self.target}


@storable("mogasamp")
class MOGASampClassifier(_MOGASamp, EvolvingClassifier):
    """An ensemble of classifiers on evolved balanced samples (Fernandes, de Carvalho and Coelho).

    NSGA-II selects the samples for accuracy outside the sample and for diversity. The whole last
    population votes, and a tie goes to the rare class. The defaults are the paper's.

    Parameters
    ----------
    learner : scikit-learn classifier or its registered name, optional
        By default, an RBF SVM in compiled code.
    population_size : int, default=40
    generations : int, default=20
    max_evaluations : int, optional
        A budget that is never exceeded. `generations` then sets no limit if it is at its default.
    variant : str or callable, optional
        One of `deap_imbalance.variants`, or your own function from a toolbox to a toolbox.
    crossover_rate, mutation_rate : float, default=1.0 and 0.05
    target : float or None, default=1.0
        Stop once a member's first objective reaches this.
    objectives, sample_share, C, gamma, cache_size, scored_rows, keep_copies
        See `deap_imbalance.toolboxes.balanced_samples`.
    positive : label, optional
        The class of interest; by default the rarest.
    n_jobs : int, optional
        Processes for the evaluations; -1 for one a core. The result is the same.
    random_state : int, optional

    Attributes
    ----------
    members_ : list of Individual
        The voters: each is its sample's row numbers, with its fitness.
    front_ : DataFrame
        The objectives of the members that no other dominates, indexed by place in `members_`.
    history_ : deap_imbalance.tools.History
    model_ : deap_imbalance.learners.FittedModel
    classes_ : ndarray

    Notes
    -----
    ``predict_proba`` is the share of the votes, with ties broken by the members' margins. Samples
    are balanced, so it overstates the rare class's probability.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> X, y = data.load("yeast-me3")
    >>> model = MOGASampClassifier(random_state=0).fit(X[::2], y[::2])
    >>> len(model.members_), model.score(X[1::2], y[1::2]) > 0.85
    (40, True)
    """

    def predict_members(self, X: Any) -> np.ndarray:
        """Return members x rows of labels: each voter's own predictions."""
        check_is_fitted(self, "model_")
        encoded = self.model_.schema.encoder.transform(self.model_._aligned(X))
        return self.classes_[
            self.model_.model.committee.outputs(encoded, probabilities=False).predicted
        ]
