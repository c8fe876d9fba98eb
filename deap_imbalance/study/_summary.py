"""From cells to one figure for each method on each data set."""

import numpy as np
import pandas as pd
from scipy import stats

from ._statistics import Comparison, oriented


def _wide(table: pd.DataFrame, values: pd.Series, how: str) -> pd.DataFrame:
    """Aggregate over the splits, keeping the study's order of data sets and methods."""
    wide = values.groupby([table["data"], table["method"]]).agg(how).unstack()
    return wide.reindex(index=table["data"].unique(), columns=table["method"].unique())


def undefined(table: pd.DataFrame, metric: str) -> pd.Series:
    """Mark the cells of splits that give no method a figure, as when a class is absent."""
    split = [table["data"], table["split"]]
    tried = (table["status"] == "done").groupby(split).transform("any")
    return tried & table[metric].isna().groupby(split).transform("all")


def means(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return means over all splits: -inf if one failed, and NaN if one is missing."""
    missing = (table[metric].isna() & ~undefined(table, metric)) | (table["status"] == "pending")
    return (
        _wide(table, table[metric], "mean")
        .mask(_wide(table, missing, "any"))
        .mask(_wide(table, table["status"] == "failed", "any"), -np.inf)
    )


def overall(table: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Return the mean score and fit time, over the compared data sets, of methods that finished."""
    scores = comparison.scores
    seconds = means(table, "fit_seconds").loc[scores.index, scores.columns]
    points = pd.DataFrame({"score": scores.mean(), "seconds": seconds.mean()}, dtype=float)
    return points[np.isfinite(points["score"])]


def by_data(table: pd.DataFrame, metric: str, maximize: bool) -> pd.DataFrame:
    """Return a row for each method on each data set, with its mean and its spread."""
    finite = means(table, metric).replace(-np.inf, np.nan)
    merit = oriented(finite, maximize)
    columns = {
        "mean": finite,
        "deviation": _wide(table, table[metric], "std").where(finite.notna()),
        "best": merit.ge(merit.max(axis="columns") - 1e-12, axis="index"),
        "splits": _wide(table, table["split"], "size"),
        "failed": _wide(table, table["status"] == "failed", "sum"),
    }
    long = {name: wide.stack(future_stack=True) for name, wide in columns.items()}
    return pd.DataFrame(long).reset_index()


def intervals(table: pd.DataFrame, metric: str, ratios: pd.Series) -> pd.DataFrame:
    """Return each mean's 95% interval, by Nadeau and Bengio's corrected resampled t.

    `ratios` is each data set's test rows per training row. Splits that all agree give none.
    """
    mean = means(table, metric).replace(-np.inf, np.nan)
    count, deviation = (_wide(table, table[metric], how) for how in ("count", "std"))
    error = deviation.where(deviation > 1e-12) * (1 / count).add(ratios, axis="index") ** 0.5
    reach = error.loc[mean.index] * stats.t.ppf(0.975, count - 1)
    ends = {"low": mean - reach, "high": mean + reach}
    return pd.DataFrame({name: wide.stack(future_stack=True) for name, wide in ends.items()})


def ranks(table: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Return a row for each method, best first, with its record against all others."""
    scores, points = oriented(comparison.scores, comparison.maximize), overall(table, comparison)
    # On each data set, a method's lowest and highest place tell how many it beats and ties with.
    below = scores.rank(axis="columns", method="min") - 1
    above = scores.rank(axis="columns", method="min", ascending=False) - 1
    columns = {
        "mean_rank": comparison.ranks,
        "mean": points["score"],
        "wins": below.sum().astype(int),
        "ties": (scores.shape[1] - 1 - below - above).sum().astype(int),
        "losses": above.sum().astype(int),
        "fit_seconds": points["seconds"],
    }
    return pd.DataFrame(columns, index=comparison.ranks.index).rename_axis("method").reset_index()
