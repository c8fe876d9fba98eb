import random

import numpy as np
import pytest
from deap import tools

from deap_imbalance import Individual
from deap_imbalance.tools import selNSGA2, selRankTournament
from deap_imbalance.tools._selection import pareto_ranks


def pool_of(values):
    pool = [Individual([number], n_objectives=len(row)) for number, row in enumerate(values)]
    for individual, row in zip(pool, values, strict=True):
        individual.fitness.values = tuple(row)
    return pool


@pytest.mark.parametrize("objectives", [1, 2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_nsga2_keeps_what_deaps_does(seed, objectives):
    values = np.random.default_rng(seed).random((50, objectives))
    ours, theirs = pool_of(values), pool_of(values)
    selNSGA2(ours, 50), tools.selNSGA2(theirs, 50)
    distances = [[each.fitness.crowding_dist for each in pool] for pool in (ours, theirs)]
    assert distances[0] == pytest.approx(distances[1])

    fronts = tools.sortNondominated(theirs, 50)
    rank = {each[0]: number for number, front in enumerate(fronts) for each in front}

    def standing(chosen):  # Among equals, either choice is right.
        return sorted((rank[each[0]], round(each.fitness.crowding_dist, 9)) for each in chosen)

    assert standing(selNSGA2(ours, 23)) == standing(tools.selNSGA2(theirs, 23))


def test_nsga2_with_all_values_equal():
    assert len(selNSGA2(pool_of([(1, 1)] * 5), 3)) == 3


def test_tournaments_go_by_rank_and_not_by_the_first_objective():
    random.seed(0)
    winners = selRankTournament(pool_of([(1, 0), (0, 1), (0.5, -1)]), 9000)
    shares = np.bincount([each[0] for each in winners]) / 9000
    assert shares == pytest.approx([13 / 27, 13 / 27, 1 / 27], abs=0.02)


@pytest.mark.parametrize("select", [selNSGA2, selRankTournament])
def test_a_nan_or_missing_fitness_is_refused(select):
    with pytest.raises(ValueError, match="NaN"):
        select(pool_of([(1, 1), (np.nan, 0)]), 1)
    with pytest.raises(ValueError, match="no fitness"):
        select([Individual()], 1)


def naive_ranks(values):
    ranks, left = {}, set(range(len(values)))
    for number in range(len(values)):
        front = {
            i
            for i in left
            if not any(
                (values[j] >= values[i]).all() and (values[j] > values[i]).any() for j in left
            )
        }
        ranks |= dict.fromkeys(front, number)
        left -= front
    return [ranks[i] for i in range(len(values))]


@pytest.mark.parametrize("objectives", [1, 2, 3, 4, 5, 40, 255])
@pytest.mark.parametrize("levels", [[0, 1, 2], [-np.inf, 0, 1], [-np.inf, 0, 1e308, np.inf]])
def test_infinities_and_duplicates_are_ranked_as_by_a_naive_loop(objectives, levels):
    rng = np.random.default_rng(objectives)
    for size in 1, 2, 5, 24:
        values = rng.choice(np.array(levels, float), (size, 5))[:, np.arange(objectives) % 5]
        values = values[rng.integers(size, size=size)]
        assert pareto_ranks(values).tolist() == naive_ranks(values)


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_an_infinity_is_crowded_as_deap_crowds_a_huge_number(objectives):
    values = np.random.default_rng(0).random((30, objectives))
    values[0, 0], values[1, 0], values[2, -1] = np.inf, -np.inf, -np.inf
    ours, theirs = pool_of(values), pool_of(values.clip(-1e30, 1e30))
    selNSGA2(ours, 30), tools.selNSGA2(theirs, 30)
    distances = [[each.fitness.crowding_dist for each in pool] for pool in (ours, theirs)]
    assert distances[0] == pytest.approx(distances[1])
