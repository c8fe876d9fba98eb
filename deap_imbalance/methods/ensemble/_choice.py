"""Choosing the recipes that make an accurate and diverse ensemble."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...metrics import pair_credits
from ...tools import evaluation_of, weighted_values

# The choice's cost is quadratic in the recipes that it looks at.
_SHORTLIST = 500
_DIVERSITY = 2.0


def choose_members(individuals: Sequence[Any], k: int, y: np.ndarray) -> list[Any]:
    """Take the best recipe, then always the best by standing plus PFC among those taken."""
    standings = _standings(individuals)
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


def _standings(individuals: Sequence[Any]) -> np.ndarray:
    """Return ranks in the first objective from 0 to 1, which mean the same on every table."""
    return rankdata(weighted_values(individuals)[:, 0]) / len(individuals)
