"""CSV files in which a spreadsheet runs none of the user's text as a formula."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TextIO

import pandas as pd

from .._replacing import replacing
from ._spellings import number


def write_csv(frame: pd.DataFrame, path: str | PathLike[str] | TextIO) -> None:
    """Write a table as UTF-8 CSV, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, in the header
    too. :func:`read` takes it off again.

    Parameters
    ----------
    frame : DataFrame
        The table.
    path : path or text stream
        Where to write it. A file is replaced whole, or left as it was if the writing fails.

    Examples
    --------
    >>> import sys
    >>> write_csv(pd.DataFrame({"label": ["=1+1", "-1"], "score": [0.5, -2.0]}), sys.stdout)
    label,score
    '=1+1,0.5
    -1,-2.0
    """
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_guarded(cell) for cell in frame.iloc[:, position]]
            safe.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    safe.columns = pd.Index([_guarded(name) for name in frame.columns], tupleize_cols=False)
    write = partial(safe.to_csv, index=False, lineterminator="\n")
    if not isinstance(path, str | PathLike):
        write(path)
        return
    file = Path(path).expanduser()
    zipped = {"method": "zip", "archive_name": file.stem}  # Or it is named after the temporary.
    with replacing(file) as temporary:
        write(temporary, compression=zipped if file.suffix == ".zip" else "infer")


def unguarded(text: str) -> str:
    """Undo what :func:`write_csv` does to a cell."""
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def _guarded(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # The csv module leaves a lone carriage return unquoted, where it would start a new row.
    text = cell.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if _is_formula(text) else text


def _is_formula(text: str) -> bool:
    text = text.strip()
    # A bare sign or a signed number, both common as labels, computes nothing.
    harmless = text in ("+", "-") or number(text) is not None
    return text.startswith(("=", "+", "-", "@")) and not harmless
