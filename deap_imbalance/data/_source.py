"""A file as text, the user's options for reading it, and messages that point into it."""

import io
import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 100_000
_EXTRAS = {".parquet": "parquet", ".xlsx": "excel"}
_DELIMITERS = set(string.punctuation + " \t") - {'"'}


@dataclass(frozen=True)
class Options:
    """The user's answers to what a file leaves open; see :func:`deap_imbalance.data.read`."""

    target: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    missing: Sequence[str] = ()
    categorical: Sequence[str] = ()
    drop: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("missing", "categorical", "drop"):
            given = getattr(self, name)
            values = [given] if np.isscalar(given) else given
            object.__setattr__(self, name, () if given is None else tuple(map(str, values)))
        if self.delimiter in ("tab", r"\t"):  # a real tab is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and self.delimiter not in _DELIMITERS:
            raise ValueError(
                f"delimiter must be a punctuation mark, a space or 'tab', not {self.delimiter!r}"
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.header is not None and not isinstance(self.header, bool):
            raise TypeError(f"header must be True, False or None, not {self.header!r}")
        if not isinstance(self.skip, int) or self.skip < 0:
            raise ValueError(f"skip must be a number of lines, not {self.skip!r}")


def fault(path: Path, line: int, message: str) -> ValueError:
    """Return an error that names the file and the line."""
    return ValueError(f"{path}, line {line}: {message}")


def shown(text: object) -> str:
    """Quote a value for a message: on one line, and short."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(values: Iterable[object]) -> str:
    """Quote the first few values for a message."""
    first = [shown(value) for value in islice(values, 9)]
    return ", ".join([*first[:8], "..."] if len(first) > 8 else first)


def check_size(path: Path, rows: int, columns: int) -> None:
    """Refuse a table past the limits, before memory is spent on it."""
    if columns > MAX_COLUMNS:
        raise ValueError(f"{path}: more than the limit of {MAX_COLUMNS:,} columns")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{path}: more than the limit of {MAX_CELLS:,} cells (rows x columns)")


def read_utf8(path: Path, options: Options) -> tuple[bytes, bool]:
    """Return a file's text, and whether the file holds just that. Skipped lines are blank."""
    too_large = ValueError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            # Neither a pipe nor an archive tells its size, so the read is bounded too.
            data = saved = opened.handle.read(MAX_BYTES + 1)
            is_plain = path.is_file() and not opened.compression["method"]
    except PermissionError:
        raise
    except Exception as error:  # Each kind of archive has errors of its own.
        raise ValueError(f"{path}: cannot be read or unpacked: {error}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    if (suffix := path.suffix.lower()) in _EXTRAS:
        data, options = _as_csv(path, data, suffix), Options(skip=options.skip)
    if options.encoding != "utf-8" or not data.isascii() or b"\0" in data:
        data = _recoded(path, data, options.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    *skipped, rest = data.split(b"\n", options.skip)
    data = b"\n" * len(skipped) + (rest if len(skipped) == options.skip else b"")
    return data, is_plain and data == saved


def _recoded(path: Path, data: bytes, encoding: str) -> bytes:
    advice = (
        "name its encoding, such as cp1252 or utf-16, with `encoding=`; "
        "a workbook's name must end in .xlsx, and an archive's in .gz, .zip or the like"
    )
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise fault(path, line, f"not {encoding} text; {advice}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise fault(path, line, f"a NUL character, so not {encoding} text; {advice}")
    # An accent may be stored with its letter or after it; both must make one label.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "")).encode()


def implied(path: Path, options: Options) -> Options:
    """Return the options with what a workbook or a Parquet file settles by itself."""
    if (suffix := path.suffix.lower()) == ".parquet":
        return replace(options, delimiter=",", decimal=".", header=True, skip=0)
    return replace(options, delimiter=",") if suffix in _EXTRAS else options


def _as_csv(path: Path, data: bytes, suffix: str) -> bytes:
    """Return a Parquet table or a workbook's first sheet as CSV, to be read by the same rules."""
    try:
        if suffix == ".parquet":
            return pd.read_parquet(io.BytesIO(data)).to_csv(index=False).encode()
        sheet = pd.read_excel(
            io.BytesIO(data), header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
        return sheet.to_csv(index=False, header=False).encode()
    except ImportError:
        extra = f"pip install 'deap-imbalance[{_EXTRAS[suffix]}]'"
        raise ValueError(f"{path}: reading {suffix} files needs an extra: {extra}") from None
    except Exception as error:
        raise ValueError(f"{path}: not a readable {suffix} file: {error}") from None
