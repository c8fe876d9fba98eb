"""Samplers that keep none of scikit-learn's rules."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from deap_imbalance import ParetoSearchCV, study
from deap_imbalance.spaces import AnySampler, Option, clonable

X, y = make_classification(90, 4, n_redundant=0, weights=[0.75], random_state=0)
FRAME, LABELS = pd.DataFrame(X, columns=list("abcd")), np.array(["well", "ill"])[y]


class Unruly:
    """It converts its arguments, holds NumPy's module, and takes only arrays of numbers."""

    def __init__(self, noise=0.5, options=None, random_state=None):
        self.scale, self.options, self.seed = noise, dict(options or {}), random_state
        self.random_state = (
            np.random if random_state is None else np.random.RandomState(random_state)
        )

    def get_params(self, deep=False):
        return {
            "noise": self.scale,
            "options": self.options,
            "random_state": self.seed,
            "name": "u",
        }

    def fit_resample(self, X, y):
        rare = np.flatnonzero(y == np.bincount(y).argmin())
        new = self.random_state.normal(X[rare, :], self.scale) + random.random() / 10
        return np.vstack([X, new]), np.append(y, y[rare]).astype(float)


def jittered(X, y):
    return X + np.random.normal(size=X.shape), y


class Seedless:
    fit_resample = staticmethod(jittered)


def search(sampler="passthrough", space=None, **options):
    pipeline = Pipeline([("sampler", sampler), ("bayes", GaussianNB())])
    return ParetoSearchCV(pipeline, space or {}, cv=2, scoring="roc_auc", random_state=0, **options)


def assert_repeatable(search):
    results = []
    for seed, model in enumerate([search, clone(search)]):
        random.seed(seed), np.random.seed(seed)
        states = random.getstate(), np.random.get_state()
        assert not any(model.fit(FRAME, LABELS).cv_results_["error"])
        np.testing.assert_equal((random.getstate(), np.random.get_state()), states)
        results.append([model.cv_results_["mean_test_score"], model.predict_proba(FRAME)])
    np.testing.assert_equal(*results)
    assert (pickle.loads(pickle.dumps(search)).predict_proba(FRAME) == results[0][1]).all()


PLACES = {
    "a step": lambda kind: search(kind()),
    "a list": lambda kind: search(space={"sampler": [kind(), "passthrough"]}),
    "an option": lambda kind: search(space={"sampler": [Option(kind())]}),
    "any sampler": lambda kind: search(space={"sampler": AnySampler([kind, kind()])}),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", [Unruly, Seedless])
def test_one_seed_gives_one_result(place, kind):
    assert_repeatable(PLACES[place](kind))


def test_a_function_that_draws_is_seeded_too():
    assert_repeatable(search(FunctionSampler(func=jittered)))


def test_parameters_reach_the_constructor_and_a_given_seed_is_kept():
    fitted = search(Unruly(random_state=7), {"sampler__noise": [0.25]}).fit(X, y)
    used = fitted.best_estimator_["sampler"].sampler_
    assert (type(used), used.scale, used.seed) == (Unruly, 0.25, 7)
    with pytest.raises(ValueError, match="did you mean 'noise'"):
        search(Unruly(), {"sampler__nois": [0.25]}).fit(X, y)


def test_a_study_takes_one_too():
    results = study.run({"unruly": search(Unruly()).estimator}, {"d": (X, y)}, progress=False)
    assert results.failures.empty and len(results.table) == 10


def test_a_sampler_that_keeps_the_rules_is_left_alone():
    for thing in SMOTE(), Seedless(), search(SMOTE()).estimator:
        assert clonable(thing) is thing


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SMOTE", "ADASYN", "MWMOTE", "ProWSyn", "SMOTE_AMSR", "ROSE"])
def test_smote_variants(name):
    kind = getattr(pytest.importorskip("smote_variants"), name)
    assert_repeatable(search(kind(), {"sampler__proportion": [0.5, 1.0]}))
    theirs = kind(proportion=0.5, random_state=3)
    np.testing.assert_equal(clonable(theirs).fit_resample(X, y), theirs.fit_resample(X, y))
