import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from deap_imbalance.parallel import LocalPool, batch_map, batched, open_map, scoop_map


def counting_evaluator():
    class Evaluator:
        batches = 0

        def batch(self, items):
            self.batches += 1
            return [(item, len(items), self.batches) for item in items]

    return Evaluator()


@pytest.mark.slow
def test_batched_keeps_the_batch_path_and_caches_on_an_executors_worker():
    evaluator = counting_evaluator()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        mapped = batched(executor.map, n_batches=2)
        assert mapped(evaluator, "abc") == [("a", 1, 1), ("b", 2, 2), ("c", 2, 2)]
        assert mapped(evaluator, "d") == [("d", 1, 3)]
        assert mapped(evaluator, "") == []
        assert mapped(lambda _: os.getpid(), [0]) != [os.getpid()]
        with pytest.raises(ZeroDivisionError) as caught:
            mapped(lambda x: 1 / x, [1, 0])
    assert "1 / x" in str(caught.value.__cause__)


def test_threads_do_not_share_a_functions_caches():
    both_busy = threading.Barrier(2, timeout=20)

    def in_step(function, batches):
        return threads.map(lambda batch: (both_busy.wait(), function(batch))[1], batches)

    with ThreadPoolExecutor(2) as threads:
        assert batched(in_step, n_batches=2)(counting_evaluator(), "ab") == [
            ("a", 1, 1),
            ("b", 1, 1),
        ]


def test_a_fit_nested_in_a_batch_is_serial():
    def nested(_):
        with open_map(2) as inner:
            return inner is batch_map

    assert batched(lambda *arguments: map(*arguments))(nested, [0]) == [True]


def test_a_map_may_return_futures():
    with ThreadPoolExecutor(2) as threads:
        mapped = batched(lambda function, items: [threads.submit(function, i) for i in items])
        assert mapped(abs, [-1, -2, -3]) == [1, 2, 3]


def test_maps_that_batch_better_on_their_own_are_not_wrapped():
    from scoop import futures

    for own in (LocalPool(2), batch_map, scoop_map, batched(print, n_batches=64)):
        assert batched(own) is own
        assert batched(partial(own)) is own
    assert batched(map) is batch_map
    assert batched(futures.map) is scoop_map
    with pytest.raises(TypeError, match="must be a callable"):
        batched(4)


def test_scoop_map_refuses_to_run_serially():
    import scoop.futures  # noqa: F401

    with pytest.raises(RuntimeError, match="SCOOP is not running"):
        scoop_map(abs, [1])


@pytest.mark.slow
def test_scoop_map_under_the_stock_launcher(run_script):
    script = """
        import os
        import numpy
        from threadpoolctl import threadpool_info
        from deap_imbalance.parallel import scoop_map

        class Evaluator:
            batches = 0

            def batch(self, items):
                self.batches += 1
                threads = max([1, *(library["num_threads"] for library in threadpool_info())])
                return [(item, os.getpid(), self.batches, threads) for item in items]

        def fragile(item):
            return 1 / item

        if __name__ == "__main__":
            evaluator = Evaluator()
            for _ in range(20):
                items, pids, batches, threads = zip(*scoop_map(evaluator, range(6)))
            print(items, len(set(pids)), set(batches), set(threads), scoop_map(abs, []))
            try:
                scoop_map(fragile, [1, 0])
            except ZeroDivisionError as error:
                print("in fragile" in str(error.__cause__))
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "2")
        done = run_script(script, scoop=2)
    assert done.stdout == "(0, 1, 2, 3, 4, 5) 2 {20} {1} []\nTrue\n", done.stderr


@pytest.mark.slow
def test_scoop_map_reaches_a_worker_that_missed_the_broadcast(run_script):
    script = """
        import os
        from scoop import _control
        from deap_imbalance.parallel import scoop_map

        def where(_):
            return os.getpid()

        if __name__ == "__main__":
            link = _control.execQueue.socket
            link.sendVariable = lambda *_: None
            print(len(set(scoop_map(where, range(2)))))
            del link.sendVariable
            print(len(set(scoop_map(where, range(2)))))
    """
    done = run_script(script, scoop=2)
    assert done.stdout == "2\n2\n", done.stderr


KILLING_SCRIPT = """
    import os, signal, time
    import scoop
    from deap_imbalance.parallel import _scoop_map, scoop_map

    def die_unless_origin(item):
        if not scoop.IS_ORIGIN:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    if __name__ == "__main__":
        worker = scoop_map(lambda _: os.getpid(), range(2))[1]
        _scoop_map._PATIENCE_SECONDS = 1
        if {idle}:
            time.sleep(0.5)
            os.kill(worker, signal.SIGKILL)
            time.sleep(0.5)
        print(scoop_map(die_unless_origin, range(4)))
"""


@pytest.mark.slow
def test_scoop_map_finishes_without_a_worker_killed_while_busy(run_script):
    done = run_script(KILLING_SCRIPT.format(idle=False), scoop=2)
    assert done.stdout == "[0, 1, 2, 3]\n", done.stderr
    assert "late or dead" in done.stderr


@pytest.mark.slow
def test_scoop_map_stops_when_a_worker_killed_while_idle_ends_the_broker(run_script):
    done = run_script(KILLING_SCRIPT.format(idle=True), scoop=2)
    assert "broker stopped answering" in done.stdout + done.stderr
