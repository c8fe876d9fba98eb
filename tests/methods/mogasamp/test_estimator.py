import pickle

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import MOGASampClassifier, MOGASampSampler, _memory, data

X, y = (part[::2] for part in data.load("yeast-mit"))


@pytest.mark.slow
@parametrize_with_checks(
    [kind(population_size=6, generations=2) for kind in (MOGASampClassifier, MOGASampSampler)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("positive", ["MIT", "other"])
def test_prediction_is_the_majority_vote_and_a_tie_goes_to_the_positive_class(positive):
    model = MOGASampClassifier(population_size=4, positive=positive, random_state=0).fit(X, y)
    answers = model.predict_members(X)
    for member, answer in zip(model.members_, answers, strict=True):
        peer = SVC(gamma=1 / 8).fit(scale(X)[member], y.iloc[member])
        assert (peer.predict(scale(X)) == answer).mean() > 0.995
    votes = (answers == positive).sum(axis=0)
    assert (votes == 2).any()
    assert ((model.predict(X) == positive) == (votes >= 2)).all()


def test_the_front_is_the_members_that_none_dominates():
    model = MOGASampClassifier(generations=3, random_state=0).fit(X, y)
    fitnesses = [member.fitness for member in model.members_]
    front = [n for n, own in enumerate(fitnesses) if not any(f.dominates(own) for f in fitnesses)]
    assert model.front_.index.tolist() == front
    assert model.front_.to_numpy().tolist() == [list(fitnesses[n].values) for n in front]


def test_a_perfect_member_ends_the_run_unless_there_is_no_target():
    easy = np.repeat([0, 1], [40, 10])
    assert len(MOGASampClassifier().fit(easy[:, None], easy).history_) == 1
    assert len(MOGASampClassifier(target=None).fit(easy[:, None], easy).history_) == 21


def test_too_few_distinct_samples_give_a_smaller_population():
    model = MOGASampClassifier(target=None, random_state=0).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert sorted(model.members_) == [[2, 0], [2, 1], [3, 0], [3, 1]]


def test_the_cache_changes_nothing_and_is_not_kept():
    cached, uncached = (
        MOGASampClassifier(generations=3, cache_size=size, random_state=0).fit(X, y)
        for size in (256, 0)
    )
    assert cached.history_ == uncached.history_
    assert len(pickle.dumps(cached)) < 4 * len(X) ** 2 / 5


def test_a_job_that_cannot_fit_names_a_population_that_does(monkeypatch):
    free = lambda: 100 * _memory.MEGABYTE  # noqa: E731
    monkeypatch.setattr(_memory, "free_memory", free)
    with pytest.raises(MemoryError, match=r"`population_size=\d+` would fit") as refusal:
        MOGASampClassifier(population_size=100_000).fit(X, y)
    fitting = int(str(refusal.value).split("population_size=")[1].split("`")[0])
    assert len(MOGASampClassifier(population_size=fitting, generations=0).fit(X, y).members_) > 40


def test_the_sampler_returns_the_best_sample_as_the_rows_were_given():
    sampler = MOGASampSampler(generations=3, random_state=0)
    rows, labels = sampler.fit_resample(X, y)
    members = MOGASampClassifier(generations=3, random_state=0).fit(X, y).members_
    best = sorted(max(members, key=lambda member: member.fitness.values))
    assert rows.equals(X.iloc[best]) and labels.equals(y.iloc[best])
    assert (
        make_pipeline(sampler, SVC()).fit(X, y).predict(X) == SVC().fit(rows, labels).predict(X)
    ).all()
