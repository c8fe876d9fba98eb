"""The study folder: a plan, and a log with one line for each finished cell."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .._replacing import naming, replacing
from ..runs import locked

FORMAT_VERSION = 2
_FORMAT = "deap-imbalance study"
_PLAN, _LOG = "study.json", "cells.jsonl"
_WRITTEN = (_LOG, "results.csv", "report.md", "report.tex", "report.html", "tables", "figures")

Outcomes = dict[str, dict[str, Any]]


def read(folder: Path) -> tuple[dict[str, Any], Outcomes]:
    """Return the last run's plan, and each cell's latest outcome by its key."""
    if not (folder / _PLAN).exists():
        raise FileNotFoundError(f"{folder} holds no study: it has no {_PLAN}")
    try:
        plan = json.loads((folder / _PLAN).read_bytes())
    except ValueError as error:
        raise ValueError(f"{folder / _PLAN} is damaged ({error})") from None
    if not isinstance(plan, dict) or plan.get("format") != _FORMAT:
        raise ValueError(f"{folder / _PLAN} was not written by a study; choose another folder")
    if plan["version"] > FORMAT_VERSION:
        raise ValueError(
            f"{folder} is in format {plan['version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade deap-imbalance"
        )
    outcomes = {}
    with suppress(FileNotFoundError), (folder / _LOG).open("rb") as log:
        for line in log:
            # A line that a kill cut short is no JSON, and its cell simply runs again.
            with suppress(ValueError, KeyError, TypeError):
                outcome = json.loads(line)
                outcomes[outcome["key"]] = outcome
    return plan, outcomes


def begun(folder: str | os.PathLike[str] | None) -> tuple[int, bool]:
    """Return the format that a study was begun in, and whether its splits ignore copies."""
    if folder is None or not Path(folder, _PLAN).exists():
        return FORMAT_VERSION, False
    plan = read(Path(folder))[0]
    return plan.get("begun", plan["version"]), plan.get("keep_copies", True)


@contextmanager
def writing(
    folder: Path, plan: dict[str, Any]
) -> Iterator[tuple[Outcomes, Callable[[dict[str, Any]], None]]]:
    """Lock the folder and save the plan; give what is stored, and a function to store more."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if (folder / _PLAN).exists():
            outcomes = read(folder)[1]
        elif taken := [name for name in _WRITTEN if (folder / name).exists()]:
            raise FileExistsError(
                f"{folder} holds no study, and its {taken[0]} would be overwritten; "
                "choose another folder"
            )
        else:
            outcomes = {}
        with replacing(folder / _PLAN) as path:
            stamped = {"format": _FORMAT, "version": FORMAT_VERSION, **plan}
            path.write_text(json.dumps(stamped) + "\n", encoding="utf-8")
        with naming(folder / _LOG), (folder / _LOG).open("a+b") as log:
            if log.tell():
                log.seek(-1, os.SEEK_END)
                if log.read(1) != b"\n":
                    log.write(b"\n")  # A torn last line must not spoil the next.

        def store(outcome: dict[str, Any]) -> None:
            with naming(folder / _LOG), (folder / _LOG).open("ab") as log:
                log.write(json.dumps(outcome).encode() + b"\n")

        yield outcomes, store
