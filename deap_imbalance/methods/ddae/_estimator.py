"""DDAE with evolved block partitions."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.utils import Tags

from ...models import EvolvingClassifier
from ...storage import storable
from ...tools import Objective
from ...variants import Variant
from ._plain import DDAEClassifier
from ._toolbox import block_partitions


@storable("ddae")
@dataclass(eq=False, repr=False)
class EvolvedDDAEClassifier(EvolvingClassifier):
    """DDAE, with the partition of the negative rows into blocks evolved in place of drawn.

    NSGA-II selects partitions for their vote's ROC AUC and for the PFC among their blocks, both
    on held-out training rows. The last population is then refitted on all the rows, and all its
    blocks vote. It is for two classes. The defaults cost less than 100 fits of `DDAEClassifier`.

    Parameters
    ----------
    ddae : DDAEClassifier, optional
        Its parameters, but for ``random_state``, say how many blocks there are and how they are
        fitted.
    objectives, validation_share, tune_weights, cache_size, keep_copies, positive
        See `deap_imbalance.toolboxes.block_partitions`.
    population_size, generations, crossover_rate, mutation_rate
    max_evaluations, variant, n_jobs, random_state
        As for `deap_imbalance.MOGASampClassifier`.

    Attributes
    ----------
    members_ : list of Individual
        The partitions that vote: each is a block number for every negative row, with its fitness.
    front_ : DataFrame
        The objectives of the members that no other dominates, indexed by place in `members_`.
        They were selected on the held-out rows, and overstate what new rows will show.
    weights_ : tuple of float
        The weight of a negative vote, and of a positive one.
    history_, model_, classes_
        As for `deap_imbalance.MOGASampClassifier`.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> X, y = data.load("yeast-me3")
    >>> model = EvolvedDDAEClassifier(generations=2, random_state=0).fit(X[::2], y[::2])
    >>> len(model.members_), model.score(X[1::2], y[1::2]) > 0.85
    (12, True)
    """

    ddae: DDAEClassifier | None = None
    _: KW_ONLY
    population_size: int = 12
    generations: int | None = 7
    max_evaluations: int | None = None
    variant: Variant | str | None = None
    crossover_rate: float = 1.0
    mutation_rate: float = 1.0
    objectives: Sequence[str | Objective] = ("roc_auc", "pfc")
    validation_share: float = 0.25
    tune_weights: bool = True
    cache_size: float = 64
    keep_copies: bool = False
    positive: Any = None
    n_jobs: int | None = None
    random_state: int | None = None

    make_toolbox = staticmethod(block_partitions)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _predict_with(self, model: Any) -> Self:
        self.weights_ = tuple(model.model.weights)
        return super()._predict_with(model)
