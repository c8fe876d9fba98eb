import array
import copy
import itertools
import operator
import random
from functools import partial

import moocore
import numpy as np
import pytest
from deap import algorithms, base, benchmarks, creator, gp, tools

from deap_imbalance import Individual, data, evolve, toolboxes, variants
from deap_imbalance.metrics import pfc
from deap_imbalance.runs import Checkpoint
from deap_imbalance.tools import Generation, History, Objective

X, y = data.load("spect")
creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
creator.create("CostedTree", gp.PrimitiveTree, fitness=creator.TwoCosts)
PRIMITIVES = gp.PrimitiveSet("main", 1)
PRIMITIVES.addPrimitive(operator.add, 2)
PRIMITIVES.addPrimitive(operator.mul, 2)


def points(evaluate=benchmarks.zdt1, weights=(-1, -1)):
    toolbox, bounds = base.Toolbox(), {"low": 0, "up": 1, "eta": 5}
    toolbox.register("decode", Individual, weights=weights)
    toolbox.register("individual", tools.initRepeat, toolbox.decode, random.random, 4)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, **bounds)
    toolbox.register("mutate", tools.mutPolynomialBounded, **bounds, indpb=0.3)
    toolbox.register("select", tools.selNSGA2)
    return toolbox


def trees():
    toolbox, grow = base.Toolbox(), partial(gp.genGrow, pset=PRIMITIVES, min_=1, max_=2)
    toolbox.register("population", lambda n: [creator.CostedTree(grow()) for _ in range(n)])
    toolbox.register("evaluate", lambda t: (abs(gp.compile(t, PRIMITIVES)(1.5) - 9), len(t)))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=grow, pset=PRIMITIVES)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("encode", str)
    toolbox.register("decode", creator.CostedTree.from_string, pset=PRIMITIVES)
    return toolbox


KINDS = {
    "PFC": partial(toolboxes.balanced_samples, X, y),
    "trees": trees,
    "one objective": partial(points, lambda genes: (round(sum(genes), 1),), (1,)),
    "three": partial(points, partial(benchmarks.dtlz2, obj=3), (-1, 1, -5)),
    "infinite": partial(points, lambda g: (g[0], np.inf if g[1] > 0.3 else g[2])),
    "constant": partial(points, lambda genes: (1, 1)),
}
run = partial(evolve, mu=9, mutpb=0.5, random_state=0)


@pytest.fixture(params=variants.VARIANTS)
def variant(request):
    return variants.VARIANTS[request.param]


def scored(values, weights=None):
    pool = [Individual([n], len(row), weights=weights) for n, row in enumerate(values)]
    for individual, row in zip(pool, values, strict=True):
        individual.fitness.values = tuple(row)
    return pool


def arc(size, seed=0):
    angles = np.random.default_rng(seed).uniform(0, np.pi / 2, size - 2)
    return np.array([[1, 0], [0, 1], *zip(np.cos(angles), np.sin(angles), strict=True)])


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_a_variant_resumes_exactly(variant, kind, tmp_path):
    toolbox = KINDS[kind]()
    aliases = dict(vars(toolbox))
    whole = run(variant(toolbox), max_evaluations=50)
    run(variant(toolbox), max_evaluations=22, checkpoint=Checkpoint(tmp_path))
    resumed = run(variant(KINDS[kind]()), max_evaluations=50, checkpoint=Checkpoint(tmp_path))
    assert resumed.history == whole.history and resumed.population == whole.population
    assert len(whole.population) == 9 and vars(toolbox) == aliases


@pytest.mark.parametrize(("mu", "lambda_"), [(1, 1), (2, 5), (5, 1)])
def test_tiny_populations(variant, mu, lambda_):
    evolution = run(variant(KINDS["three"]()), mu=mu, lambda_=lambda_, ngen=3)
    assert len(evolution.population) == mu and evolution.history[-1].evaluations == lambda_


def test_pfc_is_fresh_in_our_loop_and_in_deaps(variant):
    toolbox = variant(KINDS["PFC"]())
    population = run(toolbox, ngen=2).population
    for _ in range(2):
        true = pfc([toolbox.evaluate(each).outputs for each in population], y)
        assert [each.fitness.values[1] for each in population] == pytest.approx(true)
        algorithms.eaMuPlusLambda(population, toolbox, 9, 9, 0.5, 0.5, ngen=1, verbose=False)


def test_every_variant_beats_the_control_on_zdt1():
    volumes = {
        name: run(make(points()), mu=16, ngen=25).history.hypervolume([1.1, 1.1])[-1]
        for name, make in variants.VARIANTS.items()
    }
    assert volumes.pop("random_search") + 0.1 < min(volumes.values())


@pytest.mark.parametrize("name", ["nsga2", "nsga3", "spea2", "sms_emoa", "moead"])
def test_units_and_signs_do_not_matter(name):
    def survivors(values, weights):
        np.random.seed(0)
        return variants.VARIANTS[name](points()).select(scored(values, weights), 8)

    values = np.vstack([arc(20), arc(10) / 2])
    chosen = survivors(values, (1, 1))
    assert chosen == survivors(values * [-1024, 1] + [0, 2], (-1, 1))
    assert [0] in chosen and [1] in chosen and max(chosen) < [20]


def test_the_control_learns_nothing():
    def drawn(weights):
        toolbox = points(weights=weights)
        toolbox.register("screen", lambda breed, evaluated: evaluated)
        return run(variants.random_search(toolbox), ngen=3, archive=True).archive

    assert drawn((1, 1)) == drawn((-1, -1))
    assert len({gene for each in drawn((1, 1)) for gene in each}) == 4 * 9 * 4


def test_spea2_thins_a_front_as_deap_does():
    pool = scored(arc(30))
    assert variants.spea2(points()).select(pool, 9) == sorted(tools.selSPEA2(pool, 9))


def test_sms_emoa_drops_what_costs_the_least_volume():
    values = arc(12)
    rest = max(
        itertools.combinations(range(12), 11),
        key=lambda rows: moocore.hypervolume(-values[list(rows)], ref=[1, 1]),
    )
    assert variants.sms_emoa(points()).select(scored(values), 11) == [[row] for row in rest]


def test_directions_get_the_points_on_them_and_neighbours_mate():
    pool = scored([(cost, 8 - cost) for cost in [3, 8, 0, 5, 4, 1, 2, 7, 6]], (-1, -1))
    toolbox = variants.moead(points(), neighborhood=0.4, local_rate=1)
    survivors = toolbox.select(pool, 5)
    assert [each.fitness.values[0] for each in survivors] == [0, 2, 4, 6, 8]
    assert sorted(variants.nsga3(points()).select(pool, 5)) == sorted(survivors)
    mates = np.reshape(
        [each.fitness.values[0] for each in toolbox.select_parents(survivors, 40)], (-1, 2)
    )
    assert abs(np.diff(mates)).max() == 2


@pytest.mark.parametrize("migration_rate", [0, 1])
def test_only_migration_carries_genes_between_islands(migration_rate):
    toolbox, homes = points(), {}
    toolbox.register("mate", tools.cxOnePoint)

    def note(evolution):
        for place, individual in enumerate(evolution.population):
            for gene in individual:
                homes.setdefault(gene, set()).add(place // 3)

    run(variants.islands(toolbox, 3, migration_rate=migration_rate), mutpb=0, callback=note)
    assert any(len(islands) > 1 for islands in homes.values()) == migration_rate


def test_a_checkpoint_refuses_another_variant_or_setting(tmp_path):
    makers = [*variants.VARIANTS.values(), partial(variants.moead, local_rate=0.7)]
    makers += [
        partial(variants.islands, n_islands=2),
        lambda t: variants.islands(variants.spea2(t)),
    ]
    for number, pair in enumerate(itertools.combinations(makers, 2)):
        go = partial(run, ngen=0, checkpoint=Checkpoint(tmp_path / str(number)))
        go(pair[0](points()))
        with pytest.raises(ValueError, match="different"):
            go(pair[1](points()))


@pytest.mark.parametrize(
    ("kind", "genes"), [(list, [1.0]), (list, [[1.0]]), (array.array, [1.0]), (np.ndarray, [1.0])]
)
@pytest.mark.filterwarnings("ignore:A class named")
def test_clones_share_nothing(kind, genes):
    creator.create("Cloned", kind, typecode="d", fitness=creator.TwoCosts, strategy=list)
    original = creator.Cloned(copy.deepcopy(genes))
    original.fitness.values = 1, 2
    twin = variants.nsga2(points()).clone(original)
    assert (type(twin), list(twin), twin.fitness.values) == (type(original), genes, (1, 2))
    (twin[0] if genes == [[1]] else twin)[0] = 5
    twin.strategy.append(1)
    del twin.fitness.values
    assert (list(original), original.strategy, original.fitness.valid) == (genes, [], True)


@pytest.mark.parametrize("make", ["balanced_samples", "block_partitions", "ensemble_members"])
def test_toolboxes_minimise_an_objective_of_the_genome(make):
    measure = Objective("text", lambda genes: len(str(genes)) + genes[4], "genome", maximize=False)
    toolbox = getattr(toolboxes, make)(X, y, objectives=[measure])
    evolution = run(toolbox, mu=3, ngen=1, archive=True, held_out=(X[:9], y[:9]))
    best = min(map(measure.function, evolution.archive))
    assert evolution.history[-1].front[0] == evolution.history[-1].held_out[0] == best


def test_indicators_of_worked_cases():
    values = np.array([[0.5, 1], [1, 3], [0.2, 3]])
    first = Generation(0, values, np.array([0, 0, 1]), 3, held_out=np.array([[0.5, 1], [0.25, 3]]))
    history = History([first], ["recall", "size"], weights=[2, -3])
    assert history.hypervolume() == pytest.approx([0.5 * 2.2 + 0.5 * 0.2])
    assert history.hypervolume([0, 4], held_out=True) == [1.5]
    assert history.hypervolume([0.75, 2]) == [0]
    assert history.igd_plus([[1, 1], [0, 9]]) == [0.25]
    alone = History([Generation(0, values[:, 1:], np.array([0, 1, 1]), 3)], ["size"], [-1])
    assert (alone.hypervolume([5]), alone.igd_plus([[0]])) == ([4], [1])
    with pytest.raises(ValueError, match="no held-out"):
        alone.hypervolume(held_out=True)
    with pytest.raises(ValueError, match="recall, size"):
        history.hypervolume([0])
