"""Boosted trees from LightGBM, kept as our own forest, so that a fitted model is plain arrays."""

import re
from typing import Any

import numpy as np

from ._fold_models import Forest

_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.1,
    "min_data_in_leaf": 2,
    "max_depth": 7,
    "max_bin": 63,
    "feature_pre_filter": False,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_FEWEST_ROUNDS, _MOST_ROUNDS = 20, 400
# The fewest and the most rows of each side that the bins are cut from.
_BINNED = 200, 1000


def boost(X: np.ndarray, weights: np.ndarray, seed: int, **settings: Any) -> Forest:
    """Boost for as many rounds as the rows, and the rare ones among them, can support."""
    import lightgbm  # It takes long to import, and most methods do without it.

    is_target = weights > 0
    rare, common = sorted([np.flatnonzero(is_target), np.flatnonzero(~is_target)], key=len)
    parameters = _SETTINGS | settings | {"seed": seed % 2**31}
    # Bins of equal shares of all rows would be too coarse in the tails, where the rare ones lie.
    rng, each = np.random.default_rng(seed), np.clip(len(rare), *_BINNED)
    binned = np.concatenate([rng.permutation(side)[:each] for side in (rare, common)])
    bins = lightgbm.Dataset(X[binned], params=parameters)
    rows = lightgbm.Dataset(X, is_target, bins, np.abs(weights), params=parameters)
    booster = lightgbm.Booster(parameters, rows)
    for _ in range(int(np.clip(3.6 * (len(rare) * len(X)) ** 0.25, _FEWEST_ROUNDS, _MOST_ROUNDS))):
        booster.update()
    return as_forest(booster.model_to_string())


def as_forest(model: str) -> Forest:
    """Read LightGBM's text, in which a child is the number of a split, or ~ that of a leaf."""

    def field(name: str, kind: type) -> np.ndarray:
        lines = re.findall(rf"\n{name}=(.*)", model)
        return np.array(" ".join(lines).split(), dtype=kind)

    leaves = field("num_leaves", int)
    splits, trees = leaves - 1, len(leaves)
    # The roots come first, and then the two children of each split.
    tree = np.concatenate([np.arange(trees), np.repeat(np.arange(trees), 2 * splits)])
    children = np.column_stack([field("left_child", int), field("right_child", int)]).ravel()
    own = np.concatenate([np.where(splits, 0, ~0), children])
    is_split = own >= 0
    split = (own + (splits.cumsum() - splits)[tree])[is_split]
    leaf = (~own + (leaves.cumsum() - leaves)[tree])[~is_split]

    feature, left = np.full(len(own), -1, np.int32), np.zeros(len(own), np.int32)
    feature[is_split], left[is_split] = field("split_feature", int)[split], trees + 2 * split
    exact = field("threshold", float)[split]
    cuts, values = exact.astype(np.float32), np.empty(len(own), np.float32)
    values[is_split] = np.where(cuts > exact, np.nextafter(cuts, -np.inf), cuts)
    values[~is_split] = field("leaf_value", float)[leaf] * trees  # A forest takes the mean.
    return Forest(trees, [feature, values, left])
