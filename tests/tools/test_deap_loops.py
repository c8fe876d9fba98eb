"""Our toolboxes in a script as DEAP's tutorial writes it."""

import copy
import gc
import pickle
import random
import weakref
from collections import Counter
from functools import cache, partial

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import deap_imbalance
from deap_imbalance import DDAEClassifier, evolve, toolboxes, variants
from deap_imbalance.runs import Checkpoint
from deap_imbalance.tools import Objectives, Recorder, guard_selection, initBalancedSample, rescored

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

X, y = make_classification(160, 5, weights=[0.8], class_sep=0.6, random_state=0)
Z = StandardScaler().fit_transform(X)
HALVES = [(np.arange(start, 160, 2), np.arange(1 - start, 160, 2)) for start in (0, 1)]
MU, RATES = 8, {"cxpb": 0.7, "mutpb": 0.2, "ngen": 3, "verbose": False}

creator.create("PlainFitness", base.Fitness, weights=(1.0, 1.0))
creator.create("Plain", list, fitness=creator.PlainFitness)
Plain, PlainFitness = creator.Plain, creator.PlainFitness  # Unpickling replaces creator's.


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0), np.random.seed(0)


def samples(**options):
    return toolboxes.balanced_samples(X, y, **options)


def partitions(**options):
    ddae = DDAEClassifier(metric_learning=False, n_blocks=3)
    return toolboxes.block_partitions(X, y, ddae=ddae, **options)


def pipeline():
    return Pipeline([("sampler", RandomUnderSampler()), ("bayes", GaussianNB())])


def search(**options):
    space = {"sampler__random_state": range(9), "sampler__sampling_strategy": [0.5, 0.7, 1.0]}
    return toolboxes.hyperparameters(X, y, estimator=pipeline(), space=space, cv=HALVES, **options)


@cache
def svm_failures(sample):
    return SVC(gamma="auto").fit(Z[list(sample)], y[list(sample)]).predict(Z) != y


@cache
def pipeline_failures(params):
    wrong = np.zeros(len(y), bool)
    for train, test in HALVES:
        model = pipeline().set_params(**dict(params)).fit(X[train], y[train])
        wrong[test] = model.predict(X[test]) != y[test]
    return wrong


@cache
def block_failures(negative_rows, held_rows):
    held = np.isin(np.arange(len(y)), held_rows)
    rows = ~held & (np.isin(np.arange(len(y)), negative_rows) | (y == 1))
    return KNeighborsClassifier(3).fit(Z[rows], y[rows]).predict(Z[held]) != y[held]


@pytest.fixture
def true_pfc(naive_pfc):
    """Each individual's PFC in a pool, from scikit-learn's own models."""

    def of_partition(toolbox, partition):
        held = tuple(sorted(toolbox.validation_rows))
        blocks = [tuple(toolbox.negative_rows[np.equal(partition, b)]) for b in set(partition)]
        return np.mean(naive_pfc([block_failures(rows, held) for rows in blocks], y[list(held)]))

    def of(toolbox, pool):
        if hasattr(toolbox, "negative_rows"):
            return pytest.approx([of_partition(toolbox, each) for each in pool])
        if hasattr(toolbox, "space"):
            params = [tuple(toolbox.space.params(each).items()) for each in pool]
            return pytest.approx(naive_pfc(list(map(pipeline_failures, params)), y))
        return pytest.approx(naive_pfc([svm_failures(tuple(sorted(each))) for each in pool], y))

    return of


def stored_pfc(pool):
    return [each.fitness.values[1] for each in pool]


def evaluated(toolbox, individuals):
    invalid = [each for each in individuals if not each.fitness.valid]
    for each, values in zip(invalid, toolbox.map(toolbox.evaluate, invalid), strict=True):
        each.fitness.values = values
    return len(invalid)


def plus(population, toolbox, **options):
    return algorithms.eaMuPlusLambda(population, toolbox, MU, MU, **RATES, **options)


def comma(population, toolbox, **options):
    return algorithms.eaMuCommaLambda(population, toolbox, MU, 3 * MU, **RATES, **options)


def by_hand(population, toolbox, stats=None):
    """NSGA-II as DEAP's example has it."""
    logbook, offspring, population = tools.Logbook(), population, []
    for _ in range(RATES["ngen"] + 1):
        count = evaluated(toolbox, offspring)
        population = toolbox.select(population + offspring, MU)
        logbook.record(nevals=count, **(stats.compile(population) if stats else {}))
        tools.emo.assignCrowdingDist(population)  # Not every selector leaves it.
        offspring = algorithms.varAnd(tools.selTournamentDCD(population, MU), toolbox, 0.9, 0.3)
    return population, logbook


class Workers:
    """A map on which, as with SCOOP's, each task is a pickle and each result another."""

    def __init__(self):
        self.tasks = 0

    def __call__(self, function, items):
        for item in items:
            self.tasks += 1
            task, argument = pickle.loads(pickle.dumps((function, item)))
            yield pickle.loads(pickle.dumps(task(argument)))


SELECTORS = {
    "ours": None,
    "NSGA-II": tools.selNSGA2,
    "SPEA2": tools.selSPEA2,
    "NSGA-III": partial(tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 8)),
}
each_kind = pytest.mark.parametrize("make", [samples, partitions, search])
each_loop = pytest.mark.parametrize("loop", [plus, comma, by_hand])


@each_kind
@each_loop
@pytest.mark.parametrize("name", SELECTORS)
def test_selectors_see_and_leave_the_true_pfc_and_no_duplicate(make, loop, name, true_pfc):
    toolbox, pools = make(container=Plain), []

    def watched(pool, k):
        pools.append((list(pool), stored_pfc(pool)))
        return SELECTORS[name](pool, k)

    if SELECTORS[name]:
        toolbox.register("select", watched)
    population, _ = loop(toolbox.population(n=MU), toolbox)
    assert len(set(map(toolbox.key, population))) == len(population) == MU
    assert all(
        type(each) is Plain and isinstance(each.fitness, PlainFitness) for each in population
    )
    assert stored_pfc(population) == true_pfc(toolbox, population)
    assert len(pools) >= 3 or name == "ours"
    for pool, seen in pools:
        assert seen == true_pfc(toolbox, pool)


@each_kind
@each_loop
def test_workers_fit_each_individual_once_and_give_the_serial_run(make, loop, monkeypatch):
    def run(map_=None):
        random.seed(1), np.random.seed(1)
        toolbox = make(container=Plain)
        if map_:
            toolbox.map = map_
            evaluator = toolbox.evaluate.func
            call = type(evaluator).__call__
            spy = lambda self, genome: fits.append(self is evaluator) or call(self, genome)  # noqa: E731
            monkeypatch.setattr(type(evaluator), "__call__", spy)
        recorder = Recorder(toolbox)
        return *loop(toolbox.population(n=MU), toolbox, stats=recorder), recorder.history

    fits, workers = [], Workers()
    serial, (population, logbook, history) = run(), run(workers)
    assert (population, history) == (serial[0], serial[2])
    assert fits == [False] * workers.tasks
    assert [each.evaluations for each in history] == logbook.select("nevals")
    assert history.evaluations[-1] == workers.tasks


@each_kind
def test_the_hall_of_fame_is_the_front_of_the_true_values(make, true_pfc):
    toolbox, hall, offered = make(container=Plain), tools.ParetoFront(), set()
    toolbox.map, population, update = Workers(), toolbox.population(n=MU), hall.update

    def checked(offspring):
        new = [each for each in offspring if all(each is not other for other in population)]
        pool = population + new
        expected = true_pfc(toolbox, pool).expected[-len(new) :]
        assert stored_pfc(new or pool) == pytest.approx(expected)
        offered.update(each.fitness.values for each in offspring)
        update(offspring)

    hall.update = checked
    plus(population, toolbox, halloffame=hall)
    beaten = {a for a in offered for b in offered if a != b and a[0] <= b[0] and a[1] <= b[1]}
    assert {each.fitness.values for each in hall} == offered - beaten


def test_twenty_generations_leave_forty_distinct_samples():
    toolbox = toolboxes.balanced_samples(*deap_imbalance.data.load("yeast-mit"), container=Plain)
    population = toolbox.population(n=40)
    algorithms.eaMuPlusLambda(population, toolbox, 40, 40, 0.8, 0.2, 20, verbose=False)
    assert len(set(map(frozenset, population))) == 40


@pytest.mark.parametrize("variant", [copy.copy, *variants.VARIANTS.values()])
def test_duplicates_survive_only_to_make_up_the_number(variant):
    toolbox = variant(samples())
    distinct = evolve(toolbox, mu=4, ngen=0, random_state=0).population
    pool = [toolbox.clone(each) for each in distinct * 3]
    assert sorted(toolbox.select(pool, 4)) == sorted(distinct)
    chosen = toolbox.select(pool, k=6)
    assert len(chosen) == 6 and all(each in chosen for each in distinct)


def test_a_rescore_that_the_user_wrapped_around_a_selector_still_runs():
    toolbox, sizes = samples(), []
    toolbox.register("select", rescored(tools.selNSGA2, lambda pool: sizes.append(len(pool))))
    plus(toolbox.population(n=MU), toolbox)
    assert sizes[1::2] == [MU] * RATES["ngen"]


def test_without_a_key_duplicates_stay():
    toolbox = samples()
    toolbox.unregister("key")
    toolbox.register("select", lambda pool, k: pool[:k])
    one, other = evolve(toolbox, mu=2, ngen=0, random_state=0).population
    assert toolbox.select([one, toolbox.clone(one), other], 2) == [one, one]


@pytest.mark.parametrize("make", [samples, search])
def test_deaps_own_fitness_without_a_container_is_right_here_and_refused_from_workers(
    make, true_pfc
):
    toolbox = make()
    population, _ = plus(list(map(Plain, toolbox.population(n=MU))), toolbox)
    assert stored_pfc(population) == true_pfc(toolbox, population)

    toolbox.map = workers = Workers()
    with pytest.raises(ValueError, match=r'creator.create\("Fitness", deap_imbalance.Fitness'):
        plus(list(map(Plain, toolbox.population(n=MU))), toolbox)
    assert workers.tasks == 1

    fitness = creator.meta_create("FixedFitness", deap_imbalance.Fitness, {"weights": (1.0, 1.0)})
    fixed = creator.meta_create("Fixed", list, {"fitness": fitness})
    population, _ = plus(list(map(fixed, toolbox.population(n=MU))), toolbox)
    assert stored_pfc(population) == true_pfc(toolbox, population)


def test_the_operator_takes_a_class_and_a_script_may_build_its_toolbox_on_every_worker(
    true_pfc, monkeypatch
):
    def in_a_new_process():
        monkeypatch.setattr(deap_imbalance.tools._objectives, "_measures_made", Counter())
        return samples()

    toolbox, *theirs = (in_a_new_process() for _ in range(3))
    draw = partial(initBalancedSample, Plain, toolbox.class_rows, toolbox.class_size)
    population = [draw() for _ in range(4)]
    for number, each in enumerate(population):
        (each.fitness.values,) = Workers()(theirs[number % 2].evaluate, [each])
    assert stored_pfc(population) == true_pfc(toolbox, population)


def test_two_toolboxes_on_one_table_keep_their_populations_apart(true_pfc):
    toolboxes = samples(), samples(), samples(objectives=["recall", "pfc", "specificity"])
    populations = [toolbox.population(n=4) for toolbox in toolboxes]
    for toolbox, population in zip(toolboxes, populations, strict=True):
        evaluated(toolbox, population)
    for population in populations:
        assert stored_pfc(population) == true_pfc(toolboxes[0], population)


@pytest.mark.parametrize("select", [None, partial(tools.selTournament, tournsize=2)])
def test_picking_a_few_changes_no_fitness(select, true_pfc):
    toolbox = samples()
    if select:
        toolbox.register("select", select)
        guard_selection(toolbox)
    evaluated(toolbox, population := toolbox.population(n=MU))
    for k in 1, 2, 3:
        toolbox.select(population, k)
        assert stored_pfc(population) == true_pfc(toolbox, population)


def test_a_child_is_scored_among_its_parents_even_if_its_fitness_was_not_deleted(true_pfc):
    toolbox = samples()
    parents = pickle.loads(pickle.dumps(evolve(toolbox, mu=4, ngen=0).population))
    toolbox.rescore(parents)
    child = toolbox.clone(parents[0])
    child[:] = toolbox.individual()
    child.fitness.values = toolbox.evaluate(child)
    assert stored_pfc([child]) == pytest.approx(true_pfc(toolbox, [*parents, child]).expected[4:])
    for parent in parents:
        parent.fitness.values = toolbox.evaluate(parent)
    assert stored_pfc(parents) == true_pfc(toolbox, parents)


@pytest.mark.parametrize(
    "change",
    [lambda auc, pfc: (auc, pfc), lambda auc, pfc: (auc, pfc - 0.1), lambda a, p: (a + 2 * p, 1)],
)
def test_an_evaluation_that_is_taken_apart_is_refused(change):
    toolbox = samples()
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda sample: change(*evaluate(sample)))
    for run in partial(plus, toolbox.population(n=MU)), evolve:
        with pytest.raises(ValueError, match="Assign what `evaluate` returns as it is"):
            run(toolbox)


def test_an_evaluate_of_the_users_own_keeps_its_values():
    toolbox = samples()
    toolbox.register("evaluate", lambda sample: (sum(sample), max(sample)))
    for population in plus(toolbox.population(n=MU), toolbox)[0], evolve(toolbox, 4, 2).population:
        assert all(each.fitness.values == (sum(each), max(each)) for each in population)
    toolbox.register("evaluate", lambda sample: (sum(sample), 0.0))
    with pytest.raises(ValueError, match="'pfc' is 0 for every member"):
        evolve(toolbox, 4, 2)
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda sample: False, (0.0, 0.0)))
    assert not evolve(toolbox, 4, 2).history[-1].values.any()


def own_toolbox():
    ours, toolbox = samples(container=Plain), base.Toolbox()
    for alias in "population", "mate", "mutate", "evaluate", "key":
        toolbox.register(alias, getattr(ours, alias))
    toolbox.register("select", tools.selNSGA2)
    return toolbox


def test_a_toolbox_of_the_users_own_is_told_to_guard_its_selector(true_pfc):
    toolbox = own_toolbox()
    with pytest.warns(RuntimeWarning, match="guard_selection"):
        plus(toolbox.population(n=MU), toolbox)
    guard_selection(toolbox)
    for population in plus(toolbox.population(n=MU), toolbox)[0], evolve(toolbox, 4, 2).population:
        assert stored_pfc(population) == true_pfc(toolbox, population)


def test_a_fitness_that_is_read_changes_no_other():
    def read(order):
        random.seed(2), np.random.seed(2)
        toolbox = samples()
        parents = evolve(toolbox, mu=4, ngen=0, random_state=0).population
        before, children = stored_pfc(parents), algorithms.varAnd(parents, toolbox, 1, 1)
        evaluated(toolbox, children)
        states = [dict(vars(each.fitness)) for each in children]
        first = children[order[0]].fitness.values
        assert all(vars(children[n].fitness) == states[n] for n in order[1:])
        assert stored_pfc(parents) == before and first[1] > 0
        return stored_pfc(children)

    assert read([0, 1, 2, 3]) == read([3, 2, 1, 0])


def test_a_lone_individual_says_why_it_has_no_pfc():
    toolbox = samples()
    evaluated(toolbox, [lone := toolbox.individual()])
    with pytest.warns(RuntimeWarning, match="a lone individual"):
        assert lone.fitness.values[1] == 0


def test_a_candidate_that_raised_has_children_like_any_other(true_pfc):
    space = {"sampler__random_state": range(9), "sampler__sampling_strategy": [0.01, 1.0]}
    toolbox = toolboxes.hyperparameters(X, y, estimator=pipeline(), space=space, cv=HALVES)
    *working, failing = parents = [toolbox.decode(g) for g in ([0, 1], [0.5, 1], [1, 0])]
    evaluated(toolbox, parents)
    assert stored_pfc(working) == true_pfc(toolbox, working)
    child = toolbox.clone(failing)
    child[1] = 1
    del child.fitness.values
    evaluated(toolbox, [child])
    assert stored_pfc([child]) == pytest.approx(true_pfc(toolbox, [*working, child]).expected[2:])


def test_a_guard_changes_no_checkpoint_and_holds_no_table(tmp_path):
    toolbox = samples()
    toolbox.register("select", tools.selSPEA2)
    for ngen in 1, 2:
        run = evolve(toolbox, 4, ngen, random_state=0, checkpoint=Checkpoint(tmp_path))
    assert run.generation == 2
    gc.disable()
    try:
        table = weakref.ref((toolbox := samples()).evaluate.func.trainer)
        del toolbox
        assert table() is None
    finally:
        gc.enable()


def test_a_toolbox_around_objectives_gets_the_same(naive_pfc):
    scoring, toolbox = Objectives(["accuracy", "pfc"], y[:20]), base.Toolbox()
    toolbox.register("evaluate", lambda bits: scoring.evaluate([bits], genomes=[bits])[0])
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selNSGA2)
    toolbox.register("rescore", scoring.rescore)
    first = list(map(Plain, np.random.randint(2, size=(MU, 20)).tolist()))
    population, _ = plus(first, toolbox, stats=Recorder(toolbox))
    assert stored_pfc(population) == pytest.approx(naive_pfc(population != y[:20], y[:20]))
