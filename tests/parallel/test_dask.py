import argparse
import os
import random
import time

import pytest

from deap_imbalance.cli._backend import add_arguments, open_backend
from deap_imbalance.parallel import DaskPool, WorkerError, batch_map, open_map

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}


@pytest.fixture(scope="module")
def client():
    options = {"scheduler_kwargs": {"allowed_failures": 0, "dashboard": False}, **LOOPBACK}
    cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options)
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def threaded_client():
    options = {
        "processes": False,
        "protocol": "tcp://",
        "scheduler_kwargs": {"dashboard": False},
        **LOOPBACK,
    }
    cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=3, **options)
    with cluster, distributed.Client(cluster) as client:
        yield client


def test_the_command_opens_a_map_by_its_address(client):
    def nested(_):
        with open_map(2) as inner:
            return inner is batch_map

    parser = argparse.ArgumentParser()
    add_arguments(parser)
    with open_backend(parser.parse_args(["--dask", client.scheduler.address])) as pool:
        assert pool(divmod, range(9), [2, 3, 4]) == list(map(divmod, range(9), [2, 3, 4]))
        assert sorted(pool.completed(abs, [-1, -2])) == [(0, 1), (1, 2)]
        assert (pool(abs, []), pool(nested, [0]), pool._local_workers()) == ([], [True], 1)
        with pytest.raises(ZeroDivisionError) as caught:
            pool(lambda x: 1 / x, [0])
        assert isinstance(caught.value.__cause__, WorkerError)
    assert not client.list_datasets()


def test_dasks_threads_draw_no_global_random_numbers_on_either_side(client):
    def draws_during_heartbeats(_):
        before = random.getstate()
        time.sleep(0.7)
        return random.getstate() != before

    with DaskPool(client) as pool:
        before = random.getstate()
        assert pool(draws_during_heartbeats, [0]) == [False]
        assert random.getstate() == before


def test_only_recent_and_running_functions_stay_on_the_scheduler(client):
    with DaskPool(client) as pool:
        running = pool.completed(abs, [-1, -2])
        next(running)
        for amount in range(5):
            assert pool(amount.__add__, [1]) == [amount + 1]
        assert len(client.list_datasets()) == 4
        assert len(list(running)) == 1


def test_a_table_is_sent_once_and_follows_the_cluster_as_it_changes(client, monkeypatch):
    class Evaluator:
        batches = 0

        def batch(self, items):
            self.batches += 1
            time.sleep(0.05)
            return [(os.getpid(), len(items), self.batches)] * len(items)

    sent, publish, evaluator = [], client.publish_dataset, Evaluator()
    monkeypatch.setattr(client, "publish_dataset", lambda *a, **k: sent.append(publish(*a, **k)))
    with DaskPool(client) as pool:
        first = pool(evaluator, range(4))[0][0]
        assert pool(evaluator, range(4)) == [(first, 4, 2)] * 4
        client.cluster.scale(2)
        client.wait_for_workers(2)
        grown = set(pool(evaluator, range(4)))
        assert len({pid for pid, _, _ in grown}) == 2
        assert {(size, batches) for _, size, batches in grown} == {(2, 3), (2, 1)}
        with pytest.raises(ChildProcessError, match="The task is _exit on item 0, 9"):
            pool(os._exit, [9])
        assert len(pool(evaluator, range(4))) == 4
    assert len(sent) == 2


def test_threads_take_turns_so_that_seeded_tasks_give_the_serial_result(threaded_client):
    def seeded(seed):
        random.seed(seed)
        time.sleep(0.02)
        return random.random()

    with DaskPool(threaded_client) as pool, pytest.warns(RuntimeWarning, match="one thread"):
        assert pool(seeded, range(6)) == list(map(seeded, range(6)))


@pytest.mark.filterwarnings("ignore:A Dask worker runs")
def test_a_fit_gives_the_serial_result(threaded_client):
    from deap_imbalance import MOGASampClassifier, data

    X, y = data.load("spect")
    model = MOGASampClassifier(population_size=8, generations=2, random_state=0)
    serial = model.fit(X, y).history_
    assert model.fit(X, y, map=DaskPool(threaded_client)).history_ == serial
    assert threaded_client.list_datasets()


def test_a_closed_client_and_what_is_no_client_are_refused(client):
    with distributed.Client(client.scheduler.address, set_as_default=False) as other:
        pool = DaskPool(other)
    with pytest.raises(ChildProcessError, match="closed"):
        pool(abs, [1])
    with pytest.raises(TypeError, match="Dask client or an address"):
        DaskPool(None)
