"""From genomes to finished cards, with risks and scores from rows that their search never saw."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...data import TrainingSet
from ...learners.ensemble import Calibration
from ...learners.scorecard import BinnedRows, Card, Conditions, Scorecard
from .._held_out import held_out_codes
from .._sizes import turns
from .._thresholds import class_weights
from ._operators import best_by_size, size

_MOST_ROWS = 10_000  # Of each class.
_SCORES = ["r2", "roc_auc", "average_precision"]


class Cards:
    """One table's rows, in folds. A copy of a row is scored on, and never fitted on."""

    def __init__(
        self, X: Any, training: TrainingSet, threshold: str, cost_ratio: float | None, seed: int
    ) -> None:
        self.schema, self._aim = training.schema, (threshold, cost_ratio)
        self._counts, rng = np.bincount(training.y), np.random.default_rng(seed)
        classes = list(range(len(self._counts)))
        drawn = [rng.permutation(np.flatnonzero(training.y == each)) for each in classes]
        sample = np.sort(np.concatenate([rows[:_MOST_ROWS] for rows in drawn]))
        self._turns = turns(training, rng)[sample]
        self._is_fitted = ~training.is_copy[sample]
        self._is_fitted[np.unique(training.originals[sample], return_index=True)[1]] = True

        self._columns = self.schema.encoder.read(X).iloc[sample]
        booleans = [i for i, dtype in enumerate(getattr(X, "dtypes", ())) if dtype.kind == "b"]
        conditions, y = Conditions(self._columns, booleans), training.y[sample]
        targets = [self.schema.positive] if len(classes) == 2 else classes
        weights = np.maximum(self._counts / _MOST_ROWS, 1)
        self._scored = BinnedRows(conditions, conditions.bins(self._columns), y, weights, targets)
        self.rows = self._scored.take(self._is_fitted)

    def training_folds(self, folds: int) -> list[BinnedRows]:
        """Return the rows outside each fold."""
        return [self._scored.take(self._is_fitted & ~held) for held in self._held(folds)]

    def combine(self, individuals: Sequence[Any]) -> Scorecard:
        """Return the best of these cards, with its risks as they are on the training rows."""
        card = self.rows.card(max(individuals, key=self.rows.merit))
        return self._finished(card, card.log_odds(card.totals(self._columns)))

    def describe(self, individuals: Sequence[Any]) -> pd.DataFrame:
        """Return each card's size and rules."""
        cards = [Scorecard(self.schema, self.rows.card(each)) for each in individuals]
        return pd.DataFrame({"size": card.model.size, "rules": card.summary()} for card in cards)

    def validate(
        self, front: Sequence[Any], found: Sequence[Sequence[Any]]
    ) -> tuple[list[Scorecard], pd.DataFrame]:
        """Return a front's cards and their scores, given what a search found outside each fold.

        A card is judged, and its risks are calibrated, by the folds' best of at most its size.
        """
        odds = np.empty((len(front), len(self._columns), len(self.rows.targets)))
        scores: list[list[Any]] = [[] for _ in front]
        folds = zip(self._held(len(found)), self.training_folds(len(found)), found, strict=True)
        for held, rows, individuals in folds:
            rivals, columns = best_by_size(individuals), self._columns[held]
            tested = self._scored.take(held)
            for place, individual in enumerate(front):
                rival = rivals[sum(size(each) <= size(individual) for each in rivals[1:])]
                card = rows.card(rival)
                odds[place, held] = card.log_odds(card.totals(columns))
                scores[place] += rows.scores(rival, tested)
        cards = [
            self._finished(self.rows.card(each), own) for each, own in zip(front, odds, strict=True)
        ]
        trained = [self.rows.scores(each, self.rows) for each in front]
        table = pd.DataFrame(np.mean(scores, axis=1), columns=_SCORES)
        table[[f"training_{name}" for name in _SCORES]] = np.mean(trained, axis=1)
        table.insert(0, "size", list(map(size, front)))
        return cards, table.assign(rules=[card.summary() for card in cards])

    def held_out(self, X: Any, y: Any) -> BinnedRows:
        """Return new rows, ready to score cards on."""
        codes, bins = held_out_codes(self.schema, X, y), self.rows.conditions.bins
        weights = np.ones_like(self.rows.weights)
        return replace(self.rows, bins=bins(self.schema.encoder.read(X)), y=codes, weights=weights)

    def _held(self, folds: int) -> list[np.ndarray]:
        return [self._turns % folds == fold for fold in np.unique(self._turns % folds)]

    def _finished(self, card: Card, odds: np.ndarray) -> Scorecard:
        """Correct a card's risks by how such log-odds bore out, and set its threshold."""
        y, counts = self._scored.y, self._counts
        slope, intercept = Calibration.fit(odds, y, card.targets, counts).sigmoids.T
        sigmoids = np.column_stack(
            [slope * card.sigmoids[:, 0], slope * card.sigmoids[:, 1] + intercept]
        )
        card = replace(card, sigmoids=sigmoids)
        probabilities = card.predict_proba(self._columns)
        weights = class_weights(probabilities, y, counts, self.schema.positive, *self._aim)
        return Scorecard(self.schema, replace(card, class_weights=weights))
