import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from deap_imbalance import LMNN
from deap_imbalance.baselines._self_paced import self_paced_sample
from deap_imbalance.study import baseline

QUICK = {
    "self-paced-ensemble": {"n_estimators": 4},
    "cadamec": {"n_estimators": 5},
    "iml": {"n_spaces": 2},
}


def blobs(*sizes, apart=1.0, columns=2):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return scale(np.random.RandomState(0).normal(size=(len(y), columns)) + apart * y[:, None]), y


@pytest.mark.parametrize(
    ("alpha", "expected"),
    # Weights 1/0.1 : 1/0.4 : 1/1 give quotas of 20, 5 and 2, and equal ones 9 each.
    [(0, [20, 5, 2]), (1e16, [9, 9, 4])],
)
def test_self_paced_quotas_of_a_worked_case(alpha, expected):
    hardness = np.repeat([0.1, 0.4, 1.0], [50, 30, 4])
    drawn = self_paced_sample(hardness, 27, 10, alpha, np.random.RandomState(0))
    assert np.unique(hardness[drawn], return_counts=True)[1].tolist() == expected
    assert len(set(drawn)) == len(drawn)


def test_self_paced_samples_follow_the_members_so_far():
    X, y = blobs(200, 20)
    options = {"estimator": LogisticRegression(), "n_estimators": 4, "n_bins": 5}
    model = baseline("self-paced-ensemble", **options, random_state=0).fit(X, y)
    alarms = np.array([member.predict_proba(X)[:, 1] for member in model.estimators_])
    assert np.bincount(y[model.samples_[0]]).tolist() == [20, 20]
    for i in 1, 2, 3:
        hardness = alarms[:i, :200].mean(axis=0)
        sizes, edges = np.histogram(hardness, 5)
        means = np.histogram(hardness, edges, weights=hardness)[0] / sizes
        weights = 1 / (means + np.tan(np.pi * i / 6))
        quotas = np.minimum(np.ceil(20 * weights / weights.sum() - 1e-9), sizes)
        common = model.samples_[i][y[model.samples_[i]] == 0]
        assert np.histogram(hardness[common], edges)[0].tolist() == quotas.tolist()
        assert set(range(200, 220)) <= set(model.samples_[i])
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], alarms.mean(axis=0), atol=1e-8)


@pytest.mark.parametrize(("cost_ratio", "threshold"), [(None, 0.2), (1, 0.5), (9, 0.1)])
def test_cadamec_is_adaboost_then_platts_sigmoid_then_a_threshold(cost_ratio, threshold):
    X, y = blobs(160, 40)
    model = baseline("cadamec", n_estimators=5, cost_ratio=cost_ratio, random_state=0).fit(X, y)
    [(first, second)] = model.calibrated_.cv
    assert [np.bincount(y[half]).tolist() for half in (first, second)] == [[80, 20]] * 2
    boosted = AdaBoostClassifier(n_estimators=5, random_state=0).fit(X[first], y[first])
    margins, targets = boosted.decision_function(X), np.where(y[second], 21 / 22, 1 / 82)

    def loss(line):
        odds = np.polyval(line, margins[second])
        return np.sum(np.logaddexp(0, odds) - targets * odds)

    expected = expit(np.polyval(minimize(loss, [0, 0]).x, margins))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected, atol=1e-3)
    np.testing.assert_array_equal(model.predict(X), expected > threshold)


def test_cadamec_keeps_copies_and_groups_in_one_half():
    X, y = blobs(60, 20)
    model = baseline("cadamec", n_estimators=2, random_state=0)
    clean = model.fit(X, y).predict(X)
    repeated = np.r_[0:80, 60:80, 60:80]
    np.testing.assert_array_equal(model.fit(X[repeated], y[repeated]).predict(X), clean)
    groups = np.arange(80) % 8
    [(first, second)] = model.fit(X, y, groups).calibrated_.cv
    assert not set(groups[first]) & set(groups[second])


def test_iml_against_a_loop_over_rows():
    X, y = blobs(60, 20, columns=6)
    new = np.random.RandomState(1).normal(size=(40, 6))
    model = baseline("iml", n_spaces=4, selection_size=4, n_neighbors=5, matching_ratio=0.9)
    model.fit(X, y)
    spaces, rows, mapped = [], *map(model.schema_.encoder.transform, (X, new))
    for _ in range(4):
        lmnn = LMNN().fit(rows, y)
        rows, mapped = lmnn.transform(rows), lmnn.transform(mapped)
        spaces.append(np.linalg.norm(mapped[:, None] - rows, axis=2))
    expected, steps = [], set()
    for row in range(len(new)):
        before = set()
        for step, distances in enumerate(spaces):  # noqa: B007
            order = distances[row].argsort()
            now = {*order[y[order] == 0][:4], *order[y[order] == 1][:4]}
            if len(now & before) / len(now | before) >= 0.9:
                break
            before = now
        steps.add(step)
        expected.append(y[[each for each in order if each in now][:5]].mean())
    assert len(steps) > 1
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], expected, atol=1e-8)


@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"]])
@pytest.mark.parametrize(
    ("name", "options"),
    [("iml", {"n_neighbors": 2, "n_spaces": 1}), ("self-paced-ensemble", {"n_estimators": 2})],
)
def test_a_tie_goes_to_the_rare_class_however_it_is_spelt(name, options, labels):
    X, y = blobs(60, 20)
    model = baseline(name, **options, random_state=0).fit(X, np.array(labels)[y])
    tied = np.isclose(model.predict_proba(X)[:, 0], 0.5)
    assert set(model.predict(X)[tied]) == {labels[1]}


@pytest.mark.parametrize("name", QUICK)
def test_three_classes_and_a_class_of_two_rows(name):
    X, y = blobs(60, 30, 12, apart=3)
    model = baseline(name, **QUICK[name], random_state=0)
    assert model.fit(X, y + 5).score(X, y + 5) > 0.85
    X, y = blobs(20, 2)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [("self-paced-ensemble", "n_bins", 0), ("cadamec", "cost_ratio", -1), ("iml", "n_spaces", 0)],
)
def test_a_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        baseline(name, **{parameter: value}).fit(*blobs(10, 4))
