import copy
import pickle
import random

import cloudpickle
import pytest
from deap import algorithms, tools

from deap_imbalance import data, evolve
from deap_imbalance.metrics import pfc
from deap_imbalance.toolboxes import balanced_samples, ensemble_members

X, y = data.load("spect")
RATES = {"cxpb": 0.5, "mutpb": 0.5, "ngen": 3, "verbose": False}


def true_pfc(toolbox, pool):
    return pfc([toolbox.evaluate(member).outputs for member in pool], y).tolist()


def through_pickles(function, items):
    def sent(thing):
        return pickle.loads(cloudpickle.dumps(thing))

    return (sent(sent(function)(sent(item))) for item in items)


@pytest.mark.parametrize("Hall", [tools.ParetoFront, lambda: tools.HallOfFame(4)])
@pytest.mark.parametrize("map_", [None, through_pickles])
@pytest.mark.parametrize(
    ("loop", "sizes"),
    [
        (algorithms.eaMuPlusLambda, (6, 6)),
        (algorithms.eaMuPlusLambda, (6, 1)),
        (algorithms.eaMuCommaLambda, (6, 8)),
    ],
)
def test_a_hall_sees_pfc_among_parents_and_offspring(loop, sizes, map_, Hall):
    random.seed(0)
    toolbox, hall, expected = balanced_samples(X, y), Hall(), []
    if map_:
        toolbox.register("map", map_)
    population, update = toolbox.population(n=6), hall.update

    def checked(offspring):
        pool = offspring if offspring is population else population + offspring
        values = true_pfc(toolbox, pool)[-len(offspring) :]
        expected.extend(zip(map(list, offspring), values, strict=True))
        update(offspring)

    hall.update = checked
    loop(population, toolbox, *sizes, halloffame=hall, **RATES)
    assert hall and all((each, pytest.approx(each.fitness.values[1])) in expected for each in hall)


@pytest.mark.parametrize("make", [balanced_samples, ensemble_members])
def test_the_simple_loop_leaves_no_entry_without_pfc(make):
    random.seed(0)
    toolbox, hall = make(X, y), tools.HallOfFame(50)
    algorithms.eaSimple(toolbox.population(n=4), toolbox, halloffame=hall, **RATES)
    at = toolbox.objective_names.index("pfc")
    assert len(hall) > 4 and all(each.fitness.values[at] > 0 for each in hall)


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda pool: pickle.loads(pickle.dumps(pool))])
def test_a_new_population_is_scored_by_itself_and_changes_no_other(twin):
    toolbox = balanced_samples(X, y)
    earlier = evolve(toolbox, mu=4, ngen=0, random_state=0).population
    *population, dropped = toolbox.population(n=4)
    for member in [dropped, *population]:
        member.fitness.values = toolbox.evaluate(member)
    del dropped.fitness.values
    for pool in twin(population), population, earlier:
        assert [each.fitness.values[1] for each in pool] == pytest.approx(true_pfc(toolbox, pool))
    assert not dropped.fitness.valid
