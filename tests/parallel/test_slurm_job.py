import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from deap_imbalance.cli import main

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "problems" / "cluster" / "slurm_job.sh"
ARGUMENTS = ["spect", "--generations", "150", "--population", "8", "--set", "target=None"]


@pytest.mark.thorough
def test_a_requeued_job_ends_as_an_unbroken_serial_run(tmp_path):
    scontrol = tmp_path / "scontrol"
    scontrol.write_text('#!/bin/sh\necho "$@" >> scontrol.log\n')
    scontrol.chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    allocation = {"SLURM_JOB_NODELIST": "localhost", "SLURM_TASKS_PER_NODE": "1"}
    environment = os.environ | allocation | {"SLURM_JOB_ID": "7", "PATH": path}

    def submit():
        command = ["bash", SCRIPT, *ARGUMENTS]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE)

    run = tmp_path / "results" / "job-7"
    with submit() as job:
        assert any(line.startswith(b"generation 0/") for line in job.stderr)
        job.send_signal(signal.SIGUSR1)
        assert b"SIGTERM" in job.stderr.read()
    assert (run / "checkpoint.npz").exists()
    assert not (run / "metrics.json").exists()

    with submit() as job:
        assert b"generation 0/" not in job.stderr.read()
    assert job.returncode == 0
    assert (tmp_path / "scontrol.log").read_text() == "requeue 7\n"
    assert main(["evolve", *ARGUMENTS, "--no-plots", "--out", str(tmp_path / "serial")]) == 0
    for name in "history.csv", "scores.csv", "metrics.json":
        assert (run / name).read_bytes() == (tmp_path / "serial" / name).read_bytes()
