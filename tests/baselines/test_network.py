import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import data
from deap_imbalance.learners import WeightedMLPClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUICK = {"hidden_layer_sizes": (8,), "learning_rate_init": 0.05, "max_iter": 40}


@pytest.mark.slow
@parametrize_with_checks([WeightedMLPClassifier(**QUICK)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("sizes", "class_weight", "expected"),
    [
        ([900, 90, 10], "balanced", [1 / 3, 1 / 3, 1 / 3]),
        ([900, 90, 10], None, [0.9, 0.09, 0.01]),
        ([900, 90, 10], {"b": 10, "c": 20}, [0.45, 0.45, 0.1]),
        ([4000, 4], "balanced", [0.5, 0.5]),
    ],
)
def test_without_information_it_learns_the_weighted_prior(sizes, class_weight, expected):
    """That is where weighted cross-entropy has its minimum."""
    y = np.repeat(list("abc")[: len(sizes)], sizes)
    X = np.zeros((len(y), 1))
    model = WeightedMLPClassifier(class_weight=class_weight, random_state=0, **QUICK).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X[:1])[0], expected, atol=0.06)


def test_weights_raise_the_recall_of_the_rare_class():
    X, y = data.load("yeast-mit")
    found = [
        (model.fit(X[::2], y[::2]).predict(X[1::2][y[1::2] == "MIT"]) == "MIT").mean()
        for model in (
            WeightedMLPClassifier(class_weight=weight, random_state=0, **QUICK)
            for weight in (None, "balanced")
        )
    ]
    assert found[1] > found[0] + 0.1


def test_an_unseeded_fit_leaves_the_global_state_alone():
    np.random.seed(0)
    WeightedMLPClassifier(**QUICK).fit(*data.load("german"))
    assert np.random.rand() == np.random.RandomState(0).rand()


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [("auto", "'balanced'"), ({"z": 2}, r"\['z'\]"), ({"a": 0}, "above 0")],
)
def test_bad_weights_are_named(class_weight, message):
    with pytest.raises(ValueError, match=message):
        WeightedMLPClassifier(class_weight=class_weight).fit([[0], [1], [2], [3]], list("aabb"))
