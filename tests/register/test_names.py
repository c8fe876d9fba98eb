"""Registering, and using a name from Python."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import deap_imbalance as di
from deap_imbalance import ToolboxClassifier, data, register, study, toolboxes, variants
from deap_imbalance.algorithms import loop_settings
from deap_imbalance.estimators import METHODS

X, y = data.load("spect")
SMALL = {"population_size": 4, "generations": 1, "random_state": 0}


def small_samples(X, y, share=0.3, shape=(1, 2), groups=None, random_state=0):
    assert isinstance(shape, tuple)
    return toolboxes.balanced_samples(X, y, sample_share=share, groups=groups)


@pytest.mark.parametrize(
    ("decorator", "built_in"),
    [
        (register.method, "mogasamp"),
        (register.variant, "nsga2"),
        (register.objective, "roc_auc"),
        (register.learner, "svm"),
    ],
)
def test_a_name_is_taken_once(decorator, built_in):
    assert decorator("mine")(recall_score) is recall_score
    for name, owner in ("mine", f"twice in {__name__}"), (built_in, "by deap_imbalance"):
        with pytest.raises(ValueError, match=f"{name!r} is taken {owner}"):
            decorator(name)(recall_score)
    for bad in recall_score, "a+b", "":
        with pytest.raises(ValueError, match="needs a name"):
            decorator(bad)
    with pytest.raises(ValueError, match="'none' is reserved"):
        decorator("none")


def test_a_study_refuses_a_name_that_a_method_and_a_learner_share():
    register.method("svm")(small_samples)
    with pytest.raises(ValueError, match="taken twice"):
        study.baseline("svm")


@pytest.mark.parametrize("option", ["variant", "learner", "objectives"])
def test_an_unknown_name_mentions_the_flag(option):
    with pytest.raises(ValueError, match=r"unknown \w+ 'mine'.*--plugin"):
        di.MOGASampClassifier(**{option: "mine"}).fit(X, y)


def test_names_give_what_the_things_themselves_give():
    register.variant("mine")(variants.spea2)
    register.objective("hits")(recall_score)
    register.learner("bayes")(GaussianNB(var_smoothing=0.1))
    named = di.MOGASampClassifier("bayes", variant="mine", objectives=["hits", "pfc"], **SMALL)
    given = di.MOGASampClassifier(
        GaussianNB(var_smoothing=0.1), variant=variants.spea2, objectives=["recall", "pfc"], **SMALL
    )
    assert named.fit(X, y).history_ == given.fit(X, y).history_
    assert named.history_.objectives == ("hits", "pfc")


def test_every_method_with_a_learner_takes_its_name():
    register.learner("bayes")(GaussianNB)
    register.objective("hits")(recall_score)
    ensemble = di.EvolvedEnsembleClassifier(learners=["bayes"], **SMALL).fit(X, y)
    assert "GaussianNB" in set(ensemble.recipes_["learner"])
    search = di.sampler_search("bayes", ["SMOTE"], scoring=["hits", "recall"], **SMALL).fit(X, y)
    assert isinstance(search.best_estimator_[-1], GaussianNB)
    assert np.allclose(search.front_["hits"], search.front_["recall"])
    scores = [
        toolboxes.feature_subsets(X, y, estimator=e).evaluate([3]) for e in ("bayes", GaussianNB())
    ]
    assert scores[0] == scores[1]


def test_the_generic_estimator_is_the_built_in_one_for_the_same_toolbox():
    generic = ToolboxClassifier(toolboxes.block_partitions, random_state=3).fit(X, y)
    built_in = di.EvolvedDDAEClassifier(random_state=3).fit(X, y)
    assert generic.history_ == built_in.history_
    assert (generic.predict_proba(X) == built_in.predict_proba(X)).all()


def test_options_are_parameters_that_scikit_learn_can_tune():
    register.method("small")(small_samples)
    model = ToolboxClassifier("small", share=0.1, **SMALL)
    assert len(clone(model).fit(X, y).members_[0]) == 2 * (sum(y == "normal") // 10)
    search = GridSearchCV(model, {"share": [0.1, 0.5]}, cv=2).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    with pytest.raises(ValueError, match="did you mean 'share'"):
        model.set_params(shar=1)
    assert METHODS["small"].build(**METHODS["small"].defaults() | SMALL).fit(X, y).members_


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda X, y: None, "must return a toolbox with 'combine'"),
        (GaussianNB, "register a classifier as a learner"),
    ],
)
def test_a_method_of_the_wrong_kind_is_refused(method, message):
    register.method("odd")(method)
    with pytest.raises(ValueError, match=message):
        METHODS["odd"].build().fit(X, y)


def test_groups_are_never_dropped_in_silence():
    with pytest.raises(ValueError, match="takes no groups"):
        ToolboxClassifier(lambda X, y: small_samples(X, y)).fit(X, y, groups=np.arange(len(y)))


@pytest.mark.parametrize("name", METHODS)
def test_a_toolbox_carries_its_estimators_defaults(name):
    estimator = METHODS[name].build()
    toolbox = estimator.make_toolbox(X, y)
    own, given = loop_settings(toolbox), loop_settings(toolbox, **estimator._loop_options())
    given.pop("target", None)  # MOGASamp's early stop would end a study's runs unequally.
    assert own == given


def test_a_study_of_variants_runs_the_ensemble_from_its_portfolio():
    results = study.run_variants(
        {"ours": toolboxes.ensemble_members}, ["spect"], seeds=1, max_evaluations=3, mu=3
    )
    cell = results.table.iloc[0]
    [history] = results.histories("spect")["ours"]

    def without(X, y):
        toolbox = toolboxes.ensemble_members(X, y)
        del toolbox.portfolio
        return toolbox

    other = study.run_variants({"ours": without}, ["spect"], seeds=1, max_evaluations=3, mu=3)
    assert cell["status"] == "done" and history != other.histories("spect")["ours"][0]
