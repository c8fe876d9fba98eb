import json

import numpy as np
import pytest
from sklearn import metrics as sk

from deap_imbalance.metrics import pfc, report


def naive_pfc(failures, y):
    def credit(a, b):
        return (a != b).sum() / (a.sum() + b.sum()) if a.any() or b.any() else 0

    return [
        np.mean(
            [
                credit(mine[y == label], other[y == label])
                for label in set(y)
                for j, other in enumerate(failures)
                if j != i
            ]
        )
        for i, mine in enumerate(failures)
    ]


def test_pfc_worked_case():
    failures = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]], dtype=bool)
    assert pfc(failures, [0] * 4).tolist() == [0.75, 0.75, 1]


@pytest.mark.parametrize(("seed", "rows"), [*enumerate([3, 10, 50, 200, 200]), (5, 100_000)])
def test_pfc_matches_a_naive_loop(seed, rows):
    rng = np.random.default_rng(seed)
    failures = rng.random((5, rows)) < rng.choice([0, 0.05, 0.5, 1], (5, 1))
    y = rng.choice(["a", "b", "c"], rows, p=[0.8, 0.15, 0.05])
    assert pfc(failures, y) == pytest.approx(naive_pfc(failures, y))


def test_pfc_is_zero_alone_and_among_the_faultless():
    assert pfc([[True, False]], [0, 1]).tolist() == [0]
    assert pfc(np.zeros((3, 2), dtype=bool), [0, 1]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("failures", [[True, False], [[True]], [[0.3, 0.1]]])
def test_pfc_refuses_what_is_not_a_failure_matrix(failures):
    with pytest.raises(ValueError, match="failures must"):
        pfc(failures, [0, 1])


def test_report_worked_case_with_the_rare_class_first():
    truth = ["ill"] * 4 + ["well"] * 6
    guess = ["ill"] * 3 + ["well"] + ["ill"] * 2 + ["well"] * 4
    wellness = [0, 1, 2, 5, 3, 4, 6, 7, 8, 9]
    scored = report(truth, guess, wellness, beta=2)
    assert scored.pop("confusion_matrix") == [[3, 1], [2, 4]]
    assert scored == pytest.approx(
        {
            "recall": 3 / 4,
            "specificity": 4 / 6,
            "precision": 3 / 5,
            "f_beta": 15 / 21,
            "g_mean": 0.5**0.5,
            "balanced_accuracy": 17 / 24,
            "roc_auc": 22 / 24,
            "average_precision": (3 + 4 / 6) / 4,
        }
    )
    assert report(truth, guess, positive="well")["recall"] == pytest.approx(4 / 6)


def test_report_averages_over_many_classes():
    rng = np.random.default_rng(0)
    truth, shares = rng.integers(4, size=200), rng.dirichlet(np.ones(4), 200)
    scored = report(truth, shares.argmax(axis=1), shares)
    assert scored["roc_auc"] == pytest.approx(sk.roc_auc_score(truth, shares, multi_class="ovr"))
    assert scored["balanced_accuracy"] == sk.balanced_accuracy_score(truth, shares.argmax(axis=1))


@pytest.mark.filterwarnings("error")
def test_report_has_none_and_never_nan_where_a_class_is_absent():
    scored = report([0, 0, 0], [0, 1, 0], [0.1, 0.9, 0.2], classes=[0, 1])
    assert scored["recall"] is scored["roc_auc"] is scored["balanced_accuracy"] is None
    assert scored["specificity"] == pytest.approx(2 / 3)
    json.dumps(scored, allow_nan=False)


def test_report_names_a_label_outside_the_classes():
    with pytest.raises(ValueError, match="'c' is not among"):
        report(["a", "c"], ["a", "b"], classes=["a", "b"])
