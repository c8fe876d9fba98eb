import random
from itertools import cycle

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from deap_imbalance import data, evolve
from deap_imbalance.methods.mogasamp import _sharing
from deap_imbalance.models.svm import Machines, SVMTrainer
from deap_imbalance.toolboxes import balanced_samples


def table(counts):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return rng.normal(size=(len(y), 3)) + y[:, None], y


@pytest.mark.parametrize(
    ("counts", "order", "size"),
    [
        ((50, 2), [1, 0], 1),
        ((10, 40), [0, 1], 9),
        ((70, 70), [1, 0], 63),
        ((30, 5, 12, 60), [1, 2, 0, 3], 4),
    ],
)
def test_variation_keeps_samples_balanced_and_free_of_repeats(counts, order, size):
    random.seed(0), np.random.seed(0)
    X, y = table(counts)
    toolbox = balanced_samples(X, y)
    a, b = toolbox.population(n=2)
    for _ in range(100):
        segments = sorted(np.reshape([a, b], (-1, size)).tolist())
        a, b = toolbox.mate(a, b)
        assert sorted(np.reshape([a, b], (-1, size)).tolist()) == segments
        before = set(a)
        (a,) = toolbox.mutate(a)
        assert set(a) != before
        for sample in a, b:
            assert y[sample].tolist() == np.repeat(order, size).tolist()
            assert len(set(sample)) == len(sample)


def test_crossover_over_many_classes_reaches_every_proper_mix():
    random.seed(0)
    mate = balanced_samples(*table((5, 5, 5))).mate
    children = {tuple(child) for _ in range(50) for child in mate([0, 0, 0], [1, 1, 1])}
    assert len(children) == 6 and not children & {(0, 0, 0), (1, 1, 1)}


@pytest.mark.parametrize("learner", [None, SVC(gamma="auto")])
def test_accuracy_is_measured_outside_the_sample_and_failures_on_all_rows(learner):
    np.random.seed(0)
    X, y = make_classification(400, weights=[0.8], class_sep=0.5, random_state=0)
    toolbox = balanced_samples(X, y, learner=learner, objectives=["balanced_accuracy", "roc_auc"])
    sample = toolbox.individual()
    peer, outside = (
        SVC(gamma=1 / 20).fit(scale(X)[sample], y[sample]),
        np.delete(range(400), sample),
    )
    evaluation = toolbox.evaluate(sample)
    assert evaluation == pytest.approx(
        [
            balanced_accuracy_score(y[outside], peer.predict(scale(X)[outside])),
            roc_auc_score(y[outside], peer.decision_function(scale(X)[outside])),
        ],
        abs=0.003,
    )
    assert (evaluation.outputs != (peer.predict(scale(X)) != y)).sum() <= 1


def test_a_random_learner_is_seeded_by_the_rows_in_any_order():
    toolbox = balanced_samples(*data.load("spect"), learner=ExtraTreeClassifier())
    sample = toolbox.individual()
    assert toolbox.key(sample) == toolbox.key(sample[::-1])
    assert (toolbox.evaluate(sample).outputs == toolbox.evaluate(sample[::-1]).outputs).all()


def test_no_group_is_both_sampled_and_validated_on():
    X, y = table((160, 40))
    groups = np.arange(200) // 5
    toolbox = balanced_samples(X, y, groups=groups)
    validated = toolbox.inputs["validation groups"]
    assert set(y[validated]) == {0, 1}
    for member in evolve(toolbox, mu=8, ngen=5, mutpb=1, random_state=0).population:
        assert not set(groups[member]) & set(groups[validated])
        predicted = toolbox.combine([member]).predict(X[validated])
        assert member.fitness.values[0] == balanced_accuracy_score(y[validated], predicted)


@pytest.mark.parametrize("sample", [[], [-1, 3], [0, 10_000], [0, 0]])
def test_a_broken_sample_is_refused_before_it_reaches_compiled_code(sample):
    with pytest.raises(ValueError, match="a sample must"):
        balanced_samples(*table((20, 10))).evaluate(sample)


def test_an_operator_that_breaks_a_rule_of_samples_is_told_which():
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) < 30
    toolbox = balanced_samples(X, y, groups=np.arange(100) % 10)
    sample = toolbox.individual()
    spare = np.setdiff1d(toolbox.class_rows[1], sample)[0]
    validating = np.setdiff1d(np.arange(30), toolbox.class_rows[0])[0]
    for broken in [spare, *sample[1:]], sample[1:], [*sample, spare]:
        with pytest.raises(ValueError, match="must be balanced"):
            toolbox.evaluate(broken)
    with pytest.raises(ValueError, match="no row of the validation groups"):
        toolbox.evaluate([validating, *sample[1:]])
    with pytest.warns(UserWarning, match="holds a row twice"):
        toolbox.evaluate([sample[1], *sample[1:]])


def test_members_can_be_scored_on_a_fixed_draw_of_rows():
    X, y = make_classification(600, 5, weights=[0.9], random_state=0)
    whole, drawn, ample = (balanced_samples(X, y, scored_rows=n) for n in (None, 100, 600))
    sample, rows = whole.individual(), drawn.inputs["scored_rows"]
    assert np.bincount(y[rows]).tolist() == [100, y.sum()]
    wrong = whole.evaluate(sample).outputs
    assert (drawn.evaluate(sample).outputs == wrong[rows]).all()
    outside = np.setdiff1d(rows, sample)
    expected = balanced_accuracy_score(y[outside], (y ^ wrong)[outside])
    assert drawn.evaluate(sample)[0] == pytest.approx(expected)
    assert ample.evaluate(sample) == whole.evaluate(sample)


@pytest.mark.parametrize("n_shares", [2, 3])  # With three, one misses the machines at first.
def test_workers_that_share_the_rows_give_the_exact_votes(n_shares, monkeypatch):
    monkeypatch.setattr(_sharing, "_ROWS_WORTH_A_TASK", 10)
    X, y = np.random.default_rng(0).normal(size=(203, 4)), np.arange(203) % 2
    trainer = SVMTrainer(X, y, C=1, gamma=0.3, cache_size=0)
    shares, sent = cycle([_sharing.Share(trainer) for _ in range(n_shares)]), []

    def in_turn(*iterables, method):
        sent.extend(each for each in iterables[1] if isinstance(each, Machines))
        calls = zip(*iterables, strict=True)
        return [getattr(next(shares), method.removeprefix("share."))(*each) for each in calls]

    for first in 0, 90:
        samples = [np.arange(first + n, first + n + 50) for n in (0, 20, 40)]
        tasks = [(n, 0, 1) for n in range(3)]
        ((_, votes),) = _sharing.shared_votes(in_turn, 2, 203, samples, tasks)
        assert (np.unpackbits(votes, 1, 203) == (trainer.fit(samples).decisions(X) >= 0)).all()
    assert (len(sent) == 4) == (n_shares == 2)
