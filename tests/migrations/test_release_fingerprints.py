"""The digests here are those that the release at commit 08dc3b0 gave these operators."""

from operator import attrgetter

import pytest
from deap import gp

from deap_imbalance import data, toolboxes
from deap_imbalance.migrations import matches_release, upgraded_settings


def swapping(places):
    log, calls = [], 0

    def mutate(sample):
        nonlocal calls
        calls += 1
        log.append(sample[places[0]])
        return (sample,)

    return mutate


def limited(height):
    return gp.staticLimit(attrgetter("height"), height)(gp.cxOnePoint)


@pytest.mark.parametrize(
    ("make", "same", "other", "saved"),
    [
        (swapping, [0, 1], [2, 3], "dc8869a28e7bd25d34507707"),
        (limited, 17, 5, "c599d5d995ee5ffa64e5a125"),
    ],
)
def test_a_closure_is_recognised_without_its_logs_and_by_its_settings(make, same, other, saved):
    assert matches_release("mutate", saved, make(same))
    assert not matches_release("mutate", saved, make(other))


def test_a_closure_over_our_evaluator_goes_on_with_a_warning():
    evaluate = toolboxes.balanced_samples(*data.load("spect")).evaluate
    with pytest.warns(UserWarning, match="cannot be compared"):
        assert matches_release("evaluate", "any", lambda sample: evaluate(sample))


@pytest.mark.parametrize(
    ("wording", "options"),
    [
        ("25% held out by patient", {"test_share": 0.25}),
        ("the latest 10% by day held out", {"test_share": 0.1}),
        ("nothing held out", {"test_share": 0}),
        ("fold 2 of 5", {"fold": 2}),
        ("3-fold cross-validation", {"cv": 3}),
        ("tested on later.csv", {"test": "later.csv"}),
    ],
)
def test_an_old_runs_split_is_read_from_its_wording(wording, options):
    stored = {"format": 2, "method": "features", "parameters": {}, "split": wording}
    assert upgraded_settings(stored)["splitting"] == options
