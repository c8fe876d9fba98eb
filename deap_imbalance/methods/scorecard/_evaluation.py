"""Cards on a set of rows: their points, their merit, and the card that a user gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Any, Self

import numpy as np

from ...base import Evaluation
from ...models import OBJECTIVES
from ._conditions import Conditions
from ._model import Card
from ._points import MOST_RULES, count_groups, fit_points, score_points

Rules = Sequence[tuple[int, ...]]  # Each is one to three numbers of conditions.
Scores = tuple[float, float, float]  # McFadden's R², ROC AUC, average precision.

# The log loss that joining two conditions must save. There are far more pairs than single
# conditions, so without this the luckiest pair beats a sound rule.
_JOIN_PENALTY = 4.0


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """Labelled rows on which cards are fitted or scored."""

    conditions: Conditions
    bins: np.ndarray
    y: np.ndarray
    weights: np.ndarray  # For each class, how many rows one of these stands for.
    targets: list[int]

    def take(self, rows: np.ndarray) -> Self:
        """Return some of the rows."""
        return replace(self, bins=np.ascontiguousarray(self.bins[:, rows]), y=self.y[rows])

    def scores(self, rules: Rules, held_out: "BinnedRows | None" = None) -> list[Scores]:
        """Fit the points, and score them on these rows with penalties, or on others without.

        A target that is none or all of the scored rows is left out.
        """
        fitted = self._groups(rules)
        scored = fitted if held_out is None else held_out._groups(rules)
        joins, scores = size(rules) - len(rules), []
        for target in self.targets:
            points, slope, intercept, ridge = fit_points(*fitted, target, len(rules))
            penalty = ridge + _JOIN_PENALTY * joins / len(self.targets) if held_out is None else 0.0
            scores.append(score_points(*scored, target, points, slope, intercept, penalty))
        return [each for each in scores if not isnan(each[1])]

    def merit(self, rules: Rules, held_out: "BinnedRows | None" = None) -> float:
        """Return the `scores` in one number, as a mean over the targets."""
        scores = self.scores(rules, held_out)
        return sum(r2 / 2 + (auc + ap) / 4 for r2, auc, ap in scores) / max(len(scores), 1)

    def relevance(self) -> np.ndarray:
        """Return each condition's chi-squared statistic against the classes."""
        statistics = []
        for condition in range(0, len(self.conditions.all), 2):
            _, counts = self._groups([(condition,)])
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
            statistics.append(np.sum((counts - expected) ** 2 / (expected + 1)))
        return np.repeat(statistics, 2)

    def card(self, rules: Rules) -> Card:
        """Return the card, with equal class weights and its risks as fitted on these rows."""
        if len(self.targets) == 1:
            # Points are easier to add than to subtract, and an opposite gives the same card.
            points = self._fit(rules)[0][0]
            rules = [
                (rule[0] ^ 1,) if each < 0 and self._has_opposite(rule) else rule
                for rule, each in zip(rules, points, strict=True)
            ]
        points, slopes, intercepts, _ = map(np.array, zip(*self._fit(rules), strict=True))
        worded = [[self.conditions.all[number] for number in rule] for rule in rules]
        sigmoids = np.column_stack([slopes, intercepts])
        return Card(worded, self.targets, points, sigmoids, np.ones(len(self.weights)))

    def tidy(self, rules: Rules) -> Rules:
        """Drop the conditions that rule out no further row, repeated rules and pointless ones.

        A long search drops them itself.
        """
        kept: list[tuple[int, ...]] = []
        for rule in rules:
            for condition in rule:
                rest = tuple(each for each in rule if each != condition)
                if rest and {0, 3}.issuperset(self._groups([rule, rest])[0]):
                    rule = rest
            if rule not in kept and not (self._has_opposite(rule) and (rule[0] ^ 1,) in kept):
                kept.append(rule)
        counts = np.any([points for points, *_ in self._fit(kept)], axis=0)
        if counts.all() or len(kept) == 1:
            return kept
        del kept[counts.argmin()]
        return self.tidy(kept)

    def _has_opposite(self, rule: tuple[int, ...]) -> bool:
        """Whether this is one condition, and on every row either it or its opposite holds."""
        return len(rule) == 1 and 0 not in self._groups([rule, (rule[0] ^ 1,)])[0]

    def _fit(self, rules: Rules) -> list[Any]:
        groups = self._groups(rules)
        return [fit_points(*groups, target, len(rules)) for target in self.targets]

    def _groups(self, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
        padded = np.array([(*rule, rule[-1], rule[-1])[:3] for rule in rules])
        return count_groups(self.bins, self.conditions.ranges, padded, self.y, self.weights)


def size(rules: Rules) -> int:
    """Return the number of conditions."""
    return sum(map(len, rules))


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Fits a card's points, and gives its merit and its size."""

    rows: BinnedRows

    def __call__(self, rules: Rules) -> Evaluation:
        # A user's operator may have made it.
        if not (0 < len(rules) <= MOST_RULES and {1, 2, 3}.issuperset(map(len, rules))):
            raise ValueError(f"a card has 1 to {MOST_RULES} rules of 1 to 3 conditions: {rules}")
        return Evaluation((self.rows.merit(rules), size(rules)), names=OBJECTIVES)
