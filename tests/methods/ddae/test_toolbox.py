import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from deap_imbalance import DDAEClassifier
from deap_imbalance.methods.ddae import cxWholeBlocks, initPartition, mutSwapRows
from deap_imbalance.methods.ddae._evaluation import midpoint_weights
from deap_imbalance.methods.ddae._model import BlockFitter
from deap_imbalance.metrics import pfc
from deap_imbalance.toolboxes import block_partitions
from deap_imbalance.tools import Objective

X, y = make_classification(240, 6, weights=[0.87], class_sep=0.7, random_state=0)
NO_LMNN = DDAEClassifier(metric_learning=False, n_blocks=5)


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], BlockFitter.__call__
    monkeypatch.setattr(BlockFitter, "__call__", lambda *args: calls.append(1) or fit(*args))
    return calls


def blocks_of(partition):
    return {frozenset(np.flatnonzero(np.equal(partition, b))) for b in set(partition)}


@st.composite
def shapes(draw):
    n_rows = draw(st.integers(1, 60))
    strata = draw(st.none() | st.lists(st.integers(0, 2), min_size=n_rows, max_size=n_rows))
    np.random.seed(draw(st.integers(0, 1000)))
    return n_rows, draw(st.integers(1, n_rows)), strata and np.array(strata)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(shapes())
def test_operators_keep_a_partition_into_near_equal_blocks(shape):
    n_rows, n_blocks, strata = shape
    pair = [initPartition(list, *shape) for _ in range(2)]
    for _ in range(3):
        parents = list(map(blocks_of, pair))
        cxWholeBlocks(*pair, strata)
        for child, parent in zip(pair, parents, strict=True):
            crossed = blocks_of(child)
            assert len(crossed & parent) >= n_blocks // 2
            mutSwapRows(child, strata)
            assert len(blocks_of(child) - crossed) <= 2
            assert len(child) == n_rows and set(child) == set(range(n_blocks))
            assert np.ptp(np.bincount(child)) <= 1
            for stratum in [] if strata is None else set(strata):
                rows = np.array(child)[strata == stratum]
                assert np.ptp(np.bincount(rows, minlength=n_blocks)) <= 1


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(shapes())
def test_a_partition_crossed_with_itself_renumbered_is_unchanged(shape):
    parent = initPartition(list, *shape)
    renumbered = np.random.permutation(shape[1])[parent].tolist()
    children = cxWholeBlocks(parent.copy(), renumbered.copy(), shape[2])
    assert children == (parent, renumbered)


def test_children_inherit_groupings_from_the_other_parent():
    def pairs_shared(a, b):
        return (np.equal.outer(a, a) & np.equal.outer(b, b)).sum()

    one, other = (initPartition(list, 200, 4) for _ in range(2))
    child, _ = cxWholeBlocks(one.copy(), other.copy())
    assert pairs_shared(child, other) > 1.15 * pairs_shared(one, other)


def test_block_order_does_not_make_a_new_individual():
    toolbox = block_partitions(X, y)
    partition = toolbox.individual()
    renumbered = [max(partition) - block for block in partition]
    assert len(partition) == (y == 0).sum()
    assert toolbox.key(partition) == toolbox.key(renumbered)
    assert toolbox.evaluate(partition) == toolbox.evaluate(renumbered)
    assert toolbox.key(partition) != toolbox.key(*toolbox.mutate(toolbox.clone(partition)))


def naive_votes(toolbox, partition, fitted_on, asked):
    Z, block = StandardScaler().fit_transform(X), np.full(len(y), -1)
    block[toolbox.negative_rows] = partition
    members = [fitted_on & ((block == number) | (y == 1)) for number in set(partition)]
    return np.array([KNeighborsClassifier(3).fit(Z[m], y[m]).predict(Z[asked]) for m in members])


def test_objectives_are_the_auc_and_pfc_of_blocks_fitted_without_the_held_out_rows():
    fewest = Objective("fewest", lambda failures, y: -failures.sum(axis=1), "failures")
    toolbox = block_partitions(X, y, ddae=NO_LMNN, objectives=["roc_auc", "pfc", fewest])
    partition, held = toolbox.individual(), np.isin(np.arange(len(y)), toolbox.validation_rows)
    votes = naive_votes(toolbox, partition, ~held, held)
    wrong = votes != y[held]
    expected = roc_auc_score(y[held], votes.sum(axis=0)), pfc(wrong, y[held]).mean()
    assert toolbox.evaluate(partition) == pytest.approx((*expected, -wrong.sum() / 5))


def test_combine_refits_on_all_rows_and_counts_a_shared_block_each_time(fits):
    toolbox = block_partitions(X, y, ddae=NO_LMNN)
    parent = toolbox.individual()
    pool = [parent, *toolbox.mutate(toolbox.clone(parent))]
    everything = np.ones(len(y), dtype=bool)
    held = np.isin(np.arange(len(y)), toolbox.validation_rows)
    positive_votes = np.mean(
        [naive_votes(toolbox, p, everything, everything) for p in pool], axis=(0, 1)
    )
    inner = np.mean([naive_votes(toolbox, p, ~held, held) for p in pool], axis=(0, 1))
    negative, positive = midpoint_weights(inner, y[held] == 1)
    expected = (
        positive * positive_votes / (positive * positive_votes + negative * (1 - positive_votes))
    )
    np.testing.assert_allclose(toolbox.combine(pool).predict_proba(X)[:, 1], expected)
    assert len(fits) == 2 * (5 + 2)


def test_untuned_it_is_plain_ddae_on_that_partition():
    plain = DDAEClassifier(random_state=3).fit(X, y)
    partition = np.random.RandomState(3).permutation((y == 0).sum()) % plain.n_blocks_
    model = block_partitions(X, y, tune_weights=False).combine([partition.tolist()])
    assert plain.weights_ != (1, 1)
    np.testing.assert_array_equal(model.predict_proba(X), plain.predict_proba(X))


def test_midpoint_weights_on_worked_cases():
    is_positive = np.array([True, True, False, False])
    # The midpoint 0.3 from two rows and 0.5 from the prior's two give a cut-off of 0.4.
    assert midpoint_weights(np.array([0.4, 0.6, 0, 0.2]), is_positive) == pytest.approx((1, 1.5))
    assert midpoint_weights(np.ones(4), is_positive) == pytest.approx((3, 1))
    assert midpoint_weights(np.zeros(4), is_positive) == pytest.approx((1, 3))


def test_a_mutation_refits_only_the_two_blocks_it_touched(fits):
    toolbox = block_partitions(X, y, ddae=DDAEClassifier(n_blocks=6))
    partition = toolbox.individual()
    toolbox.evaluate(partition)
    toolbox.evaluate(*toolbox.mutate(partition))
    assert len(fits) == 6 + 2


def test_the_cache_is_bounded_and_changes_nothing(fits):
    pool = block_partitions(X, y).population(n=4) * 2
    results, counts = [], []
    for cache_size in 64, 0.003, 0:
        results.append(list(map(block_partitions(X, y, cache_size=cache_size).evaluate, pool)))
        counts.append(len(fits))
        fits.clear()
    assert results[0] == results[1] == results[2]
    assert 2 * counts[0] == counts[1] == counts[2]


def test_a_pickle_leaves_the_cache_behind():
    toolbox = block_partitions(X, y, ddae=DDAEClassifier(shared_metric=True))
    size, partition = len(pickle.dumps(toolbox.evaluate)), toolbox.individual()
    values = toolbox.evaluate(partition)
    assert len(pickle.dumps(toolbox.evaluate)) == size
    assert pickle.loads(pickle.dumps(toolbox.evaluate))(partition) == values


def test_no_group_is_on_both_sides():
    groups = np.arange(len(y)) // 6
    held = block_partitions(X, y, groups=groups).validation_rows
    assert not set(groups[held]) & set(np.delete(groups, held))
    assert set(y[held]) == {0, 1}


def test_a_foreign_operator_may_leave_a_block_with_only_held_out_rows():
    toolbox = block_partitions(X, y)
    partition = toolbox.individual()
    apart = np.where(np.isin(toolbox.negative_rows, toolbox.validation_rows), 99, partition)
    assert toolbox.evaluate(apart.tolist()) == toolbox.evaluate(partition)
    assert (
        toolbox.combine([apart.tolist()]).model.weights
        == toolbox.combine([partition]).model.weights
    )


def test_the_fitted_genes_are_those_that_a_fitness_depends_on():
    doubled = np.vstack([X, X[:30]]), np.append(y, y[:30])
    toolbox = block_partitions(*doubled, ddae=NO_LMNN)
    partition = np.array(toolbox.individual())
    assert len(partition) == (y == 0).sum() and set(partition) == set(range(toolbox.n_blocks))
    mattering = []
    for gene in range(len(partition)):
        alone = np.where(np.arange(len(partition)) == gene, toolbox.n_blocks, partition)
        if toolbox.evaluate(alone) != pytest.approx(toolbox.evaluate(partition), abs=1e-12):
            mattering.append(gene)
    assert mattering == toolbox.fitted_genes


@pytest.mark.parametrize("genome", [[], [0, 1], [0.5] * (y == 0).sum(), [-1] * (y == 0).sum()])
def test_a_malformed_genome_is_refused(genome):
    with pytest.raises(ValueError, match="a block for each negative row"):
        block_partitions(X, y).evaluate(genome)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ddae", KNeighborsClassifier()),
        ("ddae", DDAEClassifier(vote=False)),
        ("validation_share", 0),
        ("validation_share", 1),
        ("cache_size", -1),
    ],
)
def test_bad_options_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        block_partitions(X, y, **{name: value})
