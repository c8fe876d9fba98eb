"""From balanced samples to their objectives, and to one committee."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...base import Evaluation
from ...data import Schema
from ...models import FittedModel, HeldOutEvaluator, LearnerTrainer, MajorityVote
from ...models.svm import SVMTrainer
from ...parallel import Map, equal_batches
from ...tools import Objectives
from ._sharing import Share, shared_votes

_ANSWERS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Fits a learner on each sample, and scores it on the rows outside."""

    trainer: SVMTrainer | LearnerTrainer
    objectives: Objectives
    schema: Schema
    originals: np.ndarray
    held_out: np.ndarray | None  # The rows of the groups that no sample may draw from.
    validates: np.ndarray  # The rows that score a sample which does not hold them.
    scored: np.ndarray | None  # The only rows that members are applied to, if not all.

    def __call__(self, individual: Sequence[int]) -> Evaluation:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Sequence[int]]) -> list[Evaluation]:
        samples = self._balanced_samples(individuals)
        needs_scores = self.objectives.needs_scores
        if self.scored is None:
            outputs = self.trainer.outputs(samples, probabilities=needs_scores)
        else:
            rows = self.trainer.X[self.scored]
            outputs = self.trainer.fit(samples).outputs(rows, probabilities=needs_scores)
        return self._score(individuals, samples, *outputs)

    def answer(self, individuals: Sequence[Any], rows: HeldOutEvaluator) -> list[Evaluation]:
        """Return the members' evaluations on held-out rows."""
        committee = self.trainer.fit(self._samples(individuals)[0])
        outputs = committee.outputs(rows.encoded, probabilities=self.objectives.needs_scores)
        return rows.objectives.evaluate(*outputs, genomes=individuals)

    def combine(self, individuals: Sequence[Sequence[int]]) -> FittedModel:
        """Return the majority vote of these samples' members."""
        committee = self.trainer.fit(self._samples(individuals)[0])
        return FittedModel(self.schema, MajorityVote(committee, self.schema.rarity))

    def _spread(self, individuals: list[Any], map: Map, n_workers: int) -> list[Evaluation]:
        """Share out the rows where that pays, and otherwise the individuals."""
        trainer = self.trainer
        votes_on_all_rows = self.scored is None and not self.objectives.needs_scores
        if not isinstance(trainer, SVMTrainer) or trainer.keeps_kernel or not votes_on_all_rows:
            return map(individuals)
        if len(individuals) < 2 * n_workers or not trainer.keeps_votes(len(individuals)):
            return map(individuals)
        samples = self._balanced_samples(individuals)
        vote = partial(shared_votes, map, n_workers, len(trainer.y))
        return self._score(individuals, samples, trainer.predicted(samples, vote), None)

    @cached_property
    def share(self) -> Share:
        """A worker's side of `_spread`."""
        assert isinstance(self.trainer, SVMTrainer)
        return Share(self.trainer)

    def _score(
        self, genomes: Sequence[Any], samples: list[np.ndarray], predicted: Any, probabilities: Any
    ) -> list[Evaluation]:
        """Score the members' answers, a few at a time where they are many."""
        evaluations = []
        for part in equal_batches(len(samples), 1 + predicted.size // _ANSWERS_AT_ONCE):
            scores = None if probabilities is None else probabilities[part]
            outside = self._outside(samples[part])
            evaluations += self.objectives.evaluate(
                predicted[part], scores, outside, genomes=genomes[part]
            )
        return evaluations

    def _outside(self, samples: list[np.ndarray]) -> np.ndarray:
        """Return members x rows, true where a row validates and is no copy of one in the sample."""
        outside = np.tile(self.validates, (len(samples), 1))
        rows, members = _joined(samples)
        outside[members, self.originals[rows]] = False
        return outside if self.scored is None else outside[:, self.scored]

    def _samples(self, individuals: Sequence[Any]) -> tuple[list[np.ndarray], np.ndarray]:
        """Return each one's rows in order, and samples x classes of counts.

        They are checked, since a user's operator may have made them.
        """
        y, n_classes = self.trainer.y, len(self.schema.classes)
        samples = [np.fromiter(each, np.int64, len(each)) for each in individuals]
        for sample in samples:
            sample.sort()
            if not len(sample) or sample[0] < 0 or sample[-1] >= len(y):
                raise ValueError(f"a sample must be a list of row numbers from 0 to {len(y) - 1}")
        rows, members = _joined(samples)
        counts = np.bincount(members * n_classes + y[rows], minlength=len(samples) * n_classes)
        if not counts.all():
            raise ValueError("a sample must hold at least one row of every class")
        return samples, counts.reshape(-1, n_classes)

    def _balanced_samples(self, individuals: Sequence[Any]) -> list[np.ndarray]:
        samples, counts = self._samples(individuals)
        if len(uneven := counts[counts.min(axis=1) < counts.max(axis=1)]):
            found = dict(zip(self.schema.classes.tolist(), uneven[0].tolist(), strict=True))
            raise ValueError(
                "a sample must be balanced, with as many rows of each class; an operator made one "
                f"with {found}"
            )
        rows, members = _joined(samples)
        if self.held_out is not None and self.held_out[rows].any():
            raise ValueError(
                "a sample must hold no row of the validation groups; draw from toolbox.class_rows"
            )
        if ((rows[1:] == rows[:-1]) & (members[1:] == members[:-1])).any():
            # Still balanced, and so allowed: DEAP's own crossovers do this.
            warnings.warn("an operator made a sample that holds a row twice", stacklevel=1)
        return samples


def _joined(samples: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return all the samples' rows, and the number of the sample that each is from."""
    return np.concatenate(samples), np.arange(len(samples)).repeat(list(map(len, samples)))
