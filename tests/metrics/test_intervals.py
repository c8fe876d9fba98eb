import numpy as np
import pytest
from scipy.stats import beta

from deap_imbalance.metrics import intervals, report


def scored(positives, negatives, seed=0):
    y = np.repeat([1, 0], [positives, negatives])
    scores = np.random.default_rng(seed).normal(1.5 * y)
    return y, 1 * (scores > 0.75), scores


@pytest.mark.parametrize("found", [3, 15, 19])
def test_recall_has_jeffreys_interval(found):
    y = np.repeat([1, 0], [20, 80])
    expected = beta.ppf([0.025, 0.975], found + 0.5, 20 - found + 0.5)
    assert intervals(y, 1 * (np.arange(100) < found))["recall"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("positives", [300, 5000])
def test_roc_auc_has_delongs_interval_where_rows_are_many(positives):
    y, predicted, scores = scored(positives, 4 * positives)
    high, low = np.sort(scores[y == 1]), np.sort(scores[y == 0])
    beats, beaten = low.searchsorted(high) / len(low), high.searchsorted(low) / len(high)
    margin = 1.96 * np.sqrt(beats.var() / len(high) + beaten.var() / len(low))
    expected = beats.mean() + np.array([-margin, margin])
    assert intervals(y, predicted, scores)["roc_auc"] == pytest.approx(expected, abs=margin / 5)


def test_a_perfect_score_on_few_rows_stays_uncertain():
    y = np.repeat([1, 0], [5, 50])
    assert all(low < 0.99 and high == 1 for low, high in intervals(y, y, y).values())


def test_repeating_every_row_within_its_group_adds_no_certainty():
    answers = scored(20, 80)
    repeated = [np.repeat(each, 10) for each in answers]
    alone, grouped = intervals(*answers), intervals(*repeated, groups=np.arange(1000) // 10)
    assert np.allclose(list(grouped.values()), list(alone.values()), atol=2e-4)
    assert np.ptp(intervals(*repeated)["recall"]) < np.ptp(alone["recall"]) / 2


@pytest.mark.parametrize("present", [1, 2, 3])
def test_each_defined_score_lies_in_its_interval(present):
    rng = np.random.default_rng(0)
    y = np.arange(90) % present
    scores = rng.random((90, 3)) + 0.4 * np.eye(3)[y]
    answers, names = (
        (np.array(list("abc"))[y], np.array(list("abc"))[scores.argmax(1)]),
        list("abc"),
    )
    exact = report(*answers, scores, classes=names)
    for name, interval in intervals(*answers, scores, classes=names).items():
        assert exact[name] is interval is None or interval[0] <= exact[name] <= interval[1]
