import argparse

import psutil
import pytest

from deap_imbalance import MOGASampClassifier
from deap_imbalance.cli import main
from deap_imbalance.cli._backend import add_arguments, open_backend
from deap_imbalance.parallel import LocalPool, ScoopPool, WorkerError


def backend(options):
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return open_backend(parser.parse_args(options.split()))


@pytest.mark.parametrize(
    ("options", "kind"),
    [("", type(None)), ("--jobs 1", type(None)), ("--jobs 2", LocalPool), ("--scoop 1", ScoopPool)],
)
@pytest.mark.slow
def test_the_options_choose_the_pool(options, kind):
    with backend(options) as pool:
        assert type(pool) is kind


@pytest.mark.parametrize("options", ["--jobs 0", "--scoop two", "--jobs 2 --scoop 2"])
def test_bad_counts_are_usage_errors(options):
    with pytest.raises(SystemExit, match="2"):
        backend(options)


@pytest.mark.parametrize("options", ["--hostfile hosts", "--jobs 2 --tunnel", "--ssh rsh"])
def test_cluster_options_without_scoop_do_not_run_locally(options):
    with pytest.raises(ValueError, match="needs --scoop"), backend(options):
        pass


def evolve_with(monkeypatch, folder, options, evaluate):
    """Run the command, passing each generation after the first to another `evaluate`."""
    make_toolbox = MOGASampClassifier._toolbox

    def toolbox(*arguments):
        toolbox = make_toolbox(*arguments)
        clone = toolbox.clone

        def clone_and_swap(individual):
            toolbox.evaluate = evaluate
            return clone(individual)

        toolbox.clone = clone_and_swap
        return toolbox

    monkeypatch.setattr(MOGASampClassifier, "_toolbox", toolbox)
    return main(["evolve", "german", "--out", str(folder), *options.split()])


@pytest.mark.slow
def test_a_value_error_on_a_worker_is_not_reported_as_bad_input(monkeypatch, tmp_path):
    def faulty(individual):
        return int("one")

    # Python prints what `main` raises, and exits with 1.
    with pytest.raises(WorkerError, match=r"(?s)Traceback.*in faulty.*ValueError"):
        evolve_with(monkeypatch, tmp_path, "--scoop 1", faulty)
    assert (tmp_path / "checkpoint.npz").exists()


@pytest.mark.slow
def test_losing_every_worker_stops_the_command_with_a_checkpoint(monkeypatch, tmp_path, capsys):
    status = evolve_with(monkeypatch, tmp_path, "--scoop 1", lambda _: psutil.Process().kill())
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert status == 1
    assert "No worker is left: a worker on localhost was killed by signal 9" in last_line
    assert "deap-imbalance resume" in last_line
    assert (tmp_path / "checkpoint.npz").exists()
