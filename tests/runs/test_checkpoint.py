import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from deap import tools
from sklearn.ensemble import BaggingClassifier
from sklearn.naive_bayes import GaussianNB

from deap_imbalance import MOGASampClassifier, data, evolve
from deap_imbalance.fingerprints import fingerprint
from deap_imbalance.runs import Checkpoint, locked, read_history
from deap_imbalance.toolboxes import balanced_samples

X, y = data.load("spect")
run = partial(evolve, mu=8, ngen=5, mutpb=0.3, random_state=0)


def swap_two(sample):
    a, b = random.sample(range(len(sample)), 2)
    sample[a], sample[b] = sample[b], sample[a]
    return (sample,)


def reverse(sample):
    sample.reverse()
    return (sample,)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_a_stop_within_a_generation_keeps_the_last_whole_one(stop, tmp_path):
    toolbox, calls = balanced_samples(X, y), []

    def interrupted(function, items):
        calls.append(1)
        if len(calls) == 4:
            os.kill(os.getpid(), signal.SIGINT if stop is KeyboardInterrupt else signal.SIGTERM)
        return map(function, items)

    toolbox.register("map", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(stop):
        run(toolbox, checkpoint=Checkpoint(tmp_path))
    signal.signal(signal.SIGINT, previous)
    assert len(read_history(tmp_path)) == 3
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    resumed = run(balanced_samples(X, y), checkpoint=Checkpoint(tmp_path))
    assert resumed.history == run(balanced_samples(X, y)).history


def test_crowding_distances_are_restored_for_selectors_that_read_them(tmp_path):
    toolbox = balanced_samples(X, y)
    toolbox.register("select_parents", tools.selTournamentDCD)
    run(toolbox, ngen=2, checkpoint=Checkpoint(tmp_path))
    assert run(toolbox, checkpoint=Checkpoint(tmp_path)).history == run(toolbox).history


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("data", {"X": X.assign(F1=X["F2"])}),
        ("labels", {"y": y[::-1]}),
        ("learner", {"learner": GaussianNB(var_smoothing=0.1)}),
        ("objectives", {"objectives": ["roc_auc", "pfc"]}),
        ("positive", {"positive": "abnormal"}),
    ],
)
def test_other_inputs_are_refused_by_name(name, change, tmp_path):
    inputs = {"X": X, "y": y, "learner": GaussianNB()}
    run(balanced_samples(**inputs), ngen=0, checkpoint=Checkpoint(tmp_path))
    with pytest.raises(ValueError, match=f"different {name};"):
        run(balanced_samples(**inputs | change), checkpoint=Checkpoint(tmp_path))


def test_another_operator_or_setting_is_refused_by_name(tmp_path):
    toolbox = balanced_samples(X, y)
    toolbox.register("mutate", swap_two)
    run(toolbox, ngen=2, checkpoint=Checkpoint(tmp_path))
    with pytest.raises(ValueError, match="different mu, lambda_, random_state;"):
        run(toolbox, mu=9, random_state=1, checkpoint=Checkpoint(tmp_path))
    with pytest.raises(ValueError, match="already at generation 2"):
        run(toolbox, ngen=1, checkpoint=Checkpoint(tmp_path))
    toolbox.register("mutate", reverse)
    toolbox.register("select_parents", toolbox.select_parents, tournsize=2)
    with pytest.raises(ValueError, match="different mutate, select_parents;"):
        run(toolbox, checkpoint=Checkpoint(tmp_path))


def test_a_failed_write_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    run(balanced_samples(X, y), ngen=1, checkpoint=Checkpoint(tmp_path))

    def fill_the_disk(path, **arrays):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        run(balanced_samples(X, y), checkpoint=Checkpoint(tmp_path))
    assert len(read_history(tmp_path)) == 2
    assert not list(tmp_path.glob("*partial*"))


def test_a_held_folder_refuses_a_writer_and_serves_a_reader(tmp_path):
    first = MOGASampClassifier(generations=2, random_state=0).fit(X, y, checkpoint=tmp_path)
    fit = partial(MOGASampClassifier(random_state=0).fit, X, y)
    with locked(tmp_path), ThreadPoolExecutor(1) as other:
        with pytest.raises(OSError, match="in use"):
            other.submit(fit, checkpoint=tmp_path).result()
        reader = other.submit(fit, checkpoint=Checkpoint(tmp_path, read_only=True)).result()
    assert (reader.predict_proba(X) == first.predict_proba(X)).all()


def test_a_damaged_pickled_or_newer_file_is_refused(tmp_path):
    path = tmp_path / "checkpoint.npz"
    path.write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(ValueError, match="damaged"):
        read_history(tmp_path)
    np.savez(path, state=np.array([{"format": 1}], dtype=object))
    with pytest.raises(ValueError, match="damaged"):
        read_history(tmp_path)
    np.savez(path, state=np.frombuffer(b'{"format": 99}', np.uint8))
    with pytest.raises(ValueError, match="format 99; upgrade"):
        read_history(tmp_path)


def test_fingerprints_tell_apart_what_differs():
    def scaled_by(factor):
        return lambda value: value * factor

    things = [
        *(BaggingClassifier(max_features=count) for count in (1, 1.0, 0.5)),
        *(np.random.RandomState(seed) for seed in (0, 1)),
        *(scaled_by(2), scaled_by(3), lambda value: value + 1, lambda value: value + 2),
        *(X, X.rename(columns={"F1": "G1"}), y, y.str.upper(), swap_two, reverse),
    ]
    assert len(set(map(fingerprint, things))) == len(things)
    assert fingerprint(BaggingClassifier(n_jobs=2)) == fingerprint(BaggingClassifier())


@pytest.mark.slow
def test_a_seed_and_its_checkpoint_hold_in_another_process(tmp_path):
    script = (
        "import sys; from deap_imbalance import MOGASampClassifier as M, data;"
        "from sklearn.naive_bayes import GaussianNB as G;"
        "M(G(), generations=1, random_state=3).fit(*data.load('german'), checkpoint=sys.argv[1])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, env=environment)
    fit = partial(
        MOGASampClassifier(GaussianNB(), generations=2, random_state=3).fit, *data.load("german")
    )
    resumed = fit(checkpoint=tmp_path).history_
    assert resumed == fit().history_
