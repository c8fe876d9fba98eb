"""The operators on recipes.

A genome is ``[learner, view, ratio, capacity, locality, seed, *uses_feature]``. Children
inherit the settings but get a new seed, and so new folds and rows: luck is not passed on.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...base import adopt
from ...metrics import pair_credits
from ...tools import evaluation_of, weighted_values
from ._recipes import Recipe
from ._views import SCALINGS

# The chances of the learners that are fitted on under-samples.
SAMPLING_LEARNERS = {"rbf": 0.4, "laplace": 0.35, "trees": 0.25}

_RATIOS = (2, 4, 8, 16)
_FEATURE_SHARES = (1.0, 1.0, 0.7, 0.4)
_SEED, _FIRST_FEATURE = map(Recipe._fields.index, ["seed", "features"])
# A boosted recipe costs about ten others. Past the portfolio's, one in so many recipes may be one.
_RECIPES_PER_BOOSTED = 45
# The cost of choosing members is quadratic in the recipes that it looks at.
_SHORTLIST = 500
_DIVERSITY = 2.0


def initRecipe(
    container: Callable[[list[Any]], Any],
    n_features: int,
    *,
    learners: Mapping[str, float] = SAMPLING_LEARNERS,
    views: Sequence[str] = SCALINGS,
) -> Any:
    """Draw a recipe. Half use every feature, and the others about 70% or 40% of them.

    Parameters
    ----------
    container : callable
        Makes an individual from a list.
    n_features : int
        Of the encoded table.
    learners : dict, optional
        Each learner's chance; by default, those of the SVMs and the random trees.
    views : sequence of str, optional
        By default, the three scalings.

    Examples
    --------
    >>> len(initRecipe(list, n_features=4))
    10
    """
    uses = np.random.random(n_features) < random.choice(_FEATURE_SHARES)
    return _renewed(adopt(container([*_settings(learners, views).values(), 0, *uses.tolist()])))


def cxRecipes(ind1: Any, ind2: Any) -> tuple[Any, Any]:
    """Exchange each gene with chance one half, in place, and return both children with new seeds.

    Examples
    --------
    >>> rest = ["ranks", 2, 0.5, 0.5, 0, True]
    >>> a, b = cxRecipes(["rbf", *rest], ["trees", *rest])
    >>> sorted([a[0], b[0]])
    ['rbf', 'trees']
    """
    for gene in np.flatnonzero(np.random.random(len(ind1)) < 0.5).tolist():
        ind1[gene], ind2[gene] = ind2[gene], ind1[gene]
    return _renewed(ind1), _renewed(ind2)


def mutRecipe(
    individual: Any,
    indpb: float = 0.4,
    flips: float = 2.0,
    *,
    learners: Mapping[str, float] = SAMPLING_LEARNERS,
    views: Sequence[str] = SCALINGS,
) -> tuple[Any]:
    """Redraw the seed and some settings and features, in place, and return ``(individual,)``.

    Parameters
    ----------
    indpb : float, default=0.4
        The chance that a setting is drawn again.
    flips : float, default=2.0
        How many features change on average; past 20 features, how many in every 20.
    learners, views
        As for `initRecipe`.

    Examples
    --------
    >>> (child,) = mutRecipe(["rbf", "ranks", 2, 0.5, 0.5, 0, True, False], indpb=0, flips=0)
    >>> child[:5], child[6:]
    (['rbf', 'ranks', 2, 0.5, 0.5], [True, False])
    """
    for name, value in _settings(learners, views).items():
        if random.random() < indpb:
            individual[Recipe._fields.index(name)] = value
    n_features = len(individual) - _FIRST_FEATURE
    chance = flips / min(max(n_features, 8), 20)
    for gene in (_FIRST_FEATURE + np.flatnonzero(np.random.random(n_features) < chance)).tolist():
        individual[gene] = not individual[gene]
    return (_renewed(individual),)


def ration_boosting(
    breed: Callable[[], list[Any]], evaluated: Sequence[Any], first: int, learners: Any
) -> list[Any]:
    """Breed, and give another learner to boosted children beyond the `first` and the ration."""
    children = breed()
    left = first + len(evaluated) // _RECIPES_PER_BOOSTED
    left -= sum(learner == "boosted" for learner, *_ in evaluated)
    boosted = [child for child in children if child[0] == "boosted" and not child.fitness.valid]
    for child in boosted[max(left, 0) :]:
        child[0] = _draw({name: p for name, p in SAMPLING_LEARNERS.items() if name in learners})
    return children


def choose_members(individuals: Sequence[Any], k: int, y: np.ndarray) -> list[Any]:
    """Take the best recipe, then always the best by standing plus PFC among those taken."""
    # Ranks in the first objective from 0 to 1, which mean the same on every table.
    standings = rankdata(weighted_values(individuals)[:, 0]) / len(individuals)
    shortlist = np.argsort(-standings, kind="stable")[: max(k, _SHORTLIST)]
    evaluations = [evaluation_of(individuals[n]) for n in shortlist]
    failures = [each.outputs for each in evaluations if each is not None]
    if len(failures) < len(shortlist):
        raise ValueError("choosing needs the members' outputs, which `evaluate` returns")
    credits = np.mean(list(pair_credits(np.array(failures), y)), axis=0)
    chosen = [0]
    while len(chosen) < min(k, len(shortlist)):
        worth = standings[shortlist] + _DIVERSITY * credits[chosen].mean(axis=0)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return [individuals[n] for n in shortlist[chosen]]


def _draw(chances: Mapping[str, float]) -> str:
    return random.choices(list(chances), weights=list(chances.values()))[0]


def _settings(learners: Mapping[str, float], views: Sequence[str]) -> dict[str, Any]:
    return {
        "learner": _draw(learners),
        "view": random.choice(views),
        "ratio": random.choice(_RATIOS),
        "capacity": random.random(),
        "locality": random.random(),
    }


def _renewed(individual: Any) -> Any:
    """Give a genome a new seed, and a feature if it has none."""
    individual[_SEED] = random.getrandbits(31)
    if not any(individual[_FIRST_FEATURE:]):
        individual[random.randrange(_FIRST_FEATURE, len(individual))] = True
    return individual
