"""Votes tie often, and the winner must not depend on how the labels are spelt."""

from collections.abc import Sequence

import numpy as np


def ties_to_rarest(votes: np.ndarray, rarity: Sequence[int]) -> np.ndarray:
    """Turn rows x classes of votes into probabilities, in which the rarer of equals is larger."""
    votes = votes * (1 - 1e-9 * np.argsort(rarity))
    return votes / votes.sum(axis=1, keepdims=True)
