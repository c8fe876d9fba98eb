"""A table from whatever names it, for the commands and for studies."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._bundled import NAMES, load
from ._column import typed
from ._files import read, read_folds
from ._folds import Split
from ._labels import encode_labels
from ._source import listed


def open_table(
    source: str | os.PathLike[str], folder: Path = Path(), groups: str | None = None, **reading: Any
) -> tuple[pd.DataFrame, pd.Series, list[Split] | None]:
    """Open a bundled name, a file or a folder of folds, and return the folds too if it has any."""
    if isinstance(source, str) and source in NAMES:
        if reading:
            raise ValueError(f"`{next(iter(reading))}=` is for files; {source} is a bundled table")
        return *load(source), None
    path = folder / Path(source).expanduser()
    if not path.exists():
        beside = [str(Path(source).with_name(near.name)) for near in path.parent.glob("*")]
        nearest = get_close_matches(str(source), [*NAMES, *beside], n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"those are {', '.join(NAMES)}"
        raise ValueError(f"{path}: no such file, folder or bundled table; {hint}")
    if groups is not None:  # Subjects are names, even where most are numbers.
        reading["categorical"] = [*reading.get("categorical", ()), groups]
    return read_folds(path, **reading) if path.is_dir() else (*read(path, **reading), None)


def as_read(X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Return a table in memory as the readers give one: numbers, booleans, dates and categories."""
    table = pd.DataFrame(X).infer_objects().rename(columns=str).reset_index(drop=True)
    for name in table:
        column = typed(table[name])[0]
        table[name] = column if column.dtype.kind in "biufM" else column.astype("category")
    classes, codes = encode_labels(y)
    if len(codes) != len(table):
        raise ValueError(f"X has {len(table)} rows and y has {len(codes)}")
    labels = classes.astype(np.int64) if classes.dtype.kind == "f" else classes
    return table, pd.Series(labels[codes], name=str(getattr(y, "name", None) or "label"))


def label_named(y: pd.Series, name: Any) -> Any:
    """Return the label that is spelt like `name`: a 1 may have been read as a number or as text."""
    labels = {str(label): label for label in y.unique().tolist()}
    if name not in labels.values() and str(name) not in labels:
        raise ValueError(f"`positive=` {name!r} is none of the labels, {listed(sorted(labels))}")
    return labels.get(str(name), name)
