import argparse

import pytest

from deap_imbalance.cli._backend import _choose_pool, add_arguments, open_backend
from deap_imbalance.parallel import LocalPool, ScoopPool, WorkerError


def parsed(options):
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return parser.parse_args(options.split())


def backend(options):
    return open_backend(parsed(options))


@pytest.mark.parametrize(
    ("options", "kind"),
    [("", type(None)), ("--jobs 1", type(None)), ("--jobs 2", LocalPool), ("--scoop 1", ScoopPool)],
)
def test_the_options_choose_the_pool(options, kind):
    assert type(_choose_pool(parsed(options))) is kind


@pytest.mark.parametrize(
    "options", ["--jobs 0", "--scoop two", "--jobs 2 --scoop 2", "--jobs 2 --dask a"]
)
def test_bad_counts_are_usage_errors(options):
    with pytest.raises(SystemExit, match="2"):
        backend(options)


@pytest.mark.parametrize("options", ["--hostfile hosts", "--jobs 2 --tunnel", "--ssh rsh"])
def test_cluster_options_without_scoop_do_not_run_locally(options):
    with pytest.raises(ValueError, match="needs --scoop"), backend(options):
        pass


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "soon"])
def test_a_bad_time_limit_is_a_usage_error(seconds):
    with pytest.raises(SystemExit, match="2"):
        backend(f"--jobs 2 --task-timeout {seconds}")


@pytest.mark.parametrize("options", ["", "--dask tcp://127.0.0.1:1"])
def test_a_time_limit_that_nothing_would_keep_is_refused(options):
    with pytest.raises(ValueError, match="needs --jobs"), backend(f"{options} --task-timeout 5"):
        pass


@pytest.mark.parametrize("options", ["--jobs 1", "--scoop 1"])
def test_the_time_limit_reaches_the_pool(options):
    assert _choose_pool(parsed(f"{options} --task-timeout 2.5"))._timeout == 2.5


@pytest.mark.slow
def test_a_value_error_on_a_worker_is_not_reported_as_bad_input():
    def faulty(text):
        return int(text)

    expected = pytest.raises(WorkerError, match=r"(?s)Traceback.*in faulty.*ValueError")
    with expected, backend("--jobs 2") as pool:
        pool(faulty, ["one"])
