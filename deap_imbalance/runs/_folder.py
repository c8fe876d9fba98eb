"""The folder that the command writes. docs/run-folder.md describes every file in it."""

import json
import os
import shutil
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import pandas as pd

from .._provenance import versions as current_versions
from .._replacing import replacing
from ..data import TableEncoder, write_csv
from ..migrations import split_options
from ..tools import History
from ._disk import FORMAT_VERSION, locked
from ._rows import Rows
from ._scores import Scores
from ._state import FILE_NAME as CHECKPOINT
from ._state import read_history

SETTINGS, ROWS, METRICS, SCORES = "run.json", "rows.npz", "metrics.json", "scores.npz"
_OF_MODELS = "scorecard.json", "scorecard.txt"
PAGE, _WARNINGS = "report.html", "warnings.json"
_FIGURES = (
    *("front", "fronts", "front-grid", "objectives"),
    *("hypervolume", "held-out-front", "parallel-coordinates", "sizes"),
    *("roc-curve", "precision-recall-curve", "confusion-matrix"),
)
# In the order of removal: first the file that marks a run as finished.
_RESULTS = (
    *(METRICS, SCORES, "scores.csv", "history.csv", "front.csv", "fronts.gif", *_OF_MODELS),
    *(f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf", "svg")),
    PAGE,
)
_FOLDS = "fold-checkpoints"
_FILES = (*_RESULTS, _WARNINGS, SETTINGS, CHECKPOINT, _FOLDS, ROWS)
_LOCK, _SET_ASIDE = ".lock", ".replaced-run"


@dataclass(frozen=True)
class Settings:
    """What a run was asked to do: the content of run.json."""

    method: str
    parameters: dict[str, Any]
    data: str
    split: str
    positive: int | str
    reading: dict[str, Any]
    versions: dict[str, str] = field(default_factory=current_versions)
    copies: int = 0
    splitting: dict[str, Any] = field(default_factory=dict)

    def columns(self, estimator: Any, rows: Rows) -> dict[str, list[str]]:
        """Return the ``columns`` that a fitted estimator is given, and those ``left_out``."""
        try:
            encoder = estimator.model_.schema.encoder
        except AttributeError:  # The run is not finished, or its model is the user's own.
            with warnings.catch_warnings(action="ignore"):
                encoder = TableEncoder().fit(rows.training()[0])
        pairs = list(zip(encoder.column_names(), encoder.categories_, strict=True))
        splitting = filter(None, [self.reading["groups"], self.reading.get("time")])
        unused = [name for name, values in pairs if values == []]
        return {
            "columns": [name for name, values in pairs if values != []],
            "left_out": [*self.reading["drop"], *splitting, *unused],
        }

    def changed_versions(self) -> str:
        """Name the libraries that are not those that the run began with."""
        return ", ".join(
            f"{name} {self.versions[name]} (now {now})"
            for name, now in current_versions().items()
            if name != "python" and self.versions.get(name, now) != now
        )


class RunFolder:
    """Reads a run at any time, and writes it inside `starting` or `continuing`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def owns(self, path: Path) -> bool:
        """Say whether a path is one of the run's own files."""
        return path.resolve() in {(self.path / name).resolve() for name in _FILES}

    def settings(self) -> Settings:
        """Return what run.json holds."""
        if not (self.path / SETTINGS).is_file():
            why = f"it has no {SETTINGS}" if self.path.is_dir() else "there is no such folder"
            raise FileNotFoundError(f"{self.path} is not a run of 'deap-imbalance evolve': {why}")
        with self._reading(SETTINGS) as path:
            stored = {"copies": 0} | json.loads(path.read_bytes())  # Format 1 did not count them.
            if stored["format"] <= FORMAT_VERSION:
                stored.setdefault("splitting", split_options(stored["split"]))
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
        return self.read_json(_WARNINGS) if (self.path / _WARNINGS).exists() else []

    def fold(self, number: int) -> Path:
        """Return where one fold of a cross-validated run keeps its checkpoint."""
        return self.path / _FOLDS / str(number + 1)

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
        present = [name for name in _FILES if (self.path / name).exists()]
        if present == [ROWS] and (self.path / _LOCK).exists():
            return  # A start that was killed before it had settings to resume from.
        if present and ROWS not in present and CHECKPOINT not in present:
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
        is_new, aside = not self.path.exists(), self.path / _SET_ASIDE
        with locked(self.path):
            self.check_free(overwrite=overwrite)
            self._sweep()
            aside.mkdir()
            self._move(self.path, aside)
            try:
                with replacing(self.path / ROWS) as path:
                    rows.save(path)
                self.save_settings(settings)
                yield
            except BaseException as error:
                # A run that was only interrupted can be resumed from its settings and rows.
                needed = CHECKPOINT if isinstance(error, Exception) else SETTINGS
                if not (self.path / needed).exists():
                    self._remove(_FILES)
                    self._move(aside, self.path)
                    if is_new:
                        self._sweep()
                        self._remove((_LOCK,))
                        with suppress(OSError):
                            self.path.rmdir()
                raise
            finally:
                self._sweep()

    @contextmanager
    def continuing(self) -> Iterator[Settings]:
        """Hold the folder of an existing run, and give its settings."""
        self.settings()  # Before locking, which would create a mistyped folder.
        with locked(self.path):
            self._sweep()
            yield self.settings()

    def save_settings(self, settings: Settings) -> None:
        """Write run.json."""
        self.save_json(SETTINGS, {"format": FORMAT_VERSION, **asdict(settings)})

    def save_warnings(self, said: list[str]) -> None:
        """Add to the run's warnings."""
        if said:
            self.save_json(_WARNINGS, list(dict.fromkeys([*self.warnings(), *said])))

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

    def drop_results(self) -> None:
        """Remove the tables and figures of a generation that is no longer the last."""
        self._remove(_RESULTS)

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

    def _remove(self, names: tuple[str, ...]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    @staticmethod
    def _move(source: Path, destination: Path) -> None:
        for name in _FILES:
            with suppress(FileNotFoundError):
                (source / name).rename(destination / name)

    def _sweep(self) -> None:
        """Remove what a killed writer left, less figures, which another may be drawing."""
        shutil.rmtree(self.path / _SET_ASIDE, ignore_errors=True)
        for suffix in ("json", "npz", "csv"):
            for abandoned in self.path.glob(f".*.partial.{suffix}"):
                abandoned.unlink()
