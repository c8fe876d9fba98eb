"""A random generator of the user's own never alters a result in silence."""

import random
from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from deap_imbalance import ToolboxClassifier, data, evolve, study, toolboxes
from deap_imbalance.runs import Checkpoint

X, y = data.load("spect")
RNG = np.random.default_rng(0)
DRAW = random.Random(0).random


def by_argument(sample, source):
    source.random()
    return (sample,)


def closing_over(noise):
    return lambda sample: by_argument(sample, noise)


def luck(y_true, y_pred):
    return DRAW()


def mutating_by(mutate):
    def method(X, y):
        toolbox = toolboxes.balanced_samples(X, y)
        toolbox.register("mutate", mutate)
        return toolbox

    return method


def drawing(source, sample):
    return by_argument(sample, source)


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("bind", [partial, lambda f, source: lambda sample: f(source, sample)])
def test_a_resumed_run_draws_what_an_unbroken_one_does(kind, bind, tmp_path):
    def next_draw_after(generations, **options):
        toolbox = mutating_by(bind(drawing, source := kind(0)))(X, y)
        run = evolve(toolbox, 4, generations, mutpb=1, random_state=0, **options)
        return source.random(), list(map(list, run.population))

    next_draw_after(1, checkpoint=Checkpoint(tmp_path))
    assert next_draw_after(3, checkpoint=Checkpoint(tmp_path)) == next_draw_after(3)


def test_a_study_refuses_a_generator_that_its_cells_would_share():
    method = mutating_by(lambda sample: by_argument(sample, RNG))
    with pytest.raises(ValueError, match="'mine' reaches the random generator in RNG"):
        study.run({"mine": ToolboxClassifier(method)}, ["spect"])
    with pytest.raises(ValueError, match="'mine' reaches the random generator in RNG"):
        study.run_variants({"mine": method}, ["spect"], seeds=1, max_evaluations=8)
    with pytest.raises(ValueError, match="a metric reaches the random generator in DRAW"):
        study.run(["knn"], ["spect"], metrics=[luck])


def test_a_study_takes_a_generator_that_each_cell_makes_or_copies():
    def method(X, y, random_state):
        return mutating_by(closing_over(np.random.default_rng(random_state)))(X, y)

    methods = {
        "made": ToolboxClassifier(method, population_size=4, generations=1),
        "copied": ExtraTreesClassifier(2, random_state=np.random.RandomState(0)),
    }
    splits = {"spect": study.Dataset(X, y, folds=[(np.arange(0, 267, 2), np.arange(1, 267, 2))])}
    assert study.run(methods, splits).failures.empty
