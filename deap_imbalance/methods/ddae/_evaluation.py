"""Scoring a partition on held-out rows, and refitting partitions on all the rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...base import Evaluation
from ...data import TrainingSet
from ...models import FittedModel, HeldOutEvaluator
from ...tools import Objective, Objectives
from ._model import BlockFitter, BlockSettings, BlockVote, chunks_of, weighted_votes

_ENTRY_OVERHEAD = 500  # Bytes of Python objects around each cached block.
# The even cut-off counts for this many held-out positive rows.
_PRIOR_ROWS = 2
# From a partition to blocks x rows of votes, and each block's confusion.
_Voter = Callable[[Sequence[int]], tuple[np.ndarray, Any]]


def midpoint_weights(support: np.ndarray, is_positive: np.ndarray) -> tuple[float, float]:
    """Return the (negative, positive) weights that cut halfway between the classes' mean votes.

    The cut-off that scores best would follow single rows; two means need far fewer.
    """
    midpoint = (support[is_positive].mean() + support[~is_positive].mean()) / 2
    evidence = np.count_nonzero(is_positive)
    cut_off = (evidence * midpoint + _PRIOR_ROWS / 2) / (evidence + _PRIOR_ROWS)
    lighter = min(cut_off, 1 - cut_off)
    return float(cut_off / lighter), float((1 - cut_off) / lighter)


class PartitionEvaluator:
    """Fits each block without the `held_out` rows, and remembers its votes on them."""

    def __init__(
        self,
        training: TrainingSet,
        held_out: np.ndarray,
        settings: BlockSettings,
        objectives: Sequence[str | Objective],
        *,
        tune_weights: bool,
        cache_size: float,
    ) -> None:
        self._X, self._schema, self._settings = training.X, training.schema, settings
        self._tune_weights = tune_weights
        self._is_positive = training.y == training.schema.positive
        self._held_out = held_out
        self._truth = self._is_positive[held_out]
        self._fitted_on = ~held_out[~self._is_positive]  # For each gene.
        self.objectives = Objectives(objectives, self._truth)
        self._asked = objectives
        entry = _ENTRY_OVERHEAD + len(self._truth) + 8 * len(self._fitted_on) / settings.n_blocks
        self._cached_blocks = int(cache_size * 2**20 / entry)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is not worth sending to a worker."""
        return {k: v for k, v in vars(self).items() if k not in ("_fit_inner", "_validate")}

    def __call__(self, individual: Sequence[int]) -> Evaluation:
        return self._score(self.objectives, self._truth, None, individual)

    def answer(self, individuals: Sequence[Any], rows: HeldOutEvaluator) -> list[Evaluation]:
        """Score the same blocks and weights on other rows."""
        truth = rows.codes == self._schema.positive
        voter = rows.prepared(lambda rows: self._voter(rows.encoded))
        objectives = Objectives(self._asked, truth)
        return [self._score(objectives, truth, voter, each) for each in individuals]

    def _score(
        self, objectives: Objectives, truth: np.ndarray, voter: _Voter | None, individual: Any
    ) -> Evaluation:
        votes, confusions = self._validate(individual)
        if self._tune_weights:
            weights = midpoint_weights(votes.sum(axis=0) / len(votes), self._truth)
        else:
            weights = self._settings.weights(confusions)
        if voter is not None:
            votes, _ = voter(individual)
        probabilities = weighted_votes(votes.sum(axis=0), len(votes), weights)
        predicted = probabilities.argmax(axis=1)
        values = list(objectives.evaluate([predicted], [probabilities], genomes=[individual])[0])
        for position, metric in objectives.pooled:  # Here, among the partition's own blocks.
            values[position] = float(np.mean(metric.function(votes != truth, truth.astype(int))))
            if np.isnan(values[position]):
                raise ValueError(f"the objective {objectives.names[position]!r} gave NaN")
        return Evaluation(values, names=objectives.names)

    def combine(self, individuals: Sequence[Sequence[int]]) -> FittedModel:
        """Refit every block on all its rows, and let them all vote."""
        if not len(individuals):
            raise ValueError("there are no partitions to combine")
        copies = Counter(
            chunk.tobytes() for individual in individuals for chunk in self._chunks(individual)
        )
        fit = BlockFitter(self._X[self._is_positive], self._X[~self._is_positive], self._settings)
        blocks = [fit(np.frombuffer(chunk, np.intp)) for chunk in copies]
        counts = list(copies.values())
        if self._tune_weights:
            positive_votes = voters = 0
            for individual in individuals:
                votes, _ = self._validate(individual)
                positive_votes, voters = positive_votes + votes.sum(axis=0), voters + len(votes)
            weights = midpoint_weights(np.divide(positive_votes, voters), self._truth)
        else:
            weights = self._settings.weights(
                [block.confusion for block, n in zip(blocks, counts, strict=True) for _ in range(n)]
            )
        vote = BlockVote(blocks, counts, weights, self._schema.positive, len(self._X))
        return FittedModel(self._schema, vote)

    @cached_property
    def _fit_inner(self) -> BlockFitter:
        X, is_positive = self._X[~self._held_out], self._is_positive[~self._held_out]
        return BlockFitter(X[is_positive], X[~is_positive], self._settings)

    @cached_property
    def _validate(self) -> _Voter:
        return self._voter(self._X[self._held_out])

    def _voter(self, Z: np.ndarray) -> _Voter:
        """Return what votes on `Z` with blocks that lack the held-out rows, fitting each once."""
        inner_place = np.cumsum(self._fitted_on) - 1

        @lru_cache(self._cached_blocks)
        def of_block(chunk: bytes) -> tuple[np.ndarray, Any]:
            block = self._fit_inner(inner_place[np.frombuffer(chunk, np.intp)])
            return block.votes(Z), block.confusion

        def of_partition(individual: Sequence[int]) -> tuple[np.ndarray, Any]:
            chunks = [chunk[self._fitted_on[chunk]].tobytes() for chunk in self._chunks(individual)]
            # A block of held-out rows alone would call every row positive, and pass for diverse.
            votes, confusions = zip(*map(of_block, filter(None, chunks)), strict=True)
            return np.array(votes), confusions

        return of_partition

    def _chunks(self, individual: Sequence[int]) -> list[np.ndarray]:
        """Return each block's genes, in an order that does not depend on the blocks' numbers."""
        partition = np.asarray(individual)
        fits = partition.shape == self._fitted_on.shape and partition.dtype.kind in "iu"
        if not fits or partition.min() < 0:
            raise ValueError(
                f"a partition must be {len(self._fitted_on)} whole numbers from 0: "
                "a block for each negative row in toolbox.negative_rows"
            )
        return sorted(chunks_of(partition), key=lambda chunk: chunk[0])
