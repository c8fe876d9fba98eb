import errno
import os
import signal
import zipfile
from contextlib import contextmanager

import numba
import numpy as np
import pandas as pd
import pytest

from deap_imbalance import plotting
from deap_imbalance._compiled import compiled
from deap_imbalance.data import write_csv
from deap_imbalance.study import _store
from deap_imbalance.tools import Generation, History

resource = pytest.importorskip("resource")
TABLE, TEXT = pd.DataFrame({"score": [0.5]}), "score\n0.5\n"
HISTORY = History([Generation(0, np.eye(2), np.zeros(2, int), 2)], ["a", "b"])


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(("write", "content"), [(write_csv, TABLE), (plotting.animate, HISTORY)])
def test_a_failed_write_leaves_the_earlier_file_and_names_it(write, content, tmp_path):
    write(content, file := tmp_path / "output")
    earlier = file.read_bytes()
    with pytest.raises(OSError) as caught, files_up_to(8):
        write(content, file)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(file))
    assert file.read_bytes() == earlier and list(tmp_path.iterdir()) == [file]


def test_a_full_log_of_cells_is_named(tmp_path):
    named = pytest.raises(OSError, match=r"cells\.jsonl")
    with _store.running(tmp_path, {}) as store, named, files_up_to(8):
        store({"key": "longer than the limit"})


def test_a_link_and_permissions_stay(tmp_path):
    (link := tmp_path / "link.csv").symlink_to(file := tmp_path / ("long" * 60))
    write_csv(TABLE * 2, link)
    file.chmod(0o640)
    write_csv(TABLE, link)
    assert link.is_symlink() and file.read_text() == TEXT and file.stat().st_mode & 0o777 == 0o640


def test_a_read_only_file_is_left_alone(tmp_path, monkeypatch):
    (file := tmp_path / "kept.csv").touch(0o444)
    if os.geteuid() == 0:  # Who may write anything.
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(PermissionError, match=r"kept\.csv"):
        write_csv(TABLE, file)
    assert file.read_text() == ""


def test_a_pipe_and_redirected_output_are_written_through(tmp_path, capfd):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_csv(TABLE, pipe)
        assert reader.read() == TEXT
    with (tmp_path / "held").open("w+") as held:
        write_csv(TABLE, f"/dev/fd/{held.fileno()}")
        assert held.read() == TEXT
    write_csv(TABLE, "/dev/stdout")
    assert capfd.readouterr().out == TEXT


def test_an_ending_chooses_the_compression(tmp_path):
    for name in "table.csv.gz", "table.csv.zip":
        write_csv(TABLE, tmp_path / name)
        assert pd.read_csv(tmp_path / name).equals(TABLE)
    with zipfile.ZipFile(tmp_path / "table.csv.zip") as archive:
        assert archive.namelist() == ["table.csv"]


@pytest.mark.parametrize(("room", "kept"), [(0, 0), (2000, 0), (10**7, 2)])
def test_a_full_compile_cache_costs_only_time(room, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    double = compiled(lambda x: 2 * x)
    with files_up_to(room):
        assert double(4) == 8
    assert len(list(tmp_path.rglob("*.nb?"))) == kept
