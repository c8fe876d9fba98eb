"""Child processes that cannot outlive their parent.

A child is a fresh interpreter that runs a module of this package, so the user's script is
never imported again and needs no main guard. Messages are pickles on its standard input and
output. The system closes that input when the parent dies, however it dies, and the child
takes this as the order to end.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

WORKER_MARK = "DEAP_IMBALANCE_WORKER"
_GREETING = b"deap-imbalance: messages follow\n"
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def python_command(module: str, *arguments: str) -> list[str]:
    """Return the command that runs one of this package's modules."""
    quietly = "-Wignore::SyntaxWarning"  # SCOOP's source raises some from Python 3.12 on.
    return [sys.executable, "-P", quietly, "-m", f"{__package__}.{module}", *arguments]


def worker_variables() -> dict[str, str]:
    """Return the environment variables that every worker needs, on any host."""
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return {"PYTHONPATH": path, WORKER_MARK: "1", **dict.fromkeys(_THREAD_LIMITS, "1")}


def in_background(target: Callable[..., object], *arguments: object) -> threading.Thread:
    """Start a thread that does not keep the process alive."""
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _read_all(stream: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # The writer died, perhaps in mid-message.
        while True:
            yield pickle.load(stream)


def _kill_group(leader: int) -> None:
    """Kill a process along with whatever the mapped function started from it."""
    with suppress(OSError):  # They may all have ended.
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


class Child:
    """A child process, seen from its parent. Callbacks run in a background thread."""

    def __init__(
        self,
        command: Sequence[str],
        on_message: Callable[[Any], object],
        on_exit: Callable[[str], object],
    ) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | worker_variables(),
            start_new_session=True,  # The terminal's Ctrl-C is for the parent alone.
        )
        self._outbox: SimpleQueue[object] = SimpleQueue()
        in_background(self._speak, self._process.stdin)
        self._listener = in_background(self._listen, self._process.stdout, on_message, on_exit)

    def send(self, message: object) -> None:
        """Send a message without waiting for the child to read it."""
        self._outbox.put(message)

    def hang_up(self) -> None:
        """Close the child's input, which tells it to end."""
        self._outbox.put(None)

    def wait(self) -> None:
        """Wait until the child has ended and that has been reported."""
        self._listener.join()

    def end(self, grace: float = 0.0) -> None:
        """Give the child ``grace`` seconds to end by itself, then kill it."""
        self.hang_up()
        self._listener.join(grace)
        if self._process.returncode is None:
            _kill_group(self._process.pid)
        self._process.wait()

    def _speak(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:  # The listener reports a dead child.
            for message in iter(self._outbox.get, None):
                _write(stream, message)

    def _listen(
        self,
        stream: IO[bytes],
        on_message: Callable[[Any], object],
        on_exit: Callable[[str], object],
    ) -> None:
        with stream:
            for line in stream:  # A remote shell's start-up files may print first.
                if line.endswith(_GREETING):
                    break
            for message in _read_all(stream):
                on_message(message)
        status = self._process.wait()
        _kill_group(self._process.pid)  # A child that was killed could not clean up after itself.
        on_exit(f"was killed by signal {-status}" if status < 0 else f"exited with status {status}")


class Parent:
    """The parent process, seen from a child, which ends as soon as the parent hangs up."""

    def __init__(self, on_hang_up: Callable[[], object] = lambda: None) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._output.write(_GREETING)
        self._output.flush()
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._lock = threading.Lock()
        # What the mapped function reads or prints must not mix with the messages.
        self._null = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._null, 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        if sys.platform != "win32":  # A fork that kept the pipe open would hide our death.
            os.register_at_fork(after_in_child=lambda: os.dup2(self._null, self._output.fileno()))
        in_background(self._listen, on_hang_up)

    def send(self, message: object) -> None:
        """Send a message, from any thread."""
        with self._lock, suppress(OSError):  # The listener deals with a dead parent.
            _write(self._output, message)

    def receive(self) -> Any:
        """Wait for the next message."""
        return self._inbox.get()

    def _listen(self, on_hang_up: Callable[[], object]) -> None:
        try:
            for message in _read_all(self._input):
                self._inbox.put(message)
            on_hang_up()
        finally:
            die()


def die() -> None:
    """End this child at once, from any thread."""
    _kill_group(os.getpid())
    os._exit(0)


def run_child(main: Callable[[], object]) -> None:
    """Run a child's program. A normal exit could wait for ever on its threads and sockets."""
    try:
        main()
    except BaseException:
        traceback.print_exc()
    os._exit(1)
