import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import SVC

from deap_imbalance.data import prepare
from deap_imbalance.learners import FittedModel

X = np.random.default_rng(0).normal(size=(60, 2))
TWO = prepare(X, np.where(X[:, 0] + np.tile([1, -1], 30) > 1, "ill", "well"))
THREE = prepare(X, np.array(list("abc"))[np.digitize(X.sum(axis=1), [-0.5, 0.5])])


@pytest.mark.parametrize(
    ("classifier", "training"),
    [
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.8), TWO),
        (RidgeClassifier(), TWO),
        (SVC(), THREE),
        (OutputCodeClassifier(RidgeClassifier(), code_size=3, random_state=0), THREE),
    ],
)
def test_any_classifier_keeps_its_labels(classifier, training):
    model = FittedModel(training.schema, classifier.fit(training.X, training.y))
    codes, scores = classifier.predict(training.X), model.decision_function(X)
    assert (model.predict(X) == model.classes_[codes]).all()
    assert ((scores > 0 if scores.ndim == 1 else scores.argmax(axis=1)) == codes).all()
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_a_class_that_the_sample_lacked_has_no_probability():
    rows = THREE.y > 0
    classifier = LogisticRegression().fit(THREE.X[rows], THREE.y[rows])
    model = FittedModel(THREE.schema, classifier)
    assert (model.predict_proba(X)[:, 1:] == classifier.predict_proba(THREE.X)).all()
    assert set(model.predict(X)) == {"b", "c"}


def test_an_unfitted_classifier_is_refused():
    with pytest.raises(NotFittedError):
        FittedModel(TWO.schema, SVC()).predict(X)
