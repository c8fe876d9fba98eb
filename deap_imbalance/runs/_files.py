"""A run's own files, and how those of one folder take the place of another's."""

import shutil
from pathlib import Path

from .._replacing import replacing
from ._state import FILE_NAME as CHECKPOINT

SETTINGS, ROWS, METRICS, SCORES = "run.json", "rows.npz", "metrics.json", "scores.npz"
MODEL, PAGE, WARNINGS, FOLDS = "model.npz", "report.html", "warnings.json", "fold-checkpoints"
_OF_MODELS = MODEL, "scorecard.json", "scorecard.txt"
_FIGURES = (
    *("front", "fronts", "front-grid", "objectives"),
    *("hypervolume", "held-out-front", "parallel-coordinates", "sizes"),
    *("roc-curve", "precision-recall-curve", "confusion-matrix"),
)
# In the order of removal: first the file that marks a run as finished.
RESULTS = (
    *(METRICS, SCORES, "scores.csv", "history.csv", "front.csv", "fronts.gif", *_OF_MODELS),
    *(f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf", "svg")),
    PAGE,
)
FILES = (SETTINGS, *RESULTS, WARNINGS, CHECKPOINT, FOLDS, ROWS)
_DISCARDED = ".discarded"


def mirror(source: Path, destination: Path) -> None:
    """Give `destination` just the files of the run in `source`. It is safe to stop and repeat.

    The settings come last, so that a new folder is no run until it is whole.
    """
    for name in reversed(FILES):
        if not (source / name).exists():
            remove(destination / name)
        elif name == FOLDS:
            remove(destination / name)
            shutil.copytree(source / name, destination / name)
        else:
            _copy(source / name, destination / name)


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there, such that no half of a folder has its name."""
    discarded = path.with_name(_DISCARDED)
    shutil.rmtree(discarded, ignore_errors=True)
    if path.is_dir():
        shutil.rmtree(path.rename(discarded), ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _copy(source: Path, destination: Path) -> None:
    is_private = source.name == ROWS or (source.name == MODEL and not source.stat().st_mode & 0o077)
    with replacing(destination, private=is_private) as temporary:
        shutil.copyfile(source, temporary)
