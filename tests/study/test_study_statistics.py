import numpy as np
import pandas as pd
import pytest
from scikit_posthocs import posthoc_wilcoxon
from scipy import stats

from deap_imbalance.study import compare

# Table 6 of Demšar (2006), "Statistical comparisons of classifiers over multiple data sets".
# The paper ranks the two 0.975 of "voting" as 2 and 3, so they differed before rounding.
DEMSAR = pd.DataFrame(
    [
        [0.763, 0.768, 0.771, 0.798],
        [0.599, 0.591, 0.590, 0.569],
        [0.954, 0.971, 0.968, 0.967],
        [0.628, 0.661, 0.654, 0.657],
        [0.882, 0.888, 0.886, 0.898],
        [0.936, 0.931, 0.916, 0.931],
        [0.661, 0.668, 0.609, 0.685],
        [0.583, 0.583, 0.563, 0.625],
        [0.775, 0.838, 0.866, 0.875],
        [1.000, 1.000, 1.000, 1.000],
        [0.940, 0.962, 0.965, 0.962],
        [0.619, 0.666, 0.614, 0.669],
        [0.972, 0.981, 0.9751, 0.975],
        [0.957, 0.978, 0.946, 0.970],
    ],
    columns=["C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf"],
)


def test_friedman_matches_the_published_example():
    found = compare(DEMSAR)
    assert found.ranks[DEMSAR.columns].round(3).tolist() == [3.143, 2.0, 2.893, 1.964]
    assert round(found.friedman.chi_squared, 2) == 9.28
    assert round(found.friedman.f, 2) == 3.69
    assert found.friedman.p < 0.05
    assert "F(3, 39) = 3.69" in found.statement


def test_wilcoxon_matches_the_published_example():
    found = compare(DEMSAR[["C4.5", "C4.5+m"]])
    pair = found.pairs.iloc[0]
    assert (pair["first"], pair["wins"], pair["ties"], pair["losses"]) == ("C4.5+m", 10, 2, 2)
    assert pair["statistic"] == 12
    assert pair["rank_biserial"] == pytest.approx((93 - 12) / (93 + 12))
    assert pair["significant"]
    assert found.friedman is None
    assert "Two methods" in found.statement


@pytest.mark.slow
@pytest.mark.parametrize("n", [5, 8, 14, 30])
def test_without_ties_pairs_agree_with_scikit_posthocs(n):
    scores = pd.DataFrame(np.random.default_rng(n).random((n, 4)) + np.arange(4) / 5)
    expected = posthoc_wilcoxon(scores.to_numpy().T, zero_method="zsplit", p_adjust="holm")
    for pair in compare(scores).pairs.itertuples():
        assert pair.p_holm == pytest.approx(expected.iloc[pair.first, pair.second])


@pytest.mark.parametrize("n", [2, 5, 13, 14, 16])
@pytest.mark.parametrize("seed", range(3))
def test_with_ties_p_is_the_share_of_all_patterns_of_signs(n, seed):
    gaps = np.random.default_rng(seed).integers(-2, 4, n)
    signed = np.sign(gaps) * stats.rankdata(abs(gaps))
    patterns = 1 - 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1)
    (p,) = compare(pd.DataFrame({"a": gaps, "b": 0})).pairs["p"]
    assert p == pytest.approx(np.mean(abs(patterns @ signed) >= abs(signed.sum())))


@pytest.mark.parametrize(("wins", "losses"), [(14, 0), (60, 0), (130, 70)])
def test_with_all_differences_tied_p_is_that_of_the_sign_test(wins, losses):
    (p,) = compare(pd.DataFrame({"a": [1] * wins + [-1] * losses, "b": 0})).pairs["p"]
    assert p / stats.binomtest(wins, wins + losses).pvalue == pytest.approx(1)


def test_without_ties_friedman_agrees_with_scipy():
    scores = np.random.default_rng(0).random((12, 5))
    found, expected = compare(pd.DataFrame(scores)).friedman, stats.friedmanchisquare(*scores.T)
    assert (found.chi_squared, found.p_chi_squared) == pytest.approx(tuple(expected))


def test_one_order_on_every_data_set_has_an_exact_p():
    found = compare(pd.DataFrame([[3, 2, 1]] * 2))
    assert found.friedman.p == pytest.approx(1 / 6)
    assert found.friedman.kendall_w == 1
    assert "no significant" in found.statement


def test_no_pair_is_significant_unless_friedman_rejects():
    # a is always just ahead of b, but c and d swap between first and last.
    rows = [[0.51 + i / 1000, 0.5, i % 2, 1 - i % 2] for i in range(10)]
    found = compare(pd.DataFrame(rows, columns=list("abcd")))
    assert found.friedman.p > 0.05 > found.pairs["p_holm"].min()
    assert not found.pairs["significant"].any()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[0.5, 0.5, 0.5]] * 20, "score the same"),
        ([[0.1 + 0.2, 0.3]] * 20, "score the same"),
        ([[0.5, 0.6, 0.7]], "one data set"),
        ([[0.5], [0.6]], "only one method"),
        ([[0.5, 0.6], [0.7, 0.6]], "Two methods"),
        ([[0.5, 0.5, 0.6]] * 20, "2 of 3"),
        ([[np.nan, np.nan]], "nothing to compare"),
        ([[np.nan, 0.5], [0.5, np.nan]], "nothing to compare"),
    ],
)
def test_degenerate_scores_give_a_plain_statement(rows, words):
    found = compare(pd.DataFrame(rows))
    assert words in found.statement
    assert "nan" not in found.statement.lower()
    assert not found.pairs.isna().any(axis=None)
    assert not found.ranks.isna().any()


def test_it_says_how_many_data_sets_significance_needs():
    def sweep(n):
        return compare(pd.DataFrame({"a": 1 + np.arange(n) / 10, "b": 0.0}))

    assert "fewer than 6 data sets" in sweep(5).statement
    assert not sweep(5).pairs["significant"].any()
    assert sweep(6).pairs["significant"].all()


def test_a_failure_is_the_heaviest_loss_and_leaves_other_pairs_alone():
    scores = pd.DataFrame({"a": [0.9, 0.9, -np.inf], "b": [0.8, 0.7, 0.2], "c": [0.1, 0.2, 0.1]})
    pairs = compare(scores).pairs.set_index(["first", "second"])
    assert pairs.loc[("a", "b"), ["wins", "losses", "rank_biserial"]].tolist() == [2, 1, 0]
    assert np.isnan(pairs.loc[("a", "b"), "mean_difference"])
    assert pairs.loc[("b", "c"), "wins"] == 3


def test_missing_scores_are_left_out_by_name():
    columns = {"a": [1, 2, 3], "b": [2, 3, None], "c": [None, -np.inf, None]}
    scores = pd.DataFrame(columns, index=list("xyz"))
    found = compare(scores)
    assert found.scores.shape == (2, 2)
    assert "any score: c." in found.statement
    assert "no score there: z." in found.statement
