"""Drawing, varying and selecting cards.

A genome is a sorted list of rules, and a rule a sorted tuple of one to three conditions' numbers.
"""

import random
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ...models import select_by_size
from ._evaluation import Rules, size

_EXCHANGE = 0.3
_MOVES = {
    "add": 3,
    "join": 2,
    "branch": 2,
    "shift": 4,
    "replace": 3,
    "swap": 2,
    "drop": 4,
    "move": 0.5,
}
_NAMES, _CHANCES = list(_MOVES), list(accumulate(_MOVES.values()))
_SHIFTS = (-8, -6, -4, -4, -2, -2, -2, 2, 2, 2, 4, 4, 6, 8)  # Odd steps lead to opposites.


def _rule(conditions: list[int]) -> tuple[int, ...]:
    return tuple(sorted(set(conditions[-3:])))


class Operators:
    """The operators for one table, whose conditions have these families and this relevance."""

    def __init__(self, families: np.ndarray, relevance: np.ndarray, max_size: int) -> None:
        self.max_size = max_size
        starts = families.searchsorted(families)
        stops = families.searchsorted(families, side="right")
        self._family = list(map(range, starts.tolist(), stops.tolist()))
        # Half of the draws ignore the labels, as a condition may matter only beside another.
        even = (stops - starts) ** -0.5
        informed = even * (relevance + 1e-9)
        self._chances = np.cumsum(even / even.sum() + informed / informed.sum()).round(9).tolist()

    def individual(self, container: Callable[[], Any]) -> Any:
        """Draw a card of any size."""
        rules = []
        left = random.randint(1, self.max_size)
        while left:
            length = min(left, random.choice((1, 1, 2, 3)))
            rules.append(_rule([self._draw() for _ in range(length)]))
            left -= len(rules[-1])
        return self._set(container(), rules)

    def select_parents(self, population: Sequence[Any], k: int) -> list[Any]:
        """Draw parents evenly from about the best two of each size."""
        return random.choices(select_by_size(population, 2 * self.max_size), k=k)

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Give a card a whole rule of the other's, beside or for one of its own; or mutate it.

        Exchange alone finds no new rule. With both here, the loop's default rates suit.
        """
        for card, donor in (first, second[:]), (second, first[:]):
            if random.random() < _EXCHANGE and (new := [r for r in donor if r not in card]):
                if random.random() < 0.5:
                    card.remove(random.choice(card))
                self._set(card, [*card, random.choice(new)])
            else:
                self.mutate(card)
        return first, second

    def mutate(self, card: Any) -> tuple[Any]:
        """Make one of the moves, on a random condition of a random rule."""
        rules = card[:]
        rest = list(rules.pop(random.randrange(len(rules))))
        old = rest.pop(random.randrange(len(rest)))
        # A column that is in use often deserves a second threshold.
        if random.random() < 1 / 3:
            new = random.choice(self._family[random.choice(random.choice(card))])
        else:
            new = self._draw()
        match random.choices(_NAMES, cum_weights=_CHANCES)[0]:
            case "add":
                made = [[*rest, old], [new]]
            case "join":  # Alone, a condition and its opposite make the same card.
                made = [[*rest, new, old if rest else old ^ random.getrandbits(1)]]
            case "branch":
                made = [[*rest, old], [new, old if rest else old ^ random.getrandbits(1)]]
            case "shift":
                shifted = old + random.choice(_SHIFTS)
                made = [[*rest, shifted if shifted in self._family[old] else new]]
            case "replace":
                made = [[*rest, new]]
            case "swap":
                made = [rest, [new]]
            case "move" if rules:
                made = [rest, [*rules.pop(random.randrange(len(rules))), old]]
            case _:
                made = [rest]
        return (self._set(card, rules + [_rule(each) for each in made if each]),)

    def _draw(self) -> int:
        return bisect(self._chances, random.random() * self._chances[-1])

    def _set(self, card: Any, rules: Rules) -> Any:
        """Put these rules in a card, dropping some at random if they are too many."""
        # A lone condition beside its opposite would be one rule twice, to evade the ridge.
        twins = {(rule[0] + 1,) for rule in rules if len(rule) == 1 and rule[0] % 2 == 0}
        valid = sorted(set(rules) - twins)
        while size(valid) > self.max_size:
            valid.remove(random.choice(valid))
        card[:] = valid or [(self._draw(),)]
        return card
