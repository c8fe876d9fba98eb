"""What every pool promises. Functions are nested, since workers cannot import test modules."""

import os
import sys
import threading
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from deap import base, creator

from deap_imbalance.parallel import LocalPool, WorkerError, _workers, batch_map, open_map

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pool(Pool):
    with Pool(2) as pool:
        yield pool


def test_it_is_a_map(pool):
    assert pool(lambda x: x * x, iter(range(100))) == [x * x for x in range(100)]
    assert pool(divmod, range(9), [2, 3, 4]) == list(map(divmod, range(9), [2, 3, 4]))
    assert pool(abs, []) == []


def test_instant_calls_keep_reaching_every_worker(pool):
    toolbox = base.Toolbox()
    toolbox.register("map", pool)
    toolbox.register("evaluate", lambda _: os.getpid())
    for _ in range(30):
        pids = set(toolbox.map(toolbox.evaluate, range(4)))
        assert len(pids) == 2
        assert os.getpid() not in pids


def test_workers_run_at_the_same_time(pool, tmp_path):
    def meet(name):
        (tmp_path / name).touch()
        deadline = time.monotonic() + 20
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return len(list(tmp_path.iterdir()))

    assert pool(meet, "ab") == [2, 2]


def test_a_table_is_pickled_once_and_sent_once_and_its_batch_path_stays_warm(pool, monkeypatch):
    class Evaluator:
        table = bytes(1_000_000)
        pickled = batches = 0

        def __getstate__(self):
            self.pickled += 1

        def __call__(self, item):
            raise AssertionError("The batch method was passed over.")

        def batch(self, items):
            self.batches += 1
            return [(len(items), self.batches)] * len(items)

    sizes, send = [], pool._send

    def measured_send(worker, request):
        sizes.append(sum(map(len, request)))
        send(worker, request)

    monkeypatch.setattr(pool, "_send", measured_send)
    evaluator = Evaluator()
    for generation in (1, 2, 3):
        toolbox = base.Toolbox()
        toolbox.register("evaluate", evaluator)
        assert pool(toolbox.evaluate, range(10)) == [(5, generation)] * 10
    assert evaluator.pickled == 1
    assert 2_000_000 < sum(sizes) < 2_020_000


def test_a_function_may_divide_its_own_work(pool):
    class Sums:
        table = range(100)

        def part(self, span):
            return sum(self.table[span]), os.getpid()

        def _spread(self, items, map, n_workers):
            sums, pids = zip(*map([slice(50), slice(50, None)], method="part"), strict=True)
            assert len(set(pids)) == n_workers
            return [item + sum(sums) for item in items]

    assert pool(Sums(), [0, 1]) == [4950, 4951]


def test_old_functions_are_dropped_and_sent_again_when_needed(pool):
    class Adder:
        def __init__(self, amount):
            self.amount = amount

        def __call__(self, item):
            import gc

            return item + self.amount, sum(type(o) is type(self) for o in gc.get_objects())

    adders = [Adder(amount) for amount in range(6)]
    for adder in adders * 2:
        for value, n_kept in pool(adder, [10, 10]):
            assert value == 10 + adder.amount
            assert n_kept <= 3


def test_large_tables_take_turns_to_travel(pool, monkeypatch):
    monkeypatch.setattr(_workers, "_MOST_BYTES_IN_TRANSIT", 1)
    in_transit, send = [], pool._send

    def watched_send(worker, request):
        in_transit.append(sum(bool(w.bytes_in_transit) for w in pool._workers.values()))
        send(worker, request)

    monkeypatch.setattr(pool, "_send", watched_send)
    assert len(set(pool(lambda _: (os.getpid(), "turns"), range(2)))) == 2
    assert max(in_transit) == 1


def test_a_plain_function_sees_the_variables_as_they_are_now(pool):
    def shift(item):
        return item + amount

    amount = 1
    assert pool(shift, [0, 0]) == [1, 1]
    amount = 2
    assert pool(shift, [0, 0]) == [2, 2]


def test_individuals_of_creator_classes_travel(pool):
    creator.create("PoolFitness", base.Fitness, weights=(1.0,))
    creator.create("PoolIndividual", list, fitness=creator.PoolFitness)
    individuals = [creator.PoolIndividual([1, n]) for n in range(3)]
    del creator.PoolFitness, creator.PoolIndividual
    assert pool(lambda ind: sum(ind) * ind.fitness.weights[0], individuals) == [1, 2, 3]


def test_completed_yields_a_quick_item_before_a_slow_one(pool, tmp_path):
    def work(name):
        while name == "slow" and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return name

    finished = pool.completed(work, ["slow", "quick"])
    first = next(finished)
    assert pool(abs, [-1, -2]) == [1, 2]  # Another call may come in between.
    (tmp_path / "go").touch()
    assert [first, *finished] == [(1, "quick"), (0, "slow")]


def test_threads_can_share_a_pool(pool):
    with ThreadPoolExecutor(3) as threads:
        sums = threads.map(lambda n: sum(pool(lambda x: x * n, range(50))), range(6))
    assert list(sums) == [1225 * n for n in range(6)]


def test_an_error_keeps_its_type_and_traceback_and_the_pool_goes_on(pool):
    def fragile(item):
        return 1 / item

    with pytest.raises(ZeroDivisionError) as caught:
        pool(fragile, range(20))
    shown = "".join(traceback.format_exception(caught.value))
    assert "in fragile" in shown
    assert "return 1 / item" in shown
    assert pool(fragile, [1, 2, 4]) == [1, 0.5, 0.25]


def test_errors_that_cannot_travel_arrive_as_text(pool):
    class TwoPartError(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def cannot_be_rebuilt(_):
        raise TwoPartError("this", "that")

    def cannot_be_pickled(_):
        raise ValueError(threading.Lock())

    with pytest.raises(WorkerError, match="TwoPartError: this and that"):
        pool(cannot_be_rebuilt, [1])
    with pytest.raises(WorkerError, match="in cannot_be_pickled"):
        pool(cannot_be_pickled, [1])
    with pytest.raises(WorkerError, match="SystemExit: 3"):
        pool(sys.exit, [3])


def test_what_cannot_be_pickled_is_an_error_and_no_hang(pool):
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to workers"):
        pool(lambda _: lock, [1])
    with pytest.raises(TypeError, match="pickle"):
        pool(str, [lock])
    with pytest.raises(TypeError, match="pickle"):
        pool(lambda _: threading.Lock(), [1])
    assert pool(abs, [-1]) == [1]


def test_warnings_reach_the_callers_filters(pool):
    with pytest.warns(FutureWarning, match="from afar"):
        pool(lambda text: warnings.warn(text, FutureWarning, stacklevel=1), ["from afar"])


def test_printing_and_reading_do_not_disturb_the_pool(pool):
    def chatty(item):
        print("chatter")
        os.write(1, b"more chatter\n")
        return item, sys.stdin.read()

    assert pool(chatty, [1, 2]) == [(1, ""), (2, "")]


def test_a_fit_nested_in_a_worker_is_serial(pool):
    def nested(_):
        with open_map(2) as inner:
            return inner is batch_map

    assert pool(nested, [0]) == [True]


def test_blas_has_one_thread_on_workers(Pool, monkeypatch):
    def threads(_):
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with Pool(1) as pool:
        assert pool(threads, [0])[0] <= {1}


def test_workers_share_the_callers_folder_and_import_path(Pool, tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "my_own_module.py").write_text("ANSWER = 42")
    (tmp_path / "pickle.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "lib"), *filter(None, sys.path)])
    monkeypatch.chdir(tmp_path)
    with Pool(1) as pool:
        assert pool(lambda name: __import__(name).ANSWER, ["my_own_module"]) == [42]
        assert pool(os.path.isdir, ["lib"]) == [True]


def test_a_pool_works_only_while_open_and_leaves_no_process(Pool, survivors):
    pool, before = Pool(2), set(psutil.Process().children(recursive=True))
    for _ in range(2):
        with pytest.raises(ValueError, match="not open"):
            pool(abs, [1])
        with pool:
            assert pool(abs, [-1]) == [1]
            started = set(psutil.Process().children(recursive=True)) - before
        assert len(started) >= 2
        assert not survivors(started)


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (1.5, TypeError), ("2", TypeError)])
def test_a_bad_count_is_refused(Pool, count, error):
    with pytest.raises(error, match=r"n_jobs|n_workers"):
        Pool(count)


def test_open_map_reads_n_jobs_as_scikit_learn_does():
    from joblib import effective_n_jobs

    for n_jobs in (None, 1, -10_000):
        with open_map(n_jobs) as opened:
            assert opened is batch_map
    with open_map(2) as opened:
        assert opened.n_workers == 2
    for n_jobs in (-1, -2, 3):
        assert LocalPool(n_jobs).n_workers == effective_n_jobs(n_jobs)


def test_a_script_needs_no_main_guard_and_loads_nothing_heavy(Pool, run_script):
    done = run_script(f"""
        import sys
        from deap_imbalance.parallel import {Pool.__name__} as Pool
        print("start", sorted({{"numpy", "scoop", "zmq"}} & set(sys.modules)))

        def double(x):
            return 2 * x

        with Pool(2) as pool:
            print(pool(double, [1, 2]))
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "start []\n[2, 4]\n", "")
