"""Ranks and tests over data sets, in the manner of Demšar (2006)."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

# Means that differ only by the order of a sum are ties.
_DECIMALS = 12
_PAIR_COLUMNS = [
    *("first", "second", "wins", "ties", "losses", "mean_difference"),
    *("rank_biserial", "statistic", "p", "p_holm"),
]


class Friedman(NamedTuple):
    """Friedman's chi-squared and Iman and Davenport's F, each with its p-value."""

    chi_squared: float
    p_chi_squared: float
    f: float
    p: float
    kendall_w: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    scores : DataFrame
        The data sets and methods that were compared.
    ranks : Series
        Each method's mean rank, best (lowest) first.
    friedman : named tuple or None
        ``chi_squared`` and ``p_chi_squared``; Iman and Davenport's ``f`` and ``p``; the effect
        size ``kendall_w``. None where the test does not apply.
    pairs : DataFrame
        One row for every two methods, the better ranked as ``first``: its ``wins``, ``ties``
        and ``losses`` against ``second``, the effect sizes ``mean_difference`` and
        ``rank_biserial``, and Wilcoxon's ``statistic``, ``p`` and ``p_holm``. The column
        ``significant`` also needs Friedman's test to reject, where that applies.
    alpha : float
    statement : str
        The outcome in plain words.
    maximize : bool
    """

    scores: pd.DataFrame
    ranks: pd.Series
    friedman: Friedman | None
    pairs: pd.DataFrame
    alpha: float
    statement: str
    maximize: bool = True

    def __repr__(self) -> str:
        return self.statement


def compare(
    scores: pd.DataFrame, *, alpha: float = 0.05, maximize: bool = True, unit: str = "data set"
) -> Comparison:
    """Rank methods over data sets and test their differences.

    Parameters
    ----------
    scores : DataFrame
        One row a data set, one column a method. ``-inf`` marks a failure,
        which ranks last and counts as the heaviest loss. NaN marks a missing score: a method
        with no score at all is left out, and then every data set that lacks one.
    alpha : float, default 0.05
        The significance level.
    maximize : bool, default True
        Whether higher is better.
    unit : str, default "data set"
        What the statement calls a row.

    Examples
    --------
    >>> import pandas as pd
    >>> scores = pd.DataFrame({"old": [0.70, 0.81, 0.64], "new": [0.75, 0.80, 0.72]})
    >>> compare(scores).pairs[["first", "second", "wins", "ties", "losses", "p_holm"]]
      first second  wins  ties  losses  p_holm
    0   new    old     2     0       1     0.5
    """
    check_fraction("alpha", alpha)
    given = oriented(pd.DataFrame(scores).astype(float), maximize)
    if not given.columns.is_unique:
        raise ValueError("each column of scores needs a name of its own")
    scoreless = given.isna().any() & ~np.isfinite(given).any()
    scores = given.loc[:, ~scoreless].dropna().round(_DECIMALS)
    if scores.empty:
        scores = scores.iloc[:0, :0]
    ranks = scores.rank(axis="columns", ascending=False).mean().sort_values(kind="stable")
    friedman = _friedman(scores, ranks)
    pairs = _pairs(scores, ranks)
    pairs["significant"] = (pairs["p_holm"] < alpha) & (friedman is None or friedman.p < alpha)
    pairs["mean_difference"] *= 1 if maximize else -1
    found = Comparison(oriented(scores, maximize), ranks, friedman, pairs, alpha, "", maximize)
    sentences = _omissions(given, scores, unit) + _findings(found, unit)
    return replace(found, statement=" ".join(sentences))


def oriented(scores: pd.DataFrame, maximize: bool) -> pd.DataFrame:
    """Turn scores so that higher is better, or back again. A failure stays ``-inf``."""
    return scores if maximize else scores.where(scores == -np.inf, -scores)


def check_fraction(name: str, value: float) -> None:
    """Require a number above 0 and below 1."""
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}")


def rows_needed(n_pairs: int, alpha: float) -> int:
    """Return the fewest rows on which one of some pairs can differ significantly."""
    # Even a clean sweep has p = 2 / 2^n, before Holm multiplies it.
    return int(np.log2(2 * n_pairs / alpha)) + 1


def format_p(p: float) -> str:
    """Write a p-value with four decimals, or as a bound."""
    return "< 0.0001" if p < 0.0001 else f"{p:.4f}"


def _all_equal(scores: pd.DataFrame) -> bool:
    return bool((scores.nunique(axis="columns") == 1).all())


def _friedman(scores: pd.DataFrame, ranks: pd.Series) -> Friedman | None:
    n, k = scores.shape
    if n < 2 or k < 3 or _all_equal(scores):
        return None
    # The field's form of the statistic. SciPy's corrects for ties, and so differs from papers.
    chi_squared = 12 * n / (k * (k + 1)) * float(((ranks - (k + 1) / 2) ** 2).sum())
    ceiling = n * (k - 1)
    if np.isclose(chi_squared, ceiling):
        # F divides by zero; the chance that all data sets agree on one order is known exactly.
        f, p = np.inf, float(np.prod(1 / np.arange(1, k + 1)) ** (n - 1))
    else:
        f = (n - 1) * chi_squared / (ceiling - chi_squared)
        p = float(stats.f.sf(f, k - 1, (k - 1) * (n - 1)))
    p_chi_squared = float(stats.chi2.sf(chi_squared, k - 1))
    return Friedman(chi_squared, p_chi_squared, f, p, chi_squared / ceiling)


def _pairs(scores: pd.DataFrame, ranks: pd.Series) -> pd.DataFrame:
    rows = [
        (first, second, *_wilcoxon(scores[first].to_numpy(), scores[second].to_numpy()), 1.0)
        for first, second in combinations(ranks.index, 2)
    ]
    pairs = pd.DataFrame(rows, columns=_PAIR_COLUMNS)
    # Holm: the i-th smallest of m p-values is multiplied by m - i + 1, keeping their order.
    ascending = pairs["p"].astype(float).sort_values()
    pairs["p_holm"] = (ascending * np.arange(len(pairs), 0, -1)).cummax().clip(upper=1)
    return pairs


def _wilcoxon(first: np.ndarray, second: np.ndarray) -> tuple[float, ...]:
    """Compare two methods, giving the columns from ``wins`` to ``p``."""
    gaps = np.subtract(first, second, out=np.zeros(len(first)), where=first != second)
    gaps = gaps.round(_DECIMALS)
    signs = np.sign(gaps)
    order = stats.rankdata(np.abs(gaps))
    # A tied data set keeps its rank, and gives half of it to each side.
    lead = float(signs @ order)
    finished = np.isfinite(first).all() and np.isfinite(second).all()
    return (
        *(int((signs == sign).sum()) for sign in (1, 0, -1)),
        float(gaps.mean()) if finished else np.nan,
        lead / order.sum(),
        (order.sum() - abs(lead)) / 2,
        _signed_rank_p(signs * order),
    )


def _signed_rank_p(signed_ranks: np.ndarray) -> float:
    """Return the share of all patterns of signs whose sum is as far from 0 as this one's.

    Where ranks tie, SciPy approximates, from a number of data sets that varies with its version.
    """
    doubled = np.rint(2 * signed_ranks).astype(int)  # Tied ranks may end in a half.
    smaller_side = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    chances = np.zeros(smaller_side + 1)  # That one side's ranks add up to 0, 1, 2 and so on.
    chances[0] = 1
    for rank in np.abs(doubled[doubled != 0]):
        chances[rank:] += chances[:-rank]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def _omissions(given: pd.DataFrame, scores: pd.DataFrame, unit: str) -> list[str]:
    if scores.empty:
        return []
    sentences = []
    for names, reason in (
        (given.columns.difference(scores.columns, sort=False), "for want of any score"),
        (given.index.difference(scores.index, sort=False), "because a method has no score there"),
    ):
        if len(names):
            sentences.append(f"Left out {reason}: {', '.join(map(str, names))}.")
    if np.isneginf(scores.to_numpy()).any():
        sentences.append(f"A method that failed on a {unit} ranks last there.")
    return sentences


def _findings(found: Comparison, unit: str) -> list[str]:
    scores, ranks, pairs, alpha = found.scores, found.ranks, found.pairs, found.alpha
    n, k = scores.shape
    if k == 0:
        return [f"No {unit} has a score for every method, so there is nothing to compare."]
    if np.isneginf(scores.to_numpy()).all():
        return [f"Every method failed on every {unit}, so there is nothing to compare."]
    if k == 1:
        return ["There is only one method, so there is nothing to compare."]
    if _all_equal(scores):
        return [f"All methods score the same on every {unit}, so there is nothing to test."]
    leaders = [str(name) for name in ranks.index[np.isclose(ranks, ranks.iloc[0])]]
    if n == 1:
        reason = ", since the unit of a test is the data set and not the fold"
        best = f"Best on the one {unit}: {', '.join(leaders)}."
        return [best, f"No test is possible{reason * (unit == 'data set')}."]
    sentences = [f"Best mean rank over {n} {unit}s: {', '.join(leaders)} ({ranks.iloc[0]:.2f})."]
    if (friedman := found.friedman) is None:
        pair = pairs.iloc[0]
        verdict = "a significant" if pair["significant"] else "no significant"
        sentences.append(
            f"Two methods need no Friedman test. Wilcoxon's test finds {verdict} difference "
            f"at level {alpha:g} ({_p_phrase(pair['p'])})."
        )
    else:
        sentences.append(_friedman_sentence(friedman, n, k, alpha, unit))
        if friedman.p < alpha:
            sentences.append(
                f"Pairs that differ by Wilcoxon's test with Holm's correction: "
                f"{pairs['significant'].sum()} of {len(pairs)}."
            )
    if n < (needed := rows_needed(len(pairs), alpha)):
        sentences.append(
            f"With {k} methods, no pair can reach significance on fewer than {needed} {unit}s."
        )
    return sentences


def _friedman_sentence(friedman: Friedman, n: int, k: int, alpha: float, unit: str) -> str:
    verdict = "a significant" if friedman.p < alpha else "no significant"
    correction = (
        f"every {unit} gives the same order, so Iman-Davenport F has no bound and exact"
        if np.isinf(friedman.f)
        else f"Iman-Davenport F({k - 1}, {(k - 1) * (n - 1)}) = {friedman.f:.2f},"
    )
    return (
        f"Friedman's test finds {verdict} difference among the {k} methods at level {alpha:g} "
        f"(chi-squared = {friedman.chi_squared:.2f}; {correction} {_p_phrase(friedman.p)}; "
        f"Kendall's W = {friedman.kendall_w:.2f})."
    )


def _p_phrase(p: float) -> str:
    text = format_p(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
