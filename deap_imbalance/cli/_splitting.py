"""The splits of ``--cv`` and ``--time``."""

import numpy as np
import pandas as pd


def folds(y: pd.Series, units: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each row's fold, with every unit whole and the rarest classes spread most evenly."""
    units = pd.factorize(units)[0]
    spread = pd.Series(units).groupby(y.to_numpy()).nunique().sort_values(kind="stable")
    if spread.iloc[0] < (needed := max(count, 4)):
        raise ValueError(
            f"--cv {count} needs {needed} distinct rows or groups of each class, "
            f"and {spread.index.tolist()[0]!r} has {spread.iloc[0]}"
        )
    rarest = pd.Series(spread.index.get_indexer(y.to_numpy())).groupby(units).min()
    order = np.lexsort((np.random.default_rng(seed).random(len(rarest)), rarest))
    return np.argsort(order)[units] % count


def by_time(times: pd.Series, y: pd.Series, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the earlier rows and the latest. Rows of one moment stay on one side."""
    column = f"the --time column {times.name!r}"
    if times.dtype.kind not in "Miuf":
        raise ValueError(f"{column} holds neither dates nor numbers")
    if times.isna().any():
        raise ValueError(f"{column} has a missing value")
    moments, counts = np.unique(times.to_numpy(), return_inverse=True, return_counts=True)[1:]
    if len(counts) == 1:
        raise ValueError(f"{column} holds only one value")
    later = len(y) - counts.cumsum()[:-1]
    is_late = moments > np.abs(later - share * len(y)).argmin()
    early = y[~is_late].value_counts().reindex(y.unique(), fill_value=0)
    if early.min() < 2:
        raise ValueError(
            f"the earlier rows hold {early.min()} of class {early.index.tolist()[early.argmin()]!r}"
            ", and training needs two; try a smaller --test-share"
        )
    return np.flatnonzero(~is_late), np.flatnonzero(is_late)
