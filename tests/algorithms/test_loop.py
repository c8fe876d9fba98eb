import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, tools

from deap_imbalance import data, evolve
from deap_imbalance.metrics import pfc
from deap_imbalance.runs import Checkpoint
from deap_imbalance.toolboxes import balanced_samples
from deap_imbalance.tools import RandomStates, initBalancedSample, rescored

X, y = data.load("spect")
creator.create("OneMaxFitness", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.OneMaxFitness)
creator.create("StockFitness", base.Fitness, weights=(1.0, 1.0))
creator.create("StockSample", list, fitness=creator.StockFitness)


def one_max(length=30):
    toolbox = base.Toolbox()
    toolbox.register("bit", random.randint, 0, 1)
    toolbox.register("individual", tools.initRepeat, creator.Bits, toolbox.bit, length)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def true_pfc(toolbox, population):
    return pfc([toolbox.evaluate(member).outputs for member in population], y)


def stored_pfc(population):
    return [member.fitness.values[1] for member in population]


def test_a_tutorial_toolbox_runs_and_stops_at_its_target():
    run = evolve(one_max(), ngen=200, mutpb=0.3, target=30, random_state=0)
    assert run.stopped == "target" and run.generation < 200
    assert run.front[0] == [1] * 30
    assert run.history.objectives == ("objective_1",)


def test_a_tutorial_toolbox_resumes(tmp_path):
    run = partial(evolve, mutpb=0.3, random_state=0)
    run(one_max(), ngen=3, checkpoint=Checkpoint(tmp_path))
    resumed = run(one_max(), ngen=8, checkpoint=Checkpoint(tmp_path))
    assert resumed.population == run(one_max(), ngen=8).population


def test_a_target_is_a_ceiling_for_an_objective_that_is_minimised():
    creator.create("FewestFitness", base.Fitness, weights=(-1.0,))
    creator.create("FewBits", list, fitness=creator.FewestFitness)
    toolbox = one_max()
    toolbox.register("population", lambda n: list(map(creator.FewBits, one_max().population(n))))
    run = evolve(toolbox, ngen=200, mutpb=0.3, target=3, random_state=0)
    assert run.stopped == "target" and run.history[-1].values.min() <= 3
    assert run.history[-2].values.min() > 3


SELECTORS = {
    "ours": None,
    "SPEA2": tools.selSPEA2,
    "NSGA-III": partial(tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 8)),
}


@pytest.mark.parametrize("name", SELECTORS)
def test_pfc_is_fresh_in_selection_and_in_the_history(name):
    toolbox = balanced_samples(X, y)
    choose, fresh = SELECTORS[name] or toolbox.select, []

    def select(pool, k):
        fresh.append(np.allclose(stored_pfc(pool), true_pfc(toolbox, pool)))
        return choose(pool, k)

    def check(run):
        fresh.append(np.allclose(run.history[-1].values[:, 1], true_pfc(toolbox, run.population)))

    toolbox.register("select", select)
    evolve(toolbox, mu=10, ngen=4, random_state=0, callback=check)
    assert fresh == [True] * 10


@pytest.mark.parametrize("container", [None, creator.StockSample])
@pytest.mark.parametrize("name", SELECTORS)
def test_our_toolbox_runs_in_a_stock_loop_with_fresh_pfc(name, container):
    random.seed(0)
    toolbox = balanced_samples(X, y)
    if SELECTORS[name]:
        toolbox.register("select", rescored(SELECTORS[name], toolbox.rescore))
    if container:
        toolbox.register("individual", initBalancedSample, container, toolbox.class_rows, 49)
    population = [toolbox.individual() for _ in range(12)]
    first = [list(member) for member in population]
    algorithms.eaMuPlusLambda(population, toolbox, 12, 12, 0.8, 0.2, ngen=4, verbose=False)
    assert len(population) == 12 and any(member not in first for member in population)
    assert stored_pfc(population) == pytest.approx(true_pfc(toolbox, population))


def test_creator_classes_give_the_same_run_as_ours():
    ours, theirs = balanced_samples(X, y), balanced_samples(X, y)
    theirs.register("population", lambda n: list(map(creator.StockSample, ours.population(n))))
    assert (
        evolve(ours, 10, 4, random_state=0).history == evolve(theirs, 10, 4, random_state=0).history
    )


def test_duplicates_are_dropped_before_evaluation():
    toolbox, evaluated = balanced_samples(X, y), []
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda sample: evaluated.append(sample) or evaluate(sample))
    run = evolve(toolbox, mu=8, ngen=3, cxpb=0, mutpb=0, random_state=0)
    assert len(evaluated) == len({frozenset(member) for member in run.population}) == 8
    assert [generation.evaluations for generation in run.history] == [8, 0, 0, 0]


def test_an_archive_sees_each_genome_once_and_a_small_space_is_exhausted():
    toolbox = one_max(length=3)
    toolbox.register("key", tuple)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.5)
    run = evolve(toolbox, mu=3, ngen=50, mutpb=1, archive=True, retries=30, random_state=0)
    assert run.stopped == "exhausted"
    assert len(run.archive) == len(set(map(tuple, run.archive))) == 8


def test_the_callback_sees_every_generation_and_can_stop_the_run():
    seen = []
    run = evolve(one_max(), callback=lambda run: seen.append(run.generation) or run.generation == 2)
    assert seen == [0, 1, 2] and run.stopped == "callback"


def test_a_spent_time_budget_still_gives_a_first_generation():
    run = evolve(one_max(), time_budget=1e-9)
    assert (run.generation, run.stopped) == (0, "time")


def test_random_seed_repeats_a_run_that_has_no_seed_of_its_own():
    histories = []
    for seed in 1, 1, 2:
        random.seed(seed)
        histories.append(evolve(balanced_samples(X, y), mu=6, ngen=2).history)
    assert histories[0] == histories[1] != histories[2]


def test_a_nan_never_reaches_selection():
    toolbox = one_max()
    toolbox.register("evaluate", lambda bits: (float("nan"),))
    with pytest.raises(ValueError, match="NaN"):
        evolve(toolbox)


@pytest.mark.parametrize(
    "option",
    [
        {"mu": 0},
        {"ngen": -1},
        {"cxpb": 1.5},
        {"mutpb": -0.1},
        {"random_state": -1},
        {"target": "high"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        evolve(one_max(), **option)


def test_the_history_as_a_frame_and_a_logbook():
    history = evolve(balanced_samples(X, y), mu=6, ngen=2, random_state=0).history
    best = history.to_frame().groupby("generation")["pfc"].max().tolist()
    assert history.to_logbook().chapters["pfc"].select("max") == best
    assert "balanced_accuracy" in str(history.to_logbook())


@pytest.mark.parametrize("lambda_", [1, 3, 5])
@pytest.mark.parametrize("select_parents", [tools.selRandom, random.sample])
def test_every_child_of_an_odd_number_is_mated(lambda_, select_parents):
    toolbox, mated, evaluated = one_max(), [], []
    toolbox.register("select_parents", select_parents)
    toolbox.register("mate", lambda *pair: mated.extend(pair) or pair)
    toolbox.register("map", lambda f, children: evaluated.extend(children) or map(f, children))
    evolve(toolbox, mu=5, ngen=1, lambda_=lambda_, cxpb=1, mutpb=0, random_state=0)
    assert list(map(id, evaluated[5:])) == list(map(id, mated[:-1]))
    assert len(mated) == lambda_ + 1


def test_spare_normal_draws_are_kept_for_the_run_and_for_its_caller():
    own, unbroken = RandomStates(0), RandomStates(0)
    np.random.seed(0)
    inside, outside = [], []
    for _ in range(4):
        outside.append(np.random.normal())
        with own:
            inside.append(np.random.normal())
    with unbroken:
        assert inside == np.random.normal(size=4).tolist()
    assert outside == np.random.RandomState(0).normal(size=4).tolist()
