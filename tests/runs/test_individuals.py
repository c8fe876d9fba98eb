"""DEAP's own genomes, and attributes on individuals, resume exactly."""

import json
import operator
import random
from array import array
from functools import partial

import numpy as np
import pytest
from deap import base, benchmarks, creator, gp, tools
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_imbalance import Individual, data, evolve, toolboxes
from deap_imbalance.runs import Checkpoint
from deap_imbalance.runs._plain import from_plain, to_plain

Least = creator.meta_create("Least", base.Fitness, {"weights": (-1.0, -1.0)})
Steps = creator.meta_create("Steps", creator.class_replacers[array], {"typecode": "d"})


def kind(parent, **attributes):
    parent = creator.class_replacers.get(parent, parent)
    return creator.meta_create("Genome", parent, {"fitness": Least, **attributes})


def toolbox_of(individual, mate, mutate, evaluate):
    toolbox = base.Toolbox()
    toolbox.register("population", tools.initRepeat, list, individual)
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selNSGA2)
    return toolbox


def numbers(container, number=float):
    blend = partial(tools.cxBlend, alpha=0.1)
    mutate = partial(tools.mutGaussian, mu=0, sigma=0.1, indpb=0.5)
    draw = partial(tools.initRepeat, container, lambda: number(random.random()), 3)
    return toolbox_of(draw, blend, mutate, benchmarks.kursawe)


def strategies():
    Genome = kind(list, strategy=None)

    def draw():
        individual = Genome(random.random() for _ in range(3))
        individual.strategy = Steps(random.random() for _ in range(3))
        return individual

    mutate = partial(tools.mutESLogNormal, c=1.0, indpb=0.9)
    return toolbox_of(draw, partial(tools.cxESBlend, alpha=0.1), mutate, benchmarks.kursawe)


def trees(is_typed):
    if is_typed:
        pset = gp.PrimitiveSetTyped("typed", [float], float)
        pset.addPrimitive(operator.add, [float, float], float)
        pset.addPrimitive(operator.eq, [float, float], bool)
        pset.addPrimitive(operator.eq, [bool, bool], bool)
        pset.addPrimitive(operator.mul, [bool, float], float)
        pset.addTerminal(True, bool)
        pset.addTerminal(1.0, float)
        pset.addEphemeralConstant("real", random.random, float)
    else:
        pset = gp.PrimitiveSet("loose", 1)
        pset.addPrimitive(operator.add, 2)
        pset.addPrimitive(operator.mul, 2)
        pset.addEphemeralConstant("whole", partial(random.randint, -2, 2))
    pset.renameArguments(ARG0="x")
    nodes = partial(gp.genHalfAndHalf, pset=pset, min_=0, max_=2)

    def mutate(tree):  # The second needs each constant to be of its ephemeral class.
        return gp.mutEphemeral(*gp.mutUniform(tree, nodes, pset), "all")

    def evaluate(tree):
        return abs(gp.compile(tree, pset)(1.5) - 7), len(tree)

    draw = partial(tools.initIterate, kind(gp.PrimitiveTree), nodes)
    toolbox = toolbox_of(draw, gp.cxOnePoint, mutate, evaluate)
    toolbox.pset = pset
    return toolbox


def adaptive():
    toolbox = toolboxes.balanced_samples(*data.load("spect"))
    plain = toolbox.mutate

    def mutate(sample):
        sample.rate = getattr(sample, "rate", 0.5) * random.uniform(0.2, 2)
        return plain(sample) if random.random() < sample.rate else (sample,)

    toolbox.register("mutate", mutate)
    return toolbox


KINDS = {
    "list": lambda: numbers(kind(list)),
    "our list": lambda: numbers(partial(Individual, weights=(-1, -2))),
    "array": lambda: numbers(kind(array, typecode="f")),
    "ndarray": lambda: numbers(kind(np.ndarray), np.float32),
    "strategy": strategies,
    "rate": adaptive,
    "tree": partial(trees, False),
    "typed tree": partial(trees, True),
}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", KINDS)
def test_a_resumed_run_equals_an_unbroken_one(name, seed, tmp_path):
    run = partial(evolve, mu=6, mutpb=0.8, random_state=seed)
    run(KINDS[name](), ngen=2, checkpoint=Checkpoint(tmp_path))
    resumed = run(KINDS[name](), ngen=5, checkpoint=Checkpoint(tmp_path))
    whole = run(KINDS[name](), ngen=5)
    assert resumed.history == whole.history
    assert list(map(str, resumed.population)) == list(map(str, whole.population))


def test_a_warm_start_keeps_attributes_and_constants_from_text(tmp_path):
    [sample] = evolve(adaptive(), 1, 0).population
    sample.rate = 0.125
    assert evolve(adaptive(), 1, 0, population=[sample]).population[0].rate == 0.125

    toolbox = trees(False)
    tree = type(toolbox.population(n=1)[0]).from_string("add(x, 5.5)", toolbox.pset)
    for _ in range(2):
        run = evolve(
            toolbox, 1, 0, population=[tree], random_state=0, checkpoint=Checkpoint(tmp_path)
        )
    assert str(run.population[0]) == "add(x, 5.5)"


def test_what_cannot_be_stored_is_refused_by_name(tmp_path):
    toolbox = trees(False)
    del toolbox.pset
    with pytest.raises(ValueError, match=r"set toolbox\.pset"):
        evolve(toolbox, 2, 0, checkpoint=Checkpoint(tmp_path))
    with pytest.raises(ValueError, match="attribute 'draws', since a Random is not plain data"):
        evolve(numbers(kind(list, draws=random.Random)), 2, 9, checkpoint=Checkpoint(tmp_path))


def test_an_attribute_that_the_users_decode_restores_is_left_to_it(tmp_path):
    Genome = kind(list, draws=random.Random)
    toolbox = numbers(Genome)
    toolbox.register("encode", tuple)
    toolbox.register("decode", Genome)
    for ngen in 1, 2:
        run = evolve(toolbox, 2, ngen, random_state=0, checkpoint=Checkpoint(tmp_path))
    assert run.generation == 2


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9)
ATOMS |= st.sampled_from([np.float32(0.1), np.uint8(3), np.True_, "__array__"])
ARRAYS = st.sampled_from(
    [np.eye(2, dtype="f4"), array("b", [1]), Steps([0.5]), {3}, frozenset("a")]
)
VALUES = st.recursive(
    ATOMS | ARRAYS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner),
    max_leaves=6,
)


@given(VALUES.filter(lambda value: "nan" not in repr(value)))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_a_value_comes_back_from_json_with_its_types(value):
    twin = from_plain(json.loads(json.dumps(to_plain(value))))
    assert repr(twin) == repr(value) and type(twin) is type(value)
