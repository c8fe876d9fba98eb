import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, tools
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from deap_imbalance import evolve
from deap_imbalance.methods.search._operators import cxParameters, initLatinHypercube, mutParameters
from deap_imbalance.methods.search._toolbox import hyperparameters
from deap_imbalance.metrics import pfc
from deap_imbalance.spaces import AnySampler, Option, Space

X, y = make_classification(90, 5, weights=[0.8], flip_y=0.1, random_state=0)
SPACE = Space(
    {"s": [Option("a", k=range(99)), Option("b", m=range(99)), "c"], "x": range(99), "z": [1]}
)


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)
    np.random.seed(0)


def toolbox_for(space, sampler=None, **options):
    steps = [("scale", StandardScaler()), ("smote", sampler or SMOTE()), ("nb", GaussianNB())]
    return hyperparameters(X, y, estimator=Pipeline(steps), space=space, cv=3, **options)


def test_variation_keeps_positions_and_mutation_leaves_inactive_genes():
    first, second = initLatinHypercube(list, SPACE, 2)
    for _ in range(300):
        cxParameters(first, second, SPACE)
        before = list(first)
        mutParameters(first, SPACE)
        changed = {gene for gene, position in enumerate(first) if position != before[gene]}
        assert changed <= set(SPACE.active(before))
        assert all(type(position) is float and 0 <= position <= 1 for position in first + second)
        first, second = second, first


def test_a_child_takes_an_option_with_its_parameters():
    seen = set()
    for _ in range(30):
        for child in cxParameters([0.1, 0.1, 0.2, 0.5, 0.5], [0.5, 0.8, 0.9, 0.5, 0.5], SPACE):
            seen.add(tuple(SPACE.params(child).items())[:2])
    assert seen == {(("s", "a"), ("s__k", 9)), (("s", "b"), ("s__m", 89))}


def test_a_first_population_holds_each_option_equally():
    options = [SPACE.params(genome)["s"] for genome in initLatinHypercube(list, SPACE, 12)]
    assert sorted(options) == list("aaaabbbbcccc")


def test_pfc_is_that_of_out_of_fold_predictions():
    toolbox = toolbox_for({"smote__k_neighbors": [1, 3, 5]}, SMOTE(random_state=0))
    pool = evolve(toolbox, 3, 0, random_state=0).population
    failures = []
    for genome in pool:
        model = Pipeline(
            [("scale", StandardScaler()), ("smote", SMOTE(random_state=0)), ("nb", GaussianNB())]
        )
        model.set_params(**toolbox.space.params(genome))
        failures.append(cross_val_predict(model, X, y, cv=3) != y)
    assert pfc(failures, y).min() > 0
    assert [genome.fitness.values[1] for genome in pool] == pytest.approx(pfc(failures, y))


def test_a_hall_of_fame_sees_the_first_generations_pfc():
    toolbox, hall = toolbox_for({"smote__k_neighbors": [1, 3, 5]}), tools.HallOfFame(3)
    algorithms.eaMuPlusLambda(toolbox.population(n=3), toolbox, 3, 3, 0, 1, 0, None, hall, False)
    tested = np.concatenate([y[test] for _, test in toolbox.splits])
    expected = pfc([toolbox.evaluate(member).outputs for member in hall], tested)
    assert [member.fitness.values[1] for member in hall] == pytest.approx(expected)
    assert expected.min() > 0


def test_equal_keys_give_equal_results_whatever_is_cached():
    toolbox = toolbox_for(
        {"smote": ["passthrough", Option(SMOTE(), k_neighbors=[2, 4])]}, objectives="neg_log_loss"
    )
    state = np.random.get_state()[1].copy()
    result = toolbox.evaluate([0.9, 0.9])
    assert toolbox.evaluate([0.6, 0.7]) == result != toolbox.evaluate([0.9, 0.1])
    copy = pickle.loads(pickle.dumps(toolbox.evaluate))
    assert copy([0.9, 0.9]) == result
    assert np.array_equal(np.random.get_state()[1], state)
    assert json.loads(json.dumps(result.details, allow_nan=False)) == result.details


def test_failed_candidates_lie_just_below_the_rest_and_never_vote():
    space = {"smote__k_neighbors": [2, 3, 50]}
    toolbox = toolbox_for(space, objectives=["neg_log_loss", "pfc"])
    evolution = evolve(toolbox, 3, 0, random_state=0)
    values = evolution.history[-1].values
    assert "n_neighbors" in evolution.population[-1].fitness.evaluation.details["error"]
    assert (values[-1] < values[:-1]).all()
    assert values.min() > -10
    assert len(toolbox.combine(evolution.population).members) == 2


@pytest.mark.parametrize(("numbers", "name"), [(True, "SMOTENC"), (False, "SMOTEN")])
def test_nominal_samplers_make_whole_categories(numbers, name):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"hue": rng.choice(["r", "g", "b", None], 90), "on": rng.choice(["y", "n"], 90)}
    )
    if numbers:
        table["size"] = np.where(rng.random(90) < 0.1, np.nan, X[:, 0])
    toolbox = hyperparameters(table, y, space={"sampler": AnySampler(["SMOTENC", "SMOTEN"])}, cv=2)
    genome = [1.0] * len(toolbox.space.dimensions)
    assert "error" not in toolbox.evaluate(genome).details
    (model,) = toolbox.combine([genome]).members
    assert type(model["sampler"]).__name__ == name
    filled = model["fill"].transform(table)
    assert np.array_equal(
        pd.factorize(filled["hue"])[0], pd.factorize(table["hue"], use_na_sentinel=False)[0]
    )
    resampled, _ = model["sampler"].fit_resample(filled, y)
    assert len(resampled) > 90
    assert set(resampled["hue"]) == set(filled["hue"])


def test_any_sampler_is_expanded_wherever_it_stands():
    ready = AnySampler(["SMOTE", "TomekLinks"])
    own = Option(RandomUnderSampler(), replacement=[False, True])
    for space in {"sampler": [ready, own]}, [{"sampler": (own, ready)}, {"sampler": [own]}]:
        toolbox = hyperparameters(X, y, space=space, cv=2)
        population = toolbox.population(n=30)
        tried = {type(toolbox.space.params(each)["sampler"]).__name__: each for each in population}
        assert set(tried) == {"SMOTE", "TomekLinks", "RandomUnderSampler"}
        assert "sampler__k_neighbors" in toolbox.space.params(tried["SMOTE"])
        assert not any("error" in toolbox.evaluate(each).details for each in tried.values())
    with pytest.raises(TypeError, match="needs a table"):
        Space({"sampler": [ready]})
