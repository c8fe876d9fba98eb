"""From genomes to finished cards, with risks and scores from rows that their search never saw."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...base import Evaluation
from ...data import TrainingSet, fold_masks
from ...models import (
    Calibration,
    HeldOutEvaluator,
    Threshold,
    at_most,
    class_weights,
    draw_of_each_class,
    target_classes,
)
from ._conditions import Conditions
from ._evaluation import BinnedRows, Rules, size
from ._model import Card, Scorecard

_MOST_ROWS = 10_000  # Of each class.
_SCORES = ["r2", "roc_auc", "average_precision"]


class Cards:
    """One table's rows, in folds. A copy of a row is scored on, and never fitted on."""

    def __init__(
        self,
        X: Any,
        training: TrainingSet,
        threshold: Threshold,
        cost_ratio: float | None,
        seed: int,
    ) -> None:
        self.schema, self._aim = training.schema, (threshold, cost_ratio)
        self._counts, rng = np.bincount(training.y), np.random.default_rng(seed)
        sample = np.sort(np.concatenate(draw_of_each_class(training.y, _MOST_ROWS, rng)))
        self._turns = training.turns(rng)[sample]
        self._is_fitted = ~training.is_copy[sample]
        self._is_fitted[np.unique(training.originals[sample], return_index=True)[1]] = True

        self._sample = sample
        self._columns = self.schema.encoder.read(X).iloc[sample]
        booleans = [i for i, dtype in enumerate(getattr(X, "dtypes", ())) if dtype.kind == "b"]
        conditions, y = Conditions(self._columns, self.schema.encoder, booleans), training.y[sample]
        targets = target_classes(self.schema.positive, len(self._counts))
        weights = np.maximum(self._counts / _MOST_ROWS, 1)
        self._scored = BinnedRows(conditions, conditions.bins(self._columns), y, weights, targets)
        self.rows = self._scored.take(self._is_fitted)

    def training_folds(self, folds: int) -> list[BinnedRows]:
        """Return the rows outside each fold."""
        return [
            self._scored.take(self._is_fitted & ~held) for held in fold_masks(self._turns, folds)
        ]

    def combine(self, individuals: Sequence[Any]) -> Scorecard:
        """Return the best of these cards, with its risks as they are on the training rows."""
        card = self.rows.card(self.rows.tidy(max(individuals, key=self.rows.merit)))
        return self._finished(card, card.log_odds(card.totals(self._columns)))

    def describe(self, individuals: Sequence[Any]) -> pd.DataFrame:
        """Return each card's size and rules."""
        tidied = map(self.rows.tidy, individuals)
        cards = [Scorecard(self.schema, self.rows.card(each)) for each in tidied]
        return pd.DataFrame({"size": card.model.size, "rules": card.summary()} for card in cards)

    def validate(
        self, front: Sequence[Any], found: Sequence[Sequence[Any]]
    ) -> tuple[list[Scorecard], pd.DataFrame]:
        """Return a front's cards and their scores, given the front found outside each fold.

        A card is judged, and its risks are calibrated, by the folds' best of at most its size.
        """
        tidied: list[Rules] = []
        for rules in map(self.rows.tidy, front):  # One that shrinks displaces worse ones.
            tidied = [*(each for each in tidied if size(each) < size(rules)), rules]
        front = tidied
        odds = np.empty((len(front), len(self._columns), len(self.rows.targets)))
        scores: list[list[Any]] = [[] for _ in front]
        masks = fold_masks(self._turns, len(found))
        folds = zip(masks, self.training_folds(len(found)), found, strict=True)
        for held, rows, rivals in folds:
            columns, tested = self._columns[held], self._scored.take(held)
            for place, individual in enumerate(front):
                rival = at_most(rivals, size(individual), size)
                card = rows.card(rival)
                odds[place, held] = card.log_odds(card.totals(columns))
                scores[place] += rows.scores(rival, tested)
        with warnings.catch_warnings():  # Only the card that is picked need meet a target.
            warnings.filterwarnings("ignore", "the target of")
            cards = list(map(self._finished, map(self.rows.card, front), odds))
        trained = [self.rows.scores(each, self.rows) for each in front]
        table = pd.DataFrame(np.mean(scores, axis=1), columns=_SCORES)
        table[[f"training_{name}" for name in _SCORES]] = np.mean(trained, axis=1)
        table.insert(0, "size", list(map(size, front)))
        return cards, table.assign(rules=[card.summary() for card in cards])

    def answer(self, cards: Sequence[Any], held_out: HeldOutEvaluator) -> list[Evaluation]:
        """Return each card's merit on held-out rows, and its size."""
        tested = held_out.prepared(self._binned)
        return [Evaluation((self.rows.merit(card, tested), size(card))) for card in cards]

    def _binned(self, held_out: HeldOutEvaluator) -> BinnedRows:
        bins = self.rows.conditions.bins(self.schema.encoder.read(held_out.X))
        weights = np.ones_like(self.rows.weights)
        return replace(self.rows, bins=bins, y=held_out.codes, weights=weights)

    def _finished(self, card: Card, odds: np.ndarray) -> Scorecard:
        """Correct a card's risks by how such log-odds bore out, and set its threshold."""
        y, counts = self._scored.y, self._counts
        calibration = Calibration.fit(odds, y, card.targets, counts)
        slope, intercept = calibration.sigmoids.T
        sigmoids = np.column_stack(
            [slope * card.sigmoids[:, 0], slope * card.sigmoids[:, 1] + intercept]
        )
        card = replace(card, sigmoids=sigmoids)
        # Its own few risks, as a cut between those of the folds' cards could miss a target.
        table = np.column_stack([card.predict_proba(self._columns), y])
        table, repeats = np.unique(table, axis=0, return_counts=True)
        risks, y = table[:, :-1], table[:, -1].astype(int)
        evidence = {"probabilities": risks, "y": y, "counts": counts, "repeats": repeats}
        weights = class_weights(evidence, self.schema.positive, *self._aim)
        finished = Scorecard(self.schema, replace(card, class_weights=weights, evidence=evidence))
        finished.out_of_fold = counts.sum(), self._sample, calibration.probabilities(odds)
        return finished
