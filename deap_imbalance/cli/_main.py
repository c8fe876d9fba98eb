"""Parsing the command line, and turning errors, warnings and signals into one line each."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any, NoReturn

from .. import register
from .._own_code import place_in_own_code
from . import _options, evolve, plot, predict, resume, study
from ._messages import PROGRAM, noting_warnings, say

# Schedulers and launchers often deliver one stop twice. The echo must not cut the saving short.
_ECHO_SECONDS = 5


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break with the next new option.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: error: {message} (see '{self.prog} --help')\n")


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command.

    Parameters
    ----------
    arguments : list of str, optional
        By default, those of the process.

    Returns
    -------
    int
        The exit status: 0, 1 after an error, or 128 plus the number of a signal.

    Examples
    --------
    >>> main(["resume", "no-such-folder"])
    1
    """
    atexit.register(gc.freeze)  # Or the exit spends up to a second collecting the libraries.
    try:
        with _stopping_on_signals(), noting_warnings(_warn) as said:
            _load_plugins(arguments)
            args = _parser().parse_args(arguments, argparse.Namespace(warnings=said))
            register.load_installed()
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, SyntaxError) as error:
        if place := place_in_own_code(error):
            error.add_note(place)
        say("error", _cause(error), *getattr(error, "__notes__", ()))
        return 1
    except _Stopped as stop:
        say("stopped", stop.signal.name, *getattr(stop, "__notes__", ()))
        return 128 + stop.signal
    return 0


def _load_plugins(arguments: Sequence[str] | None) -> None:
    """Load each ``--plugin`` before the rest is parsed, so that the help knows its names too."""
    _options.add_plugin(parser := _Parser(prog=PROGRAM, add_help=False))
    for plugin in parser.parse_known_args(arguments)[0].plugin:
        register.load(plugin)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog=PROGRAM,
        description="Evolve classifiers for data with a rare class.",
        epilog=f"Start with '{PROGRAM} evolve'. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {version(PROGRAM)}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in evolve, resume, predict, plot, study:
        command.add_parser(subparsers)
    for each in parser, *subparsers.choices.values():
        _options.add_plugin(each)
    return parser


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def _warn(message: Warning | str, *where: Any, **more: Any) -> None:
    say("warning", str(message))


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Unwind on Ctrl-C, SIGTERM and a hang-up, so that runs are saved and workers are ended."""
    deaf_until = 0.0

    def stop(number: int, frame: Any) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _ECHO_SECONDS
            raise _Stopped(number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name in "SIGINT", "SIGTERM", "SIGHUP":
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) not in (signal.SIG_IGN, None):
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        yield
