"""One seed gives one history and one model, wherever the evaluations run."""

import json
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.tree import ExtraTreeClassifier

from deap_imbalance import MOGASampClassifier, data, estimators, evolve, toolboxes
from deap_imbalance.methods.mogasamp import _sharing
from deap_imbalance.parallel import ScoopPool, batched

pytestmark = pytest.mark.slow

SMALL = {"population_size": 8, "generations": 3, "target": None, "random_state": 0}
METHODS = {
    "svm": lambda: MOGASampClassifier(**SMALL),
    "no stored kernel": lambda: MOGASampClassifier(cache_size=0, **SMALL),
    "rows shared out": lambda: MOGASampClassifier(cache_size=0.05, **SMALL),
    "scores": lambda: MOGASampClassifier(objectives=("roc_auc", "pfc"), cache_size=0, **SMALL),
    "random learner": lambda: MOGASampClassifier(ExtraTreeClassifier(), **SMALL),
    **{
        name: partial(method.build, population_size=4, generations=1, random_state=0)
        for name, method in estimators.METHODS.items()
    },
}


def outcome(model, **options):
    X, y = data.load("ionosphere")
    model.fit(X[::2], y[::2], **options)
    return model.history_.to_frame().to_dict("list"), model.predict_proba(X[1::2]).tolist()


def loop_history(map=None):
    toolbox = toolboxes.balanced_samples(*data.load("ionosphere"))
    if map is not None:
        toolbox.register("map", map)
    return [each.values.tolist() for each in evolve(toolbox, 8, 3, random_state=0).history]


@pytest.fixture(scope="module")
def serial():
    return {name: outcome(method()) for name, method in METHODS.items()}


@pytest.mark.thorough
def test_pools_give_the_serial_result_even_when_a_worker_dies(serial, Pool, monkeypatch):
    monkeypatch.setattr(_sharing, "_ROWS_WORTH_A_TASK", 20)  # As for a long table.
    with Pool(3 if Pool is ScoopPool else 2) as pool:
        for name, method in METHODS.items():
            assert outcome(method(), map=pool) == serial[name], name
        assert all(worker.keys for worker in pool._workers.values())
        assert loop_history(pool) == loop_history()

        victim = pool(lambda _: os.getpid(), [0])[0]

        def kill(evolution):
            if evolution.generation == 1:
                os.kill(victim, signal.SIGKILL)

        with pytest.warns(RuntimeWarning, match="Going on with"):
            assert outcome(METHODS["svm"](), map=pool, callback=kill) == serial["svm"]


def test_executors_give_the_serial_result(serial):
    spawn = multiprocessing.get_context("spawn")
    for executor in ThreadPoolExecutor(3), ProcessPoolExecutor(1, spawn):
        with executor:
            assert outcome(METHODS["svm"](), map=executor.map) == serial["svm"]
            assert (
                outcome(METHODS["svm"](), map=batched(executor.map, n_batches=5)) == serial["svm"]
            )
            assert loop_history(executor.map) == loop_history()


def test_n_jobs_works_inside_a_parallel_grid_search():
    X, y = data.load("ionosphere")
    folds = [(range(0, len(y), 2), range(1, len(y), 2))]

    def scores(n_jobs):
        model = MOGASampClassifier(n_jobs=n_jobs, **SMALL)
        search = GridSearchCV(model, {"C": [10]}, cv=folds, n_jobs=n_jobs, refit=False)
        return search.set_params(error_score="raise").fit(X, y).cv_results_["mean_test_score"]

    assert scores(2) == scores(None)


@pytest.mark.thorough
def test_a_script_under_stock_scoop_gives_the_serial_result_on_several_processes(run_script):
    done = run_script(
        """
        import json, os
        from scoop import futures
        from deap_imbalance import data, evolve, toolboxes
        from deap_imbalance.parallel import scoop_map
        from deap_imbalance.methods.mogasamp._evaluation import Evaluator

        def note_process(self, individuals, batch=Evaluator.batch):
            with open("processes", "a") as file:
                print(os.getpid(), file=file)
            return batch(self, individuals)

        Evaluator.batch = note_process

        def processes():
            with open("processes", "r+") as file:
                pids = file.read().split()
                file.truncate(0)
            return pids

        if __name__ == "__main__":
            toolbox = toolboxes.balanced_samples(*data.load("ionosphere"))
            for map in scoop_map, futures.map:
                toolbox.register("map", map)
                history = evolve(toolbox, 8, 3, random_state=0).history
                print(json.dumps([[each.values.tolist() for each in history], processes()]))
            evolve(toolbox, 4, 30, mutpb=1, random_state=0)
            print(json.dumps(processes()[-40:]))
        """,
        scoop=2,
    )
    lines = done.stdout.splitlines()
    assert len(lines) == 3, done.stdout + done.stderr
    *runs, after_many_quick_calls = map(json.loads, lines)
    for history, pids in runs:
        assert history == loop_history()
        assert len(set(pids)) == 2
    assert len(set(after_many_quick_calls)) == 2
