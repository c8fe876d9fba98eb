"""What every toolbox promises. A new one needs a line in KINDS."""

import copy
import json
import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, tools
from sklearn.naive_bayes import GaussianNB

from deap_imbalance import data, evolve, toolboxes
from deap_imbalance.runs import Checkpoint
from deap_imbalance.spaces import AnySampler

X, y = (part[::4] for part in data.load("german"))
X = X.iloc[:, :6].assign(duration=X["duration"].where(X.index % 20 > 0))

KINDS = {
    "samples": toolboxes.balanced_samples,
    "samples, any learner": partial(toolboxes.balanced_samples, learner=GaussianNB()),
    "partitions": toolboxes.block_partitions,
    "recipes": toolboxes.ensemble_members,
    "scorecards": toolboxes.scorecards,
    "features": toolboxes.feature_subsets,
    "search": partial(
        toolboxes.hyperparameters,
        space={"sampler": AnySampler(["SMOTE", "RandomUnderSampler"])},
        cv=2,
    ),
}
run = partial(evolve, mu=4, mutpb=0.5, random_state=0)


@pytest.fixture(params=KINDS)
def make(request):
    random.seed(0), np.random.seed(0)
    return partial(KINDS[request.param], X, y, random_state=0)


def same(a, b):
    return a == b and np.array_equal(a.outputs, b.outputs)


def test_it_is_a_stock_toolbox_with_named_objectives(make):
    toolbox = make()
    assert type(toolbox) is base.Toolbox
    assert len(toolbox.evaluate(toolbox.individual())) == len(toolbox.objective_names)


def test_evaluation_is_pure_picklable_and_the_same_in_a_batch(make):
    toolbox = make()
    population = toolbox.population(n=3)
    genomes, states = copy.deepcopy(population), (random.getstate(), np.random.get_state())
    together = toolbox.map(toolbox.evaluate, population)
    assert population == genomes
    np.testing.assert_equal((random.getstate(), np.random.get_state()), states)
    assert np.isfinite(together).all()
    elsewhere = pickle.loads(pickle.dumps(toolbox.evaluate))
    assert all(map(same, [elsewhere(each) for each in population[::-1]][::-1], together))


def test_variation_works_in_place_on_clones_and_keeps_genomes_valid(make):
    toolbox = make()
    parents = toolbox.population(n=2)
    before, children = copy.deepcopy(parents), list(map(toolbox.clone, parents))
    for _ in range(20):
        children = [toolbox.mutate(child)[0] for child in toolbox.mate(*children)]
    assert parents == before
    assert set(map(toolbox.key, children)) != set(map(toolbox.key, parents))
    assert np.isfinite(toolbox.map(toolbox.evaluate, children)).all()


def test_a_genome_survives_json(make):
    toolbox = make()
    (individual,) = toolbox.mutate(toolbox.individual())
    twin = toolbox.decode(json.loads(json.dumps(toolbox.encode(individual))))
    assert twin == individual and hash(toolbox.key(twin)) == hash(toolbox.key(individual))
    assert same(toolbox.evaluate(twin), toolbox.evaluate(individual))


def test_it_runs_in_a_stock_loop(make):
    toolbox = make()
    population = toolbox.population(n=4)
    algorithms.eaMuPlusLambda(population, toolbox, 4, 4, 0.5, 0.5, ngen=2, verbose=False)
    assert len(population) == 4 and all(each.fitness.valid for each in population)


def test_the_users_class_gives_the_same_run_and_is_kept_whole(make, tmp_path):
    ours = run(make(), ngen=2)
    weights = tuple(2 * weight for weight in ours.history.weights)
    fitness = creator.meta_create("OwnFitness", base.Fitness, {"weights": weights})
    own = creator.meta_create("Own", list, {"fitness": fitness, "strategy": list})
    run(make(container=own), ngen=1, checkpoint=Checkpoint(tmp_path))
    theirs = run(toolbox := make(container=own), ngen=2, checkpoint=Checkpoint(tmp_path))
    assert theirs.history == ours.history
    assert all(
        type(each) is own and isinstance(each.fitness, fitness) for each in theirs.population
    )
    first = theirs.population[0]
    for twin in toolbox.clone(first), pickle.loads(pickle.dumps(first)):
        assert twin.fitness.values == first.fitness.values and twin.fitness.evaluation
        assert twin.strategy == [] and twin.strategy is not first.strategy


@pytest.mark.parametrize(
    ("kind", "weights", "message"),
    [
        (list, (-1.0, -1.0), "these objectives need weights="),
        (list, (1.0,), "these objectives need weights="),
        (set, (1.0, 1.0), "must make a list with a fitness"),
    ],
)
def test_a_class_that_does_not_fit_is_refused(make, kind, weights, message):
    fitness = creator.meta_create("OddFitness", base.Fitness, {"weights": weights})
    with pytest.raises((TypeError, ValueError), match=message):
        make(container=creator.meta_create("Odd", kind, {"fitness": fitness}))


def test_a_plain_population_knows_its_objectives_names(make):
    toolbox = make()
    assert toolbox.evaluate(toolbox.individual()).names == toolbox.objective_names


def test_another_selector_runs_and_the_result_classifies_raw_rows(make):
    toolbox = make()
    toolbox.register("select", tools.selSPEA2)
    model = toolbox.combine(run(toolbox, ngen=1).population)
    assert set(model.predict(X)) == {"bad", "good"}
    assert (model.predict(X) == model.classes_[(model.decision_function(X) > 0) * 1]).all()
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("archive", [False, True])
def test_a_resumed_run_equals_an_unbroken_one(make, archive, tmp_path):
    whole = run(toolbox := make(), ngen=3, archive=archive)
    run(make(), ngen=1, archive=archive, checkpoint=Checkpoint(tmp_path))
    resumed = run(again := make(), ngen=3, archive=archive, checkpoint=Checkpoint(tmp_path))
    assert resumed.history == whole.history and resumed.archive == whole.archive
    scores = again.combine(resumed.population).decision_function(X)
    assert (scores == toolbox.combine(whole.population).decision_function(X)).all()
