import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from imblearn.utils.testing import all_estimators
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

from deap_imbalance.samplers import Resampler
from deap_imbalance.spaces import SAMPLERS, AnySampler, ClassRatio, Option, Space
from deap_imbalance.study import baseline


def names(options):
    return {type(option.value).__name__ for option in options}


def test_every_sampler_of_imbalanced_learn_has_a_space():
    theirs = {name for name, _ in all_estimators(type_filter="sampler")}
    assert set(SAMPLERS) == theirs
    y = np.repeat([0, 1], [50, 10])
    untuned = {name for name in theirs if not AnySampler([name]).options(y)[0].space}
    assert untuned == {"FunctionSampler"}


@pytest.mark.parametrize("counts", [(22, 3), (20, 11, 6)])
@pytest.mark.parametrize("name", SAMPLERS)
def test_both_ends_of_a_ready_space_work_on_the_smallest_fold(name, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(y), 2)), columns=["a", "b"])
    X = (
        X.assign(b=pd.Categorical(np.where(X["b"] > 0, "p", "q")))
        if name == "SMOTENC"
        else X.to_numpy()
    )
    splits = list(StratifiedKFold(3).split(X, y))
    space = Space({"sampler": AnySampler([name]).options(y, splits=splits)})
    train = min((train for train, _ in splits), key=len)
    for end in (0.0, 1.0):
        params = clone(space.params([end] * len(space.dimensions)), safe=False)
        pipeline = Pipeline([("sampler", None)]).set_params(**params)
        if name == "InstanceHardnessThreshold":
            pipeline.set_params(sampler__estimator=GaussianNB())
        seeds = {key: 0 for key in pipeline.get_params() if key.endswith("random_state")}
        rows = X.iloc[train] if name == "SMOTENC" else X[train]
        new_X, new_y = pipeline.set_params(**seeds)["sampler"].fit_resample(rows, y[train])
        assert len(new_X) == len(new_y) > 0


@pytest.mark.parametrize("name", ["RandomOverSampler", "RandomUnderSampler"])
def test_every_ready_ratio_can_be_reached(name):
    rng = np.random.default_rng(0)
    for _ in range(40):
        rare = int(rng.integers(2, 40))
        y = np.repeat([0, 1], [rare + int(rng.integers(3, 400)), rare])
        (option,) = AnySampler([name]).options(y)
        least, most = option.space["sampling_strategy"].support()
        _, resampled = option.value.set_params(sampling_strategy=least).fit_resample(y[:, None], y)
        assert most == 1
        assert len(resampled) != len(y)


def test_equal_classes_have_no_ratio_to_tune():
    (option,) = AnySampler([SMOTE]).options([0, 1] * 10)
    assert option.space == {"k_neighbors": range(1, 10)}


def test_the_default_choice_suits_the_table():
    y = np.repeat([0, 1], [30, 6])
    nominal = {"SMOTEN", "SMOTENC"}
    assert names(AnySampler().options(y)) == {*SAMPLERS, "str"} - {"FunctionSampler", *nominal}
    assert names(AnySampler().options(y, columns="mixed")) & nominal == {"SMOTENC"}
    assert names(AnySampler().options(y, columns="categorical")) & nominal == {"SMOTEN"}
    assert "SMOTE" not in names(AnySampler().options(y[:31]))


def test_instances_and_options_are_kept():
    sampler, own = SMOTENC([0]), Option(SMOTE(), k_neighbors=[1])
    first, second = AnySampler([sampler, own]).options(np.repeat([0, 1], [30, 6]))
    assert first.value is sampler
    assert second is own


@pytest.mark.parametrize(
    ("samplers", "message"),
    [([], "empty"), (["smot"], "unknown sampler 'smot'"), ([3], "not a sampler")],
)
def test_bad_samplers_are_refused(samplers, message):
    with pytest.raises((TypeError, ValueError), match=message):
        AnySampler(samplers).options([0, 0, 1, 1])


def test_a_class_ratio_is_the_float_ratio_on_two_classes():
    y = np.repeat([0, 1], [50, 7])
    _, ours = RandomUnderSampler(sampling_strategy=ClassRatio("under", ratio=0.3)).fit_resample(
        y[:, None], y
    )
    _, theirs = RandomUnderSampler(sampling_strategy=0.3).fit_resample(y[:, None], y)
    assert np.array_equal(ours, theirs)
    with pytest.raises(ValueError, match="ratio must be"):
        ClassRatio("over", ratio=2)(y)
    with pytest.raises(ValueError, match="kind must be"):
        ClassRatio("both")(y)


@pytest.mark.parametrize(("short", "long"), [("smote", "SMOTE"), ("smote-enn", "SMOTEENN")])
def test_both_spellings_mean_the_same_in_a_search_and_in_a_study(short, long):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 5 == 0
    assert repr(AnySampler([short]).options(y)) == repr(AnySampler([long]).options(y))
    samplers = (baseline(f"{name}+svm", random_state=0)["sampler"] for name in (short, long))
    np.testing.assert_equal(*(sampler.fit_resample(X, y) for sampler in samplers))


def test_samplers_that_only_one_of_the_two_knew():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 5 == 0
    for name, sizes in ("NearMiss", [24, 12]), ("BorderlineSMOTE", [48, 24]):
        sampler = baseline(f"{name}+svm", ratio=0.5, random_state=0)["sampler"]
        assert np.bincount(sampler.fit_resample(X, y)[1]).tolist() == sizes
    second, both = AnySampler(["borderline-smote-2", "random-over-under"]).options(y)
    assert second.value.kind == "borderline-2" and "kind" not in second.space
    assert both.space["ratio"].support() == pytest.approx((0.25, 1), abs=0.001)


@pytest.mark.parametrize(("name", "sizes"), [("random-over", [25, 13]), ("smote", [25, 13])])
def test_a_resampler_and_a_class_ratio_round_alike(name, sizes):
    X, y = np.random.default_rng(0).random((29, 2)), np.repeat([0, 1], [25, 4])
    assert np.bincount(Resampler(name, ratio=0.5).fit_resample(X, y)[1]).tolist() == sizes
    assert list(ClassRatio("over", ratio=0.5)(y).values()) == sizes
