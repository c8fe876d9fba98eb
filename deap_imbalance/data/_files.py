"""Reading files into a data frame and its labels."""

import io
from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._arff import is_arff, parse_arff
from ._column import Column
from ._delimited import parse_delimited
from ._folds import Split
from ._keel import fold_files, share_rows, stack
from ._source import Options, implied, listed, read_utf8, shown
from ._table import Table, as_labels


def read(
    path: str | PathLike[str],
    *,
    target: str | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    missing: Sequence[str] = (),
    categorical: Sequence[str] = (),
    drop: Sequence[str] = (),
    like: tuple[pd.DataFrame, pd.Series] | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Read a labelled table from a KEEL, ARFF, CSV, TSV, Parquet or Excel file.

    Most files need no option. Where one could be read in two ways, the error names the line
    and the option that settles it.

    Parameters
    ----------
    path : path
        The file, which may be compressed, or a folder of KEEL folds, which gives each row once.
    target : str, optional
        The column of labels. By default the declared output, else the last column. Without a
        header, columns are named ``column_1``, ``column_2`` and so on.
    encoding : str, default "utf-8"
        The text encoding.
    delimiter : str, optional
        The character between cells. By default a comma, semicolon, tab, bar or space, as found.
    decimal : {".", ","}, optional
        The decimal mark; the other one then groups thousands. By default as found.
    header : bool, optional
        Whether the table's first row names the columns. By default as found.
    skip : int, default 0
        Lines to pass over at the top. A plain title needs none.
    missing : list of str, optional
        More spellings of a missing value, such as ``"-999"``. They never apply to labels.
    categorical : list of str, optional
        Columns to read as categories, though they hold numbers.
    drop : list of str, optional
        Columns to leave out.
    like : (DataFrame, Series), optional
        The training data, when ``path`` is its test file: the result has the same columns,
        types and classes.

    Returns
    -------
    X : DataFrame
        Columns of floats, booleans, dates and categories.
    y : Series
        The labels: integers if all are written as plain integers, else their text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "loans.csv")
    ...     _ = path.write_text("rate;region;outcome\n1,5;NA;paid\n;EU;default\n")
    ...     X, y = read(path)
    >>> X
       rate region
    0   1.5     NA
    1   NaN     EU
    >>> y.tolist()
    ['paid', 'default']
    """
    path = Path(path)
    options = Options(
        target, encoding, delimiter, decimal, header, skip, missing, categorical, drop
    )
    if like is not None:
        return _read_test_file(path, *like, options)
    if path.is_dir():
        return read_folds(path, **vars(options))[:2]
    X, labels, name = _read_file(path, options)
    return X, as_labels(labels, name, path)


def read_folds(
    folder: str | PathLike[str], **options: Any
) -> tuple[pd.DataFrame, pd.Series, list[Split]]:
    r"""Read a folder of KEEL folds as one table and its own splits.

    Parameters
    ----------
    folder : path
        A folder with ``NAME-5-1tra.dat``, ``NAME-5-1tst.dat`` and so on.
    **options
        As for :func:`read`.

    Returns
    -------
    X : DataFrame
    y : Series
        Every row once, in the order of the test files.
    splits : list of (ndarray, ndarray)
        Each fold's training and test rows, in the order of its files. scikit-learn takes the
        list as ``cv``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> head = "@relation toy\n@attribute x real\n@attribute y {a, b}\n@data\n"
    >>> one, two = head + "1, a\n2, b\n", head + "3, a\n4, b\n"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name, text in {"1tra": two, "1tst": one, "2tra": one, "2tst": two}.items():
    ...         _ = pathlib.Path(folder, f"toy-2-{name}.dat").write_text(text)
    ...     X, y, splits = read_folds(folder)
    >>> X["x"].tolist(), splits[0]
    ([1.0, 2.0, 3.0, 4.0], (array([2, 3]), array([0, 1])))
    """
    folder, settings = Path(folder), Options(**options)
    paths = fold_files(folder)
    frames, labels, names = zip(*(_read_file(path, settings) for path in paths), strict=True)
    stacked = Column.of(np.concatenate([column.rows() for column in labels]))
    X, y = stack(list(frames), paths), as_labels(stacked, names[0], folder)
    rows, splits = share_rows(X, y, [len(frame) for frame in frames], folder)
    return X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True), splits


def read_rows(path: str | PathLike[str], like: pd.DataFrame, **options: Any) -> pd.DataFrame:
    r"""Read new rows to predict, with the columns and types of the training table.

    Columns are matched by name, and any others, labels among them, are left out. A file with
    no header is matched by position. A category that ``like`` lacks is kept.

    Parameters
    ----------
    like : DataFrame
        The training table. An empty one with the same columns and types will do.
    path, **options
        As for :func:`read`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> training = pd.DataFrame({"age": [30.0, 41.0], "ward": pd.Categorical(["7", "7b"])})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "new.csv")
    ...     _ = path.write_text("ward,age\n7,52\n")
    ...     read_rows(path, training).to_dict("list")
    {'age': [52.0], 'ward': ['7']}
    """
    return read_keeping(Path(path), like, [], **options)[0]


def read_keeping(
    path: Path, like: pd.DataFrame, keep: list[str], needed: Any = slice(None), **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `needed` columns of :func:`read_rows`, and those in `keep` as they are written."""
    settings = Options(**options)
    as_text = [*keep, *like.select_dtypes("category")]
    table = _parse(path, settings, set(map(str, like.columns)), as_text)
    table.require(*keep)
    wanted = like.iloc[:, needed]
    if table.named:
        names = _match_columns(table, wanted, settings.target)
    else:  # A column is then known by its place among all.
        names = pd.Index(_match_columns(table, like, settings.target))[needed].tolist()
    X = table.features(names, wanted)
    return X, pd.DataFrame({name: table.text(name).rows() for name in keep}, X.index)


def _parse(
    path: Path, options: Options, expected: Collection[str], as_text: Sequence[str] = ()
) -> Table:
    """Parse a file, whose header may hold the `expected` names."""
    layout = replace(implied(path, options), categorical=as_text or options.categorical)
    data, as_saved = read_utf8(path, layout)
    if path.suffix.lower() == ".arff" or is_arff(map(bytes.decode, io.BytesIO(data))):
        table = parse_arff(path, data.decode().split("\n"))
    else:
        table = parse_delimited(path, data, as_saved, layout, expected)
    return replace(table, options=options)


def _read_file(path: Path, options: Options) -> tuple[pd.DataFrame, Column, str]:
    """Return a file's features, the text of its labels, and the labels' name."""
    table = _parse(path, options, [options.target] if options.target else [])
    table.require(*options.categorical, *options.drop)
    if (target := options.target) is None:
        if len(table.outputs) > 1:
            outputs = listed(table.outputs)
            raise ValueError(f"{path}: several outputs, {outputs}; choose one with `target=`")
        kept = [name for name in table.names if name not in options.drop]
        target = (table.outputs or kept or table.names)[-1]
    table.require(target)
    inputs = set(table.inputs or table.names) - {target, *table.outputs, *options.drop}
    if not inputs:
        raise ValueError(
            f"{path}: no column but the labels, {shown(target)}; if the file has more, "
            f"name what separates them with `delimiter=`"
        )
    X = table.features([name for name in table.names if name in inputs])
    return X, table.labels(target), target


def _read_test_file(
    path: Path, X: pd.DataFrame, y: pd.Series, options: Options
) -> tuple[pd.DataFrame, pd.Series]:
    target = options.target or str(y.name)
    table = _parse(path, options, set(map(str, X.columns)))
    if target not in table.names and not (table.named and options.target):
        target = (table.outputs or table.names)[-1]
    table.require(target)
    names = _match_columns(table, X, target)
    if target in names:
        raise ValueError(f"{path}: no column of labels; a test file needs {shown(y.name)}")
    return table.features(names, X), table.labels_like(target, y)


def _match_columns(table: Table, like: pd.DataFrame, target: str | None) -> list[str]:
    """Return the name in ``table`` of each of ``like``'s columns."""
    names, wanted, drop = table.names, list(map(str, like.columns)), table.options.drop
    present = set(names)
    absent = [name for name in wanted if name not in present]
    if table.named and absent:
        raise ValueError(
            f"{table.path}: lacks the training data's {listed(absent)}; "
            f"its columns are {listed(names)}"
        )
    if table.named:
        return wanted
    # Where the training file had no header either, its names are positions.
    if not absent and len(set(names[names.index(wanted[-1]) + 1 :]) - set(drop)) <= 1:
        return wanted
    if len(names) == len(wanted):
        return names
    kept = [name for name in names if name != target and name not in drop]
    if len(kept) != len(wanted):
        raise ValueError(
            f"{table.path}: {len(names)} columns and no header, but the training data "
            f"has {len(wanted)} features; add a header, or name a column of labels, such as "
            f"{names[-1]}, with `target=`"
        )
    return kept
