"""Errors and warnings as single lines, with the library's options spelt as flags."""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ._options import flag_of

PROGRAM = "deap-imbalance"


def say(kind: str, *parts: str) -> None:
    """Write a line to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(f"{PROGRAM}: {kind}: {'; '.join(map(_line, parts))}", file=sys.stderr)


@contextmanager
def noting_warnings(show: Callable[..., None]) -> Iterator[list[str]]:
    """Show each warning once, as ``warnings.showwarning`` would, and give the list of them."""
    said: list[str] = []

    def note(message: Warning | str, *where: Any, **more: Any) -> None:
        if (line := _line(str(message))) not in said:
            said.append(line)
            show(message, *where, **more)

    with warnings.catch_warnings():
        warnings.showwarning = note
        yield said


def _line(text: str) -> str:
    text = " ".join(map(str.strip, text.splitlines())).rstrip(".")
    text = text.replace("`header=False`", "--no-header").replace("`header=True`", "--header")
    return re.sub(r"`([a-z_]+)=([^`]*)`", lambda m: f"{flag_of(m[1])} {m[2]}".strip(), text)


def note_replacement(folder: Any) -> None:
    """Say that a command goes by the earlier run, where another is under way in its folder."""
    if folder.replacement:
        say("note", f"{folder.replacement} is unfinished, so the run before it is used")
