"""The study folder: a plan, and a log with one line for each finished cell."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .._replacing import naming, replacing
from ..migrations import kept_copies
from ..runs import locked

FORMAT_VERSION = 2
_FORMAT = "deap-imbalance study"
_PLAN, _LOG = "study.json", "cells.jsonl"
_WRITTEN = (_LOG, "results.csv", "report.md", "report.tex", "report.html", "tables", "figures")

Outcomes = dict[str, dict[str, Any]]


def read(folder: Path) -> tuple[dict[str, Any], Outcomes]:
    """Return the last run's plan, and each cell's latest outcome by its key."""
    plan = _plan(folder)
    return plan, _outcomes(folder, plan.get("log_bytes", -1))


def _plan(folder: Path) -> dict[str, Any]:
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
    return plan


def _outcomes(folder: Path, size: int = -1) -> Outcomes:
    """Return the outcomes in the log, or in its first `size` bytes."""
    outcomes = {}
    with suppress(FileNotFoundError), (folder / _LOG).open("rb") as log:
        for line in log.read(size).splitlines():
            # A line that a kill cut short is no JSON, and its cell simply runs again.
            with suppress(ValueError, KeyError, TypeError):
                outcome = json.loads(line)
                outcomes[outcome["key"]] = outcome
    return outcomes


def keeps_copies(folder: str | os.PathLike[str] | None) -> bool:
    """Tell whether a folder holds a study whose splits ignore copies, as they then always will."""
    if folder is None or not Path(folder, _PLAN).exists():
        return False
    return kept_copies(_plan(Path(folder)))


@contextmanager
def holding(folder: Path) -> Iterator[Outcomes]:
    """Lock the folder for a study, and give every outcome that it has stored."""
    with locked(folder):
        taken = [name for name in _WRITTEN if (folder / name).exists()]
        if (folder / _PLAN).exists():
            _plan(folder)  # Or refuse.
        elif taken:
            raise FileExistsError(
                f"{folder} holds no study, and its {taken[0]} would be overwritten; "
                "choose another folder"
            )
        yield _outcomes(folder)


@contextmanager
def running(folder: Path, plan: dict[str, Any]) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Give a function that stores an outcome of the plan.

    A finished study keeps its own plan, and its view of the log, until this one has ended.
    """
    earlier, outcomes = read(folder) if (folder / _PLAN).exists() else ({"cells": []}, {})
    if earlier["cells"] and all(cell["key"] in outcomes for cell in earlier["cells"]):
        _write_plan(folder, {"log_bytes": (folder / _LOG).stat().st_size} | earlier)
    else:
        _write_plan(folder, plan)
    with naming(folder / _LOG), (folder / _LOG).open("a+b") as log:
        if log.tell():
            log.seek(-1, os.SEEK_END)
            if log.read(1) != b"\n":
                log.write(b"\n")  # A torn last line must not spoil the next.

    def store(outcome: dict[str, Any]) -> None:
        with naming(folder / _LOG), (folder / _LOG).open("ab") as log:
            log.write(json.dumps(outcome).encode() + b"\n")

    yield store
    _write_plan(folder, plan)


def _write_plan(folder: Path, plan: dict[str, Any]) -> None:
    with replacing(folder / _PLAN) as path:
        stamped = {"format": _FORMAT, "version": FORMAT_VERSION, **plan}
        path.write_text(json.dumps(stamped) + "\n", encoding="utf-8")
