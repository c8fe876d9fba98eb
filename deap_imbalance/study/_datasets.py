"""A study's data sets, from whatever names them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import check_choice
from ..data import label_named, open_table


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A data set with more to say than an ``(X, y)`` pair can.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
        It reaches the estimators as it is.
    y : array-like of shape (rows,)
    positive : label, optional
        The class of interest. By default, the rarest in the whole set.
    groups : array-like of shape (rows,), optional
        The subject that each row comes from. No subject is on both sides of a split, unless
        that is a ``TimeSeriesSplit``, which goes by the order of the rows alone.
    folds : list of (training rows, test rows), optional
        The set's own splits, as row numbers.

    Examples
    --------
    >>> visits = Dataset([[1], [2], [3], [4]], list("abab"), positive="a", groups=[7, 7, 9, 9])
    >>> visits.positive
    'a'
    """

    X: Any
    y: Any
    _: KW_ONLY
    positive: Any = None
    groups: Any = None
    folds: Sequence[tuple[Any, Any]] | None = None


def gather(data: Mapping[str, Any] | Iterable[Any]) -> dict[str, Dataset]:
    """Read or load each data set, and name those that come in a list."""
    if isinstance(data, Mapping):
        return {name: _dataset(name, source) for name, source in data.items()}
    datasets = {}
    for source in [data] if isinstance(data, str | os.PathLike) else data:
        if not isinstance(source, str | os.PathLike):
            raise TypeError("a list of data holds names and paths; give tables as {'name': (X, y)}")
        if (name := default_name(source)) in datasets:
            raise ValueError(f"two data sets are named {name!r}; name them in a dict")
        datasets[name] = open_source(source)
    return datasets


def _dataset(name: str, source: Any) -> Dataset:
    if isinstance(source, str | os.PathLike):
        return open_source(source)
    if isinstance(source, tuple | list) and len(source) == 2:
        source = Dataset(*source)
    if not isinstance(source, Dataset):
        raise TypeError(
            f"data set {name!r} must be a bundled name, a path, an (X, y) pair or a Dataset, "
            f"not {type(source).__name__}"
        )
    if sparse.issparse(source.X):
        return replace(source, X=source.X.tocsr())
    return source if hasattr(source.X, "iloc") else replace(source, X=np.asarray(source.X))


def default_name(source: str | os.PathLike[str]) -> str:
    """Name a data set after its file or folder."""
    path = Path(os.path.abspath(source))  # noqa: PTH100 (resolve would follow a link)
    if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        path = path.with_suffix("")
    return path.stem if path.suffix[1:].isalpha() else path.name


def open_source(
    source: str | os.PathLike[str],
    folder: Path = Path(),
    *,
    positive: Any = None,
    groups: str | None = None,
    **reading: Any,
) -> Dataset:
    """Open a bundled name, a file or a folder of folds; `groups` names a column."""
    X, y, folds = open_table(source, folder, groups, **reading)
    if positive is not None:
        positive = label_named(y, positive)
    if groups is None:
        return Dataset(X, y, positive=positive, folds=folds)
    check_choice("groups column", groups, map(str, X.columns))
    return Dataset(X.drop(columns=groups), y, positive=positive, groups=X[groups], folds=folds)
