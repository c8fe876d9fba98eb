"""Which recipes a table can have, and those that are known to be good."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ...data import TrainingSet
from ._views import DOUBLED, SCALINGS, VIEWS

_CHANCES = {"rbf": 0.3, "laplace": 0.4, "trees": 0.2, "linear": 0.05, "boosted": 0.02}
_CHANCES_WITHOUT_ROWS = {name: _CHANCES[name] for name in ("trees", "linear", "boosted")}
_OWN_CHANCE = 0.15
# A table of this many features has the views that go by relevance, unless even its rarest class
# has this many rows for each. The doubled view needs as many rows in all.
_WIDE, _ROWS_PER_FEATURE = 60, 10

# Learner, view, ratio, capacity and locality. The first few complement each other.
_PORTFOLIO = [
    ("boosted", DOUBLED, 16, 0.6, 1.0),
    ("laplace", "standard, best 40", 8, 0.55, 0.6),
    ("laplace", "standard", 64, 0.6, 0.6),
    ("linear", "standard, weighted", 2, 0.4, 0.5),
    ("linear", "standard", 16, 0.4, 0.5),
    ("trees", "ranks, best 15", 8, 0.7, 0.7),
    ("laplace", "whitened", 8, 0.5, 0.6),
    ("trees", "ranks", 8, 0.5, 0.8),
    ("laplace", "standard, best 6", 8, 0.55, 0.6),
    ("boosted", "standard", 16, 1.0, 0.5),
    ("laplace", "ranks", 8, 0.75, 0.5),
    ("laplace", "whitened", 64, 0.6, 0.6),
    ("rbf", "whitened", 8, 0.5, 0.55),
    ("linear", "ranks", 16, 0.3, 0.5),
    ("laplace", "standard, best 15", 8, 0.55, 0.6),
    ("trees", "ranks, best 100", 8, 0.7, 0.7),
    ("rbf", "ranks, best 15", 8, 0.45, 0.65),
    ("boosted", "ranks", 16, 0.4, 0.0),
    ("laplace", "ranks, weighted", 8, 0.5, 0.6),
]


def gene_choices(training: TrainingSet, own: Collection[str], *, keep_rows: bool) -> dict[str, Any]:
    """Return the operators' ``learners`` and ``views``, given the user's `own` learners."""
    rows, width = training.X.shape
    views = [*SCALINGS, DOUBLED] if rows >= _ROWS_PER_FEATURE * width else [*SCALINGS]
    if width >= _WIDE and np.bincount(training.y).min() < _ROWS_PER_FEATURE * width:
        views += [n for n, view in VIEWS.items() if view.weighted or (view.kept or width) < width]
    learners = _CHANCES
    if not keep_rows:
        learners = _CHANCES_WITHOUT_ROWS
        views = [name for name in views if VIEWS[name].scaling != "ranks"]
    return {"learners": learners | dict.fromkeys(own, _OWN_CHANCE), "views": views}


def portfolio(
    container: Callable[[list[Any]], Any],
    width: int,
    own: Sequence[str],
    boosted: int,
    seed: int,
    learners: Collection[str],
    views: Collection[str],
) -> list[Any]:
    """Return a recipe for each of the user's learners, and then ours that suit the table.

    At most `boosted` of them are boosted.
    """
    ours = []
    for learner, view, *settings in _PORTFOLIO:
        if "ranks" not in views:
            view = view.replace("ranks", "standard")
        if learner in learners and view in views:
            ours.append((learner, view, *settings))
    too_many = [recipe for recipe in ours if recipe[0] == "boosted"][boosted:]
    recipes: list[Any] = [(name, "standard", 16, 0.5, 0.5) for name in own]
    recipes += [recipe for recipe in ours if recipe not in too_many]
    seeds = np.random.default_rng(seed).integers(2**31, size=len(recipes)).tolist()
    return [container([*each, s, *[True] * width]) for each, s in zip(recipes, seeds, strict=True)]
