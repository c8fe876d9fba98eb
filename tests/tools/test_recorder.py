import random

import numpy as np
import pytest
from deap import algorithms, base, creator, tools

from deap_imbalance import data, evolve, plotting, toolboxes
from deap_imbalance.tools import Recorder, reference_point

X, y = data.load("spect")
ONE_RUN = ["front", "fronts", "front_grid", "held_out_front", "objectives", "parallel_coordinates"]
SEVERAL_RUNS = ["hypervolume", "attainment"]


def run(seed=0, **options):
    random.seed(seed), np.random.seed(seed)
    toolbox = toolboxes.balanced_samples(X[::2], y[::2])
    recorder, hall = Recorder(toolbox, **options), tools.ParetoFront()
    population, logbook = algorithms.eaMuPlusLambda(
        toolbox.population(n=8), toolbox, 8, 8, 0.5, 0.2, 3, recorder, hall, verbose=False
    )
    return population, logbook, hall, recorder.history


def test_the_history_serves_every_plot_and_indicator(tmp_path):
    population, logbook, _, history = run(held_out=(X[1::2], y[1::2]))
    assert history[-1].values.tolist() == [list(each.fitness.values) for each in population]
    assert logbook.select("front") == [len(each.front) for each in history]
    assert logbook[-1]["pfc"] == max(each.fitness.values[1] for each in population)
    assert history.hypervolume(reference_point([history]), held_out=True).all()
    assert history.igd_plus(history[-1].front)[-1] == 0
    for name in ONE_RUN + SEVERAL_RUNS:
        assert getattr(plotting, name)(history).axes[0].has_data()
    assert plotting.attainment_difference({"a": history, "b": run(1)[3]}).axes[0].has_data()
    plotting.animate(history, tmp_path / "fronts.gif")


def test_it_records_what_evolve_does():
    toolbox, rows = toolboxes.balanced_samples(X[::2], y[::2]), (X[1::2], y[1::2])
    recorder = Recorder(toolbox, held_out=rows)
    history = evolve(toolbox, 8, 3, stats=recorder, held_out=rows, random_state=0).history
    assert recorder.history == history
    assert np.array_equal(recorder.history[-1].held_out, history[-1].held_out)


def test_the_users_statistics_fill_the_logbook():
    stats = tools.Statistics(len)
    stats.register("size", max)
    logbook = run(stats=stats)[1]
    assert logbook.header == ["gen", "nevals", "size"] and len(set(logbook.select("size"))) == 1


def test_a_toolbox_with_nothing_of_ours_is_recorded():
    creator.create("FewestOnes", base.Fitness, weights=(-1.0,))
    creator.create("Ones", list, fitness=creator.FewestOnes)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.3)
    toolbox.register("select", tools.selTournament, tournsize=2)
    recorder, first = Recorder(toolbox), [creator.Ones([1] * 9) for _ in range(6)]
    last, logbook = algorithms.eaSimple(first, toolbox, 0.5, 0.5, 4, recorder, verbose=False)
    assert [each.evaluations for each in recorder.history] == logbook.select("nevals")
    assert logbook[-1]["objective_1"] == min(map(sum, last))


def test_a_population_or_a_hall_of_fame_is_drawn():
    population, _, hall, history = run()
    [ax] = plotting.front(population).axes
    assert sorted(ax.lines[1].get_xydata().tolist()) == sorted(history[-1].front.tolist())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Balanced accuracy", "Diversity (PFC)")
    assert ax.get_title(loc="left") == "8 individuals"
    assert len(plotting.front(hall).axes[0].lines[1].get_xydata()) == len(hall)
    assert len(plotting.parallel_coordinates(hall).axes[0].lines) == len(hall)


@pytest.mark.parametrize("name", ONE_RUN + SEVERAL_RUNS)
def test_a_logbook_is_pointed_to_the_recorder(name):
    population, logbook, *_ = run()
    for given in logbook, (population, logbook):
        with pytest.raises(TypeError, match=r"tools\.Recorder\(toolbox\)"):
            getattr(plotting, name)(given)


def test_other_mistakes_are_named():
    population, logbook, *_ = run()
    for mistake in lambda: plotting.fronts(population), lambda: reference_point([logbook]):
        with pytest.raises(TypeError, match=r"tools\.Recorder\(toolbox\)"):
            mistake()
    with pytest.raises(TypeError, match="takes the run's toolbox"):
        Recorder(tools.Statistics())
