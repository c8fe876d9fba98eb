"""The loop's budget, warm start, statistics and held-out rows."""

from functools import partial

import numpy as np
import pytest
from deap import tools
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, zero_one_loss
from sklearn.naive_bayes import GaussianNB

from deap_imbalance import MOGASampClassifier, data, evolve, toolboxes, variants
from deap_imbalance.metrics import pfc
from deap_imbalance.runs import Checkpoint, read_history
from deap_imbalance.tools import Objective, Objectives

X, y = data.load("spect")
TEST = X[1::2], y[1::2]
samples = partial(toolboxes.balanced_samples, X[::2], y[::2])
run = partial(evolve, mu=8, mutpb=0.5, random_state=0)


@pytest.mark.parametrize("budget", [3, 8, 29, 300])
def test_the_budget_alone_ends_a_run_and_is_spent_exactly(budget):
    toolbox, calls = samples(), []
    spread = toolbox.map
    toolbox.map = lambda evaluate, pending: calls.extend(pending) or spread(evaluate, pending)
    evolution = run(toolbox, max_evaluations=budget)
    assert len(calls) == evolution.history.evaluations[-1] == budget
    assert evolution.stopped == "evaluations"


def test_generations_can_end_a_run_before_its_budget():
    assert run(samples(), ngen=1, max_evaluations=500).stopped == "generations"


def test_a_run_that_finds_nothing_new_ends():
    evolution = run(samples(), lambda_=100, cxpb=0, mutpb=0, max_evaluations=500)
    assert (evolution.stopped, evolution.generation) == ("exhausted", 20)


def test_a_larger_budget_continues_as_if_the_smaller_had_never_cut_in(tmp_path):
    def go(budget, **options):
        stats, hall = tools.Statistics(lambda each: each.fitness.values), tools.HallOfFame(5)
        stats.register("max", np.max, axis=0)
        options |= {"stats": stats, "halloffame": hall, "held_out": TEST}
        evolution = run(samples(), max_evaluations=budget, **options)
        fronts = [each.held_out.tolist() for each in evolution.history]
        return evolution.history, fronts, list(hall), str(evolution.logbook)

    for budget in 3, 10, 11, 11, 30:
        assert go(budget, checkpoint=Checkpoint(tmp_path)) == go(budget)
    with pytest.raises(ValueError, match="already spent 30"):
        go(20, checkpoint=Checkpoint(tmp_path))


def test_stats_and_the_hall_see_the_run():
    stats = tools.MultiStatistics(first=tools.Statistics(lambda each: each.fitness.values[0]))
    stats.register("best", max)
    evolution = run(
        samples(), ngen=3, archive=True, stats=stats, halloffame=(hall := tools.HallOfFame(1))
    )
    bests = [each.values[:, 0].max() for each in evolution.history]
    assert evolution.logbook.chapters["first"].select("best") == bests
    assert hall[0].fitness.values[0] == max(each.fitness.values[0] for each in evolution.archive)


def test_a_warm_start_is_copied_evaluated_afresh_and_filled_up():
    earlier = run(samples(), ngen=1).population[:5]
    stale = [each.fitness.values for each in earlier]
    toolbox = samples(objectives=["recall", "specificity", zero_one_loss])
    evolution = run(toolbox, ngen=0, population=earlier)
    assert evolution.history[0].evaluations == 8
    assert all(each in evolution.population for each in earlier)
    assert all(each.fitness.values == toolbox.evaluate(each) for each in evolution.population)
    assert [each.fitness.values for each in earlier] == stale


def test_held_out_values_are_the_front_members_own_and_change_nothing():
    fit = MOGASampClassifier(GaussianNB(), population_size=8, generations=2, random_state=0).fit
    plain = fit(X[::2], y[::2]).history_
    model = fit(X[::2], y[::2], held_out=TEST)
    assert model.history_ == plain and plain[-1].held_out is None
    answers, truth = model.predict_members(TEST[0]), TEST[1].to_numpy()
    accuracies = [balanced_accuracy_score(truth, each) for each in answers]
    expected = np.column_stack([accuracies, pfc(answers != truth, truth)])
    assert model.history_[-1].held_out == pytest.approx(expected[model.front_.index])


def test_partitions_score_their_own_validation_rows_as_evaluate_does():
    toolbox = toolboxes.block_partitions(X, y, objectives=["g_mean", "roc_auc", "pfc"])
    rows, partition = toolbox.validation_rows, toolbox.individual()
    assert toolbox.held_out(X.iloc[rows], y.iloc[rows])(partition) == toolbox.evaluate(partition)


def test_held_out_rows_may_be_added_or_left_out_on_resuming_but_not_changed(tmp_path):
    go = partial(run, samples(), checkpoint=Checkpoint(tmp_path))
    go(ngen=0), go(ngen=1, held_out=TEST), go(ngen=2)
    assert np.isnan(read_history(tmp_path).hypervolume(held_out=True)).tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="different held-out rows"):
        go(ngen=3, held_out=(X, y))


@pytest.mark.parametrize(
    ("rows", "message"),
    [(X, "pair"), ((X, y[:5]), "inconsistent"), ((X[:1], ["odd"]), "'odd' is not among")],
)
def test_bad_held_out_rows_are_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        run(samples(), held_out=rows)


def test_losses_are_minimised():
    size = Objective("size", len, uses="genome", maximize=False)
    objectives = Objectives(["recall", zero_one_loss, brier_score_loss, size], [0, 1])
    assert objectives.weights == (1, -1, -1, -1)
    (values,) = objectives.evaluate([[1, 1]], [[[0.5, 0.5], [0, 1]]], genomes=["abc"])
    assert values == (1, 0.5, 0.125, 3)


def test_an_estimator_takes_a_budget_and_a_variant():
    def fit(**options):
        model = MOGASampClassifier(population_size=4, target=None, random_state=0, **options)
        return model.fit(X, y).history_

    named = fit(variant="random_search", max_evaluations=100)
    assert len(named) == 25 and named == fit(variant=variants.random_search, max_evaluations=100)
    assert len(fit(generations=2, max_evaluations=100)) == 3
    with pytest.raises(ValueError, match="variant"):
        fit(variant="nsga")
