"""Child processes that cannot outlive their parent.

A child is a fresh interpreter that runs a function of this package, so the user's script is
never imported again and needs no main guard. Messages are pickles on its standard input and
output. The system closes that input when the parent dies, however it dies, and the child
takes this as the order to end.
"""

import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

WORKER_MARK = "DEAP_IMBALANCE_WORKER"
_GREETING = b"deap-imbalance: messages follow\n"
_THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")


def python_command(program: str) -> list[str]:
    """Return the command that calls ``module:function`` of this package with its `Parent`."""
    quietly = "-Wignore::SyntaxWarning"  # SCOOP's source raises some from Python 3.12 on.
    entry = f"from {__name__} import main; main()"
    return [sys.executable, "-P", quietly, "-c", entry, f"{__package__}.{program}"]


def worker_variables() -> dict[str, str]:
    """Return the environment variables that every worker needs, on any host."""
    limits = ["VECLIB_MAXIMUM_THREADS", *(f"{name}_NUM_THREADS" for name in _THREADED_LIBRARIES)]
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return {"PYTHONPATH": path, WORKER_MARK: "1", **dict.fromkeys(limits, "1")}


def in_background(target: Callable[..., object], *arguments: object) -> threading.Thread:
    """Start a thread that does not keep the process alive."""
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _write_all(stream: IO[bytes], outbox: SimpleQueue[object]) -> None:
    with suppress(OSError), stream:  # Whoever reads from a dead peer deals with it.
        for message in iter(outbox.get, None):
            pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
            stream.write(b"\n")  # srun passes output on by the line.
            stream.flush()


def _read_all(stream: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # The writer died, perhaps in mid-message.
        while True:
            yield pickle.load(stream)
            stream.read(1)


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
        command: list[str],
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
        self._on_message, self._on_exit = on_message, on_exit
        self._outbox: SimpleQueue[object] = SimpleQueue()
        in_background(_write_all, self._process.stdin, self._outbox)
        self._listener = in_background(self._listen, self._process.stdout)

    @property
    def is_running(self) -> bool:
        return self._process.returncode is None

    def send(self, message: object) -> None:
        """Send a message without waiting. None hangs up, which tells the child to end."""
        self._outbox.put(message)

    def kill(self) -> None:
        """Kill the child, even a suspended one, without waiting."""
        if self.is_running:
            _kill_group(self._process.pid)

    def end(self, grace: float = 0.0) -> None:
        """Give the child ``grace`` seconds to end by itself, then kill it."""
        self.send(None)
        self._listener.join(grace)
        self.kill()
        self._process.wait()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:  # A remote shell may print first.
                if line.endswith(_GREETING):
                    break
            for message in _read_all(stream):
                self._on_message(message)
        status = self._process.wait()
        _kill_group(self._process.pid)  # A child that was killed could not clean up after itself.
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        self._on_exit(how)


class Parent:
    """The parent, seen from a child. When it hangs up, `cleanup` runs and the child ends."""

    def __init__(self) -> None:
        inbox: SimpleQueue[Any] = SimpleQueue()
        outbox: SimpleQueue[object] = SimpleQueue()
        self.receive, self.send, self.cleanup = inbox.get, outbox.put, ExitStack()
        input, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with suppress(BrokenPipeError):  # The parent has hung up already, as `_listen` will find.
            os.write(1, _GREETING)
        # What the mapped function reads or prints must not mix with the messages.
        null, descriptor = os.open(os.devnull, os.O_RDWR), output.fileno()
        os.dup2(null, 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        if sys.platform != "win32":  # A fork that kept the pipe open would hide our death.
            os.register_at_fork(after_in_child=lambda: os.dup2(null, descriptor))
        in_background(_write_all, output, outbox)
        in_background(self._listen, input, inbox)

    def _listen(self, stream: IO[bytes], inbox: SimpleQueue[Any]) -> None:
        try:
            for message in _read_all(stream):
                inbox.put(message)
            self.cleanup.close()
        finally:
            die()


def die() -> None:
    """End this child at once, from any thread."""
    _kill_group(os.getpid())
    os._exit(0)


def main() -> None:
    """Run a child's program. A normal exit could wait for ever on its threads and sockets."""
    try:
        parent = Parent()
        pkgutil.resolve_name(sys.argv[1])(parent)
    except BaseException:
        traceback.print_exc()
    os._exit(1)
