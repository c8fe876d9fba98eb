"""When the loop's state is saved, and how a run continues from it."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..algorithms import Limits, Settings
from ..fingerprints import Reader
from ..tools import Evolution, RandomStates
from ._disk import FORMAT_VERSION, locked
from ._generators import OwnGenerators
from ._identity import HELD_OUT, Identity
from ._individuals import Codec
from ._state import FILE_NAME, Snapshot, read_header, read_state, write_state

# The loop runs this many times as long as the last write took before the next: a cost of 2.5%.
_WORK_PER_WRITE = 40
_FIRST_WRITE_AFTER = 0.25


class Checkpoint:
    """Where `deap_imbalance.evolve` saves a run, and from where it continues one exactly.

    The last whole generation is written as often as costs 2.5% of the time, and always when the
    run ends, fails or gets SIGINT or SIGTERM. The file is plain data. It holds fingerprints of
    the data, the learner and the operators, with the variables and helpers that those read, and
    a run in which one differs is refused. A generation that ``max_evaluations`` cut short is
    bred again in full under a larger budget.

    Parameters
    ----------
    folder : path
    read_only : bool, default=False
        Only restore the saved state: run no generation, take no lock and write nothing.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from deap_imbalance import data, evolve, toolboxes
    >>> toolbox = toolboxes.balanced_samples(*data.load("spect"))
    >>> with TemporaryDirectory() as folder:
    ...     begun = evolve(toolbox, ngen=2, random_state=0, checkpoint=Checkpoint(folder))
    ...     resumed = evolve(toolbox, ngen=4, random_state=0, checkpoint=Checkpoint(folder))
    >>> resumed.history == evolve(toolbox, ngen=4, random_state=0).history
    True
    """

    def __init__(self, folder: str | os.PathLike[str], *, read_only: bool = False) -> None:
        self.folder = Path(folder)
        self.read_only = read_only
        self._unwritten: Snapshot | None = None

    def header(self) -> dict[str, Any] | None:
        """Return the saved state less its arrays, or None if no generation has been saved."""
        return read_header(self.folder) if (self.folder / FILE_NAME).exists() else None

    @property
    def format(self) -> int:
        """The format that the run was begun in, which it keeps, since its genomes belong to it."""
        header = self.header()
        return header["format"] if header else FORMAT_VERSION

    @contextmanager
    def attach(
        self,
        toolbox: Toolbox,
        settings: Settings,
        limits: Limits,
        states: RandomStates,
        start: list[Any],
        held_out: tuple[Any, Any] | None,
        hall: Any,
    ) -> Iterator[Evolution]:
        """Give the loop the saved run or a new one, and save it on the way out."""
        codec = Codec(toolbox)
        genomes = list(map(getattr(toolbox, "encode", list), start))
        given = vars(settings) | {"first population": genomes}
        if held_out is not None:  # By their labels, since a table has too many equal spellings.
            given[HELD_OUT] = np.asarray(held_out[1], dtype=object).ravel()
        with ExitStack() as stack:
            read = stack.enter_context(Reader())
            identity = Identity(toolbox, given, read)
            own = OwnGenerators(read.generators)
            if self.read_only:
                self._check_identity(identity)
                yield read_state(self.folder, codec, states, own, hall)
                return

            stack.enter_context(locked(self.folder))
            for abandoned in self.folder.glob(".checkpoint.*.partial.npz"):
                abandoned.unlink()
            run = Evolution()
            if (self.folder / FILE_NAME).exists():
                self._check_identity(identity)
                run = read_state(self.folder, codec, states, own, hall, limits.evaluations)
                self._check_limits(run, limits)

            is_main = threading.current_thread() is threading.main_thread()
            if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
                signal.signal(signal.SIGTERM, _exit)
                stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
            stack.callback(self._write)
            header = {"format": self.format, "fingerprints": identity.digests}
            header["reads"] = identity.reads
            self._save = partial(write_state, self.folder, codec, header)
            self._snapshot = partial(Snapshot.of, codec=codec, hall=hall, states=states, own=own)
            self._latest = self._snapshot(run) if run.history else None
            self._next_write = time.monotonic() + _FIRST_WRITE_AFTER
            yield run

    def record(self, run: Evolution, *, cut_short: bool) -> None:
        """Take note of a generation of the attached loop, and write it if one is due."""
        snapshot = self._snapshot(run)
        if cut_short:
            snapshot = replace(snapshot, cut_short=True, previous=self._latest)
        self._unwritten = self._latest = snapshot
        if time.monotonic() >= self._next_write:
            self._write()

    def _check_identity(self, identity: Identity) -> None:
        if changed := identity.differences(read_header(self.folder), read_only=self.read_only):
            verb = "restore" if self.read_only else "continue"
            raise ValueError(
                f"cannot {verb} the run in {self.folder}, which had different "
                f"{', '.join(changed)}; supply the same again, or use another folder"
            )

    def _check_limits(self, run: Evolution, limits: Limits) -> None:
        if run.generation > limits.generations:
            raise ValueError(
                f"{self.folder} is already at generation {run.generation}, "
                f"past the {limits.generations} asked for"
            )
        if run.history and (spent := run.history.evaluations[-1]) > limits.evaluations:
            raise ValueError(
                f"{self.folder} has already spent {spent} evaluations, "
                f"past the {limits.evaluations} asked for"
            )

    def _write(self) -> None:
        if (snapshot := self._unwritten) is None:
            return
        started = time.monotonic()
        self._save(snapshot)
        self._unwritten = None
        self._next_write = time.monotonic() + _WORK_PER_WRITE * (time.monotonic() - started)


def _exit(number: int, frame: Any) -> None:
    raise SystemExit(128 + number)
