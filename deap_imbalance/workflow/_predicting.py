"""A stored model, with what it takes to read a file of new rows for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from .. import data
from ..data import Reading, listed, read_keeping
from ..runs import RunFolder
from ._stored import model_file, model_in_file, refit

_LOOKED_AT = 200  # Bytes. One line of no more is no table and no model.


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model, where it came from, and the columns that it was trained on."""

    path: Path
    run: RunFolder | None
    model: Any
    like: pd.DataFrame  # A table with the training columns' names and types.
    reading: Reading

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open a model file, a scorecard's JSON or a run's folder."""
        if not path.exists():
            raise FileNotFoundError(f"{path} is no model file or run: there is no such path")
        if not path.is_dir():
            return cls._of_file(path, None)
        run = RunFolder(path)
        reading = run.settings().for_new_rows()
        if file := model_file(run):
            return cls._of_file(file, run)
        rows = run.rows()
        return cls(path, run, refit(run), rows.table(rows.train), reading)

    @classmethod
    def _of_file(cls, path: Path, run: RunFolder | None) -> Self:
        model = model_in_file(path)
        encoder = getattr(model, "model_", model).schema_.encoder
        return cls(path, run, model, encoder.like(), encoder.reading)

    @property
    def needed(self) -> Any:
        """The positions of the columns that the model uses; all, if it is the user's own."""
        fitted = getattr(self.model, "model_", self.model)
        return fitted._columns_used() if hasattr(fitted, "_columns_used") else slice(None)

    def read(
        self, path: Path, keep: list[str], given: dict[str, Any]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return new rows, each cell meaning what it did in training, and the columns to keep."""
        options: dict[str, Any] = {"target": self.reading.target} | given
        options["missing"] = [*self.reading.missing, *given.get("missing", [])]
        options["drop"] = [*self.reading.drop, *given.get("drop", [])]
        if not path.is_dir():
            return read_keeping(path, self.like, keep, self.needed, **options)
        if keep:
            raise ValueError(f"--keep needs a file, and {path} is a folder")
        like = self.like.iloc[:, self.needed]
        options["categorical"] = [*like.select_dtypes("category"), *given.get("categorical", [])]
        X, _ = data.read(path, **options)
        if absent := [name for name in like if name not in X]:
            raise ValueError(f"{path}: lacks the training data's {listed(absent)}")
        return X[like.columns], X[[]]

    def check_out(self, out: Path, rows: Path) -> None:
        """Refuse to write predictions over anything of value but earlier ones."""
        inputs = [self.path, rows]
        if self.run:
            recorded = self.run.settings().reading
            inputs += [Path(recorded[name]) for name in ("data", "test") if name in recorded]
        runs = [RunFolder(each) for each in out.absolute().parents if (each / "run.json").exists()]
        is_input = out.is_file() and any(each.exists() and out.samefile(each) for each in inputs)
        if is_input or any(run.owns(out) for run in runs):
            raise ValueError(f"`out=` would replace {out}, an input; choose another file")
        if out.is_file() and _has_other_content(out):
            raise ValueError(
                f"`out=` would replace {out}, which holds no predictions and may be an input; "
                "choose another file, or delete that one first"
            )


def _has_other_content(path: Path) -> bool:
    """Tell a file that is neither a table of predictions nor as good as empty."""
    with path.open("rb") as file:
        if len(file.read(_LOOKED_AT).splitlines()) < 2 and not file.read(1):
            return False
    try:
        names = pd.read_csv(path, nrows=0).columns
    except Exception:  # Whatever else it is.
        return True
    return not ("predicted" in names and names.str.startswith("score_").any())
