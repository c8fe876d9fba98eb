"""The folder that the command writes. docs/run-folder.md describes every file in it."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import pandas as pd

from .._replacing import replacing
from ..data import write_csv
from ..migrations import (
    REPLACED_RUN,
    recover_replaced_run,
    refuse_users_model_file,
    upgraded_settings,
)
from ..tools import History
from ._disk import FORMAT_VERSION, locked
from ._files import (
    CHECKPOINT,
    FILES,
    FOLDS,
    METRICS,
    RESULTS,
    ROWS,
    SCORES,
    SETTINGS,
    WARNINGS,
    mirror,
    remove,
)
from ._rows import Rows
from ._scores import Scores
from ._settings import Settings
from ._state import read_history

_LOCK, _IN_PROGRESS, _WHOLE = ".lock", "run-in-progress", ".whole-run"
_SET_ASIDE = ".earlier-progress"


class RunFolder:
    """Reads a run at any time, and writes it inside `starting` or `continuing`.

    A run that replaces or extends another grows in a subfolder, and the other stays as it is. One
    rename then marks the new one as whole. From that moment it is the run that is read, though
    its files have yet to be copied up.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root = Path(path)
        self._is_replacing = False

    @property
    def path(self) -> Path:
        """Where the run's files are."""
        if self._is_replacing:
            return self.root / _IN_PROGRESS
        return self.root / _WHOLE if (self.root / _WHOLE).exists() else self.root

    @property
    def replacement(self) -> Path | None:
        """The folder of an unfinished run that is to take this one's place, if there is one."""
        folder = self.root / _IN_PROGRESS
        return folder if (folder / SETTINGS).exists() else None

    def owns(self, path: Path) -> bool:
        """Say whether a path is one of the run's own files."""
        own = {(self.root / name).resolve() for name in (*FILES, _IN_PROGRESS, _WHOLE)}
        return not own.isdisjoint([path.resolve(), *path.resolve().parents])

    def settings(self) -> Settings:
        """Return what run.json holds."""
        if not (self.path / SETTINGS).is_file():
            why = f"it has no {SETTINGS}" if self.path.is_dir() else "there is no such folder"
            if (self.root / REPLACED_RUN).exists():
                why = "a killed overwrite moved it aside, and 'deap-imbalance resume' restores it"
            raise FileNotFoundError(f"{self.path} is not a run of 'deap-imbalance evolve': {why}")
        with self._reading(SETTINGS) as path:
            stored = upgraded_settings(json.loads(path.read_bytes()))
            if stored["format"] <= FORMAT_VERSION:
                for each in fields(Settings):
                    kind: Any = dict if get_origin(each.type) is dict else each.type
                    if not isinstance(stored[each.name], kind):
                        raise TypeError(each.name)
                return Settings(*(stored[each.name] for each in fields(Settings)))
        raise ValueError(f"{path} has format {stored['format']}; upgrade deap_imbalance to open it")

    def rows(self) -> Rows:
        """Return the training and test rows."""
        with self._reading(ROWS) as path:
            return Rows.load(path)

    def generation(self) -> int | None:
        """Return the number of the last generation saved, if there is one."""
        return len(read_history(self.path)) - 1 if (self.path / CHECKPOINT).exists() else None

    def warnings(self) -> list[str]:
        """Return the warnings that the run has given."""
        return self.read_json(WARNINGS) if (self.path / WARNINGS).exists() else []

    def fold(self, number: int) -> Path:
        """Return where one fold of a cross-validated run keeps its checkpoint."""
        return self.path / FOLDS / str(number + 1)

    def results(self) -> tuple[dict[str, Any], Scores] | None:
        """Return the metrics and the test scores, or None if the run is not finished."""
        if not (self.path / METRICS).exists():
            return None
        with self._reading(METRICS) as path:
            metrics = json.loads(path.read_bytes())
            generation = metrics["generation"]
        if generation != self.generation():
            return None
        with self._reading(SCORES) as path, path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            return metrics, Scores(stored["predicted"], stored["shares"], stored["true"])

    def read_json(self, name: str) -> Any:
        """Return the content of one of the run's files."""
        with self._reading(name) as path:
            return json.loads(path.read_bytes())

    def check_free(self, *, overwrite: bool) -> None:
        """Refuse a folder in which a new run would replace anything unasked."""
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(f"{self.path} is not a folder; choose another `out=`")
        present = [name for name in FILES if (self.path / name).exists()]
        if present == [ROWS] and (self.path / _LOCK).exists():
            return  # A start that was killed before it had settings to resume from.
        is_a_run = ROWS in present or CHECKPOINT in present or (self.root / REPLACED_RUN).exists()
        if present and not is_a_run:
            raise FileExistsError(
                f"{self.path} is not a run, and a run would replace its {present[0]}; "
                "choose another `out=`"
            )
        if present and not overwrite:
            raise FileExistsError(
                f"{self.path} holds an earlier run; continue it with 'deap-imbalance resume', "
                "replace it with `overwrite=`, or choose another `out=`"
            )

    @contextmanager
    def starting(self, settings: Settings, rows: Rows, *, overwrite: bool) -> Iterator[None]:
        """Hold the folder for a new run. If that fails before a checkpoint, undo everything."""
        is_new = not self.root.exists()
        with self._held():
            self.check_free(overwrite=overwrite)
            if (self.root / SETTINGS).exists() or (self.root / CHECKPOINT).exists():
                self._begin_replacement()
            try:
                with replacing(self.path / ROWS, private=True) as path:
                    rows.save(path)
                self.save_settings(settings)
                yield
            except BaseException as error:
                # A run that was only interrupted can be resumed from its settings and rows.
                needed = CHECKPOINT if isinstance(error, Exception) else SETTINGS
                if not (self.path / needed).exists():
                    self._undo(is_new=is_new)
                raise

    @contextmanager
    def continuing(self) -> Iterator[Settings]:
        """Hold the folder of an existing run, and give the settings of what is to go on."""
        if not (self.root / REPLACED_RUN).exists():
            self.settings()  # Before locking, which would create a mistyped folder.
        with self._held():
            self._is_replacing = self.replacement is not None
            if self._is_replacing or not (self.root / METRICS).exists():
                self._sweep()
                yield self.settings()
                return
            settings, reached = self.settings(), self.generation()
            try:
                self._begin_replacement()
                mirror(self.root, self.path)
                yield settings
            except Exception:
                if self._is_replacing and self.generation() in (None, reached):
                    self._undo(is_new=False)
                raise

    def save_settings(self, settings: Settings) -> None:
        """Write run.json."""
        self.save_json(SETTINGS, {"format": FORMAT_VERSION, **asdict(settings)})

    def save_warnings(self, said: list[str]) -> None:
        """Add to the run's warnings."""
        if said:
            self.save_json(WARNINGS, list(dict.fromkeys([*self.warnings(), *said])))

    def save_results(
        self,
        metrics: dict[str, Any],
        scores: Scores,
        rows: Rows,
        history: History,
        front: pd.DataFrame,
    ) -> None:
        """Write the tables, and last the metrics, which mark the run as finished."""
        scored = scores.to_frame(rows.classes)
        scored.insert(0, "row", rows.test_rows if rows.folds is None else scored.index)
        if rows.folds is not None:
            scored.insert(1, "fold", rows.folds + 1)
        tables = {"history": history.to_frame(), "front": front.reset_index(), "scores": scored}
        for name, table in tables.items():
            write_csv(table, self.path / f"{name}.csv")
        with replacing(self.path / SCORES) as path:
            arrays: dict[str, Any] = {"true": scores.true, "predicted": scores.predicted}
            np.savez(path, **arrays, shares=scores.probabilities)
        self.save_json(METRICS, metrics)
        if self._is_replacing:
            self.path.rename(self.root / _WHOLE)
            self._is_replacing = False
            self._settle()

    def drop_results(self) -> None:
        """Remove the tables and figures of a generation that is no longer the last."""
        for name in RESULTS:
            remove(self.path / name)

    def save_json(self, name: str, content: Any) -> None:
        """Write one of the run's files as JSON."""
        self.save_text(name, json.dumps(content, indent=2, ensure_ascii=False))

    def save_text(self, name: str, text: str) -> None:
        """Write one of the run's files."""
        with replacing(self.path / name) as path:
            path.write_text(f"{text}\n", "utf-8")

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError(f"{self.path / name} is damaged or is not a run's {name}") from error

    @contextmanager
    def _held(self) -> Iterator[None]:
        """Lock the folder, and finish or clear what a killed writer left."""
        with locked(self.root):
            recover_replaced_run(self.root)
            self._settle()
            refuse_users_model_file(self.root)
            self._sweep()
            remove(self.root / _SET_ASIDE)
            try:
                yield
            finally:
                remove(self.root / _SET_ASIDE)
                self._is_replacing = False

    def _begin_replacement(self) -> None:
        if self.replacement:  # Kept until it is clear that the new one can start.
            self.replacement.rename(self.root / _SET_ASIDE)
        self._is_replacing = True
        remove(self.path)
        self.path.mkdir()

    def _settle(self) -> None:
        """Copy a whole replacement's files to where they belong."""
        if (whole := self.root / _WHOLE).exists():
            mirror(whole, self.root)
        remove(whole)

    def _undo(self, *, is_new: bool) -> None:
        if self._is_replacing:
            remove(self.path)
            with suppress(FileNotFoundError):
                (self.root / _SET_ASIDE).rename(self.path)
            return
        for name in FILES:
            remove(self.root / name)
        if is_new:
            remove(self.root / _LOCK)
            with suppress(OSError):
                self.root.rmdir()

    def _sweep(self) -> None:
        """Remove half-written files, less figures, which another process may be drawing."""
        for suffix in ("json", "npz", "csv", "txt"):
            for abandoned in self.path.glob(f".*.partial.{suffix}"):
                abandoned.unlink()
