import pytest

from deap_imbalance import data, evolve
from deap_imbalance.fingerprints import fingerprint
from deap_imbalance.runs import Checkpoint
from deap_imbalance.toolboxes import balanced_samples


def run(mutate, folder, ngen):
    toolbox = balanced_samples(*data.load("spect"))
    toolbox.register("mutate", mutate)
    return evolve(toolbox, 4, ngen, mutpb=1, random_state=0, checkpoint=Checkpoint(folder))


def swapping(places):
    def mutate(sample):
        sample[places[0]], sample[places[1]] = sample[places[1]], sample[places[0]]
        return (sample,)

    return mutate


@pytest.mark.parametrize(
    "close_over",
    [
        lambda values: lambda X: X[:, values],
        lambda values: lambda X: [X[i] in values for i in range(2)],
        lambda values: lambda X: X.update(values),
        lambda values: lambda X: values.pop(),
        lambda values: lambda X: values.append(1) or X[values],
    ],
)
def test_closures_over_different_containers_differ(close_over):
    containers = [[0, 1], [2, 3], [1, 0], {0, 1}, {2, 3}, {0: 1}, {0: 2}, [[0, 1]], [], {}, set()]
    assert len({fingerprint(close_over(each)) for each in containers}) == len(containers)
    assert fingerprint(close_over({"a": [1]})) == fingerprint(close_over({"a": [1]}))


def test_a_checkpoint_refuses_another_list(tmp_path):
    run(swapping([0, 1]), tmp_path, 1)
    with pytest.raises(ValueError, match="different mutate"):
        run(swapping([2, 3]), tmp_path, 2)


def test_logs_counters_and_caches_do_not_stop_a_resumption(tmp_path):
    log, counts, seen, cache, calls = [], {"calls": 0}, set(), {}, 0

    def mutate(sample):
        nonlocal calls
        calls += 1
        counts["calls"] += 1
        log.append(sample[0])
        [seen.add(row) for row in sample]
        if sample[0] not in cache:
            cache[sample[0]] = len(log)
        return (sample,)

    run(mutate, tmp_path, 1)
    assert calls == 4 and run(mutate, tmp_path, 2).generation == 2
