"""DDAE: data blocks, data space improvement, adaptive weights and an ensemble vote."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_random_state

from ..._checks import check_count, check_positive, check_rate
from ...data import TrainingSet, prepare
from ...models import TableClassifier
from ...storage import storable
from ._adaptive_weights import Gains, cost_gains, heavy_weight, overall_weights
from ._model import BlockFitter, BlockSettings, BlockVote, chunks_of


@storable("ddae plain")
@dataclass(eq=False, repr=False, kw_only=True)
class DDAEClassifier(TableClassifier):
    """A weighted vote of k-NN classifiers on balanced blocks, each in a learned space.

    This is DDAE (Yin and others, AAAI 2020), for two classes. The negative rows are dealt at
    random into chunks, and a block is one chunk with every positive row. Each block learns a
    map by `LMNN` and classifies by k-NN in the mapped space. How the blocks classify their own
    unstable rows decides whether a positive or a negative vote counts for more.
    ``predict_proba`` is the share of the weighted votes, and a tie is negative.

    Parameters
    ----------
    n_blocks : int, optional
        By default the imbalance ratio, rounded. Never more than there are negative rows.
    n_neighbors : int, default=3
        The k of both LMNN and k-NN.
    push_weight : float, default=0.2
        The paper's lambda: LMNN minimises ``(1 - lambda) * pull + lambda * push``.
    lmnn_iterations : int, default=50
        The most that LMNN makes on a block.
    shared_metric : bool, default=False
        Learn one map from all the rows, in place of one for each block.
    tau : float, optional
        A row is unstable when its positive and negative neighbours differ in number by at most
        this. By default 1 for an odd k and 2 for an even one.
    gamma : float, default=0.2
        The weights stay equal unless at least this share of the blocks pick an unequal pair.
    cost_ratio : float, optional
        How many negative rows a positive one is worth. By default the imbalance ratio.
    heavy_weight : float, optional
        W, the larger weight of an unequal pair. By default just enough for the largest
        minority of the blocks to outvote the rest.
    gains : callable, optional
        ``gains(tp, fn, fp, tn, cost_ratio)`` values the (negative, positive) pairs (1, 1),
        (1, W) and (W, 1) from a block's unstable rows. The block picks the first largest.
    data_blocks : bool, default=True
        If False, one block holds every row.
    metric_learning : bool, default=True
        If False, k-NN works on the standardised columns.
    adaptive_weights : bool, default=True
        If False, all votes weigh the same.
    vote : bool, default=True
        If False, only one of the blocks is fitted, and it decides alone.
    keep_copies : bool, default=False
        Treat copies of a row as rows of their own; see `deap_imbalance.data.originals`.
    positive : label, optional
        The rare class. By default it is found by count.
    random_state : int, RandomState or None, default=None
        Decides which rows share a block.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    n_blocks_ : int
        The number of blocks that vote.
    weights_ : tuple of float
        The weight of a negative vote, and of a positive one.

    Examples
    --------
    >>> X = np.r_[np.linspace(0, 1, 24), np.linspace(2, 3, 6)][:, None]
    >>> model = DDAEClassifier(random_state=0).fit(X, ["sound"] * 24 + ["faulty"] * 6)
    >>> model.n_blocks_, model.predict([[0.5], [2.5]]).tolist()
    (4, ['sound', 'faulty'])
    """

    n_blocks: int | None = None
    n_neighbors: int = 3
    push_weight: float = 0.2
    lmnn_iterations: int = 50
    shared_metric: bool = False
    tau: float | None = None
    gamma: float = 0.2
    cost_ratio: float | None = None
    heavy_weight: float | None = None
    gains: Gains | None = None
    data_blocks: bool = True
    metric_learning: bool = True
    adaptive_weights: bool = True
    vote: bool = True
    keep_copies: bool = False
    positive: Any = None
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table and its labels, of two classes."""
        training = prepare(X, y, positive=self.positive, keep_copies=self.keep_copies)
        training = training.without_copies()
        settings = settings_for(self, training)
        positive = training.schema.positive
        positives, negatives = (training.X[training.y == c] for c in (positive, 1 - positive))
        # With no seed, a fresh generator leaves NumPy's global one untouched.
        seed = np.random.RandomState() if self.random_state is None else self.random_state
        partition = check_random_state(seed).permutation(len(negatives)) % settings.n_blocks
        chunks = chunks_of(partition) if self.vote else chunks_of(partition)[:1]
        blocks = list(map(BlockFitter(positives, negatives, settings), chunks))
        self.n_blocks_ = len(blocks)
        self.weights_ = settings.weights([block.confusion for block in blocks])
        n_rows = len(positives) + sum(map(len, chunks))
        self._inner = BlockVote(blocks, [1] * len(blocks), self.weights_, positive, n_rows)
        self._adopt(training.schema)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = super()._from_data(data)
        negative, positive = self._inner.weights
        self.n_blocks_, self.weights_ = len(self._inner.blocks), (negative, positive)
        return self

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        return self._inner.predict_proba(Z)


def settings_for(ddae: DDAEClassifier, training: TrainingSet) -> BlockSettings:
    """Check a classifier's parameters, and work out those that depend on the rows."""
    _check_parameters(ddae)
    if (n_classes := len(training.schema.classes)) > 2:
        raise ValueError(
            f"Only binary classification is supported by DDAE, and y has {n_classes} classes: "
            "merge some, or wrap the classifier in scikit-learn's OneVsRestClassifier"
        )
    n_positive = int(np.count_nonzero(training.y == training.schema.positive))
    n_negative = len(training.y) - n_positive
    ratio = n_negative / n_positive
    n_blocks = min(ddae.n_blocks or max(round(ratio), 1), n_negative) if ddae.data_blocks else 1
    weigh = partial(
        overall_weights,
        cost_ratio=float(ddae.cost_ratio or ratio),
        gamma=float(ddae.gamma),
        heavy=float(ddae.heavy_weight or heavy_weight(n_blocks if ddae.vote else 1)),
        gains=ddae.gains or cost_gains,
    )
    return BlockSettings(
        n_blocks=int(n_blocks),
        n_neighbors=int(ddae.n_neighbors),
        push_weight=float(ddae.push_weight),
        lmnn_iterations=int(ddae.lmnn_iterations) if ddae.metric_learning else 0,
        shared_metric=bool(ddae.shared_metric),
        adaptive_weights=bool(ddae.adaptive_weights),
        tau=float(2 - ddae.n_neighbors % 2 if ddae.tau is None else ddae.tau),
        overall_weights=weigh,
    )


def _check_parameters(ddae: DDAEClassifier) -> None:
    check_count("n_neighbors", ddae.n_neighbors, 1)
    check_rate("push_weight", ddae.push_weight)
    check_positive("push_weight", ddae.push_weight)
    check_count("lmnn_iterations", ddae.lmnn_iterations, 0)
    check_rate("gamma", ddae.gamma)
    if ddae.n_blocks is not None:
        check_count("n_blocks", ddae.n_blocks, 1)
    if ddae.tau not in (None, 0):
        check_positive("tau", ddae.tau)
    for name in "cost_ratio", "heavy_weight":
        if (value := getattr(ddae, name)) is not None:
            check_positive(name, value)
    if ddae.gains is not None and not callable(ddae.gains):
        raise TypeError(f"gains must be a function or None, not {ddae.gains!r}")
    for name in "shared_metric", "data_blocks", "metric_learning", "adaptive_weights", "vote":
        if not isinstance(value := getattr(ddae, name), bool | np.bool_):
            raise TypeError(f"{name} must be True or False, not {value!r}")
