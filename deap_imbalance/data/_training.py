"""Checking a user's table and labels, and holding them as numbers."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length

from ..metrics import by_rarity
from ..storage import NotStorableError, require, storable
from ._copies import first_rows, originals
from ._encoder import TableEncoder
from ._enriched import EnrichedEncoder
from ._folds import turns
from ._labels import encode_groups, encode_labels
from ._leaks import warn_of_leaks
from ._naming import RULES
from ._split import split


@storable("schema")
@dataclass(frozen=True, eq=False)
class Schema:
    """What a model keeps in order to read new rows and name its answers.

    Attributes
    ----------
    encoder : TableEncoder
    classes : ndarray
        The labels, sorted. A label's code is its position here.
    rarity : tuple of int
        The codes with the positive class first, then from the rarest to the commonest.

    Examples
    --------
    >>> schema = prepare([[1], [2], [3], [4], [5]], list("aabbb")).schema
    >>> schema.classes.tolist(), schema.positive
    (['a', 'b'], 0)
    """

    encoder: TableEncoder
    classes: np.ndarray
    rarity: tuple[int, ...]

    @property
    def positive(self) -> int:
        """The code of the rare class, or of the class that the user named."""
        return self.rarity[0]

    def _to_data(self) -> dict[str, Any]:
        if not all(isinstance(label, str | int | float) for label in self.classes.tolist()):
            raise NotStorableError("its labels are neither text nor numbers")
        labels = {"classes": self.classes.tolist(), "dtype": self.classes.dtype.str}
        return {"encoder": self.encoder, "rarity": self.rarity} | labels

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        classes, rarity = np.array(data["classes"], data.get("dtype")), tuple(data["rarity"])
        require(classes.ndim == 1 and len(set(classes)) == len(classes) > 1, "its classes repeat")
        require(sorted(rarity) == list(range(len(classes))), "its classes have no order of rarity")
        return cls(data["encoder"], classes, rarity)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Training rows as numbers, as `prepare` returns them.

    Attributes
    ----------
    X : ndarray of shape (rows, features)
        Encoded and standardised.
    y : ndarray of shape (rows,)
        Codes into ``schema.classes``.
    groups : ndarray of shape (rows,) or None
        A code for each row's group.
    schema : Schema
    digest : str
        Identifies the table, on every machine alike.
    originals : ndarray of shape (rows,)
        The first row that each is a copy of, or its own number; see `originals`.

    Examples
    --------
    >>> prepare([[1], [2], [3], [4]], list("abab"), groups=list("xxyy")).groups
    array([0, 0, 1, 1])
    """

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    schema: Schema
    digest: str
    originals: np.ndarray = field(default_factory=lambda: np.arange(0))

    @property
    def is_copy(self) -> np.ndarray:
        """Whether each row is a copy of an earlier one."""
        return self.originals != np.arange(len(self.y))

    def without_copies(self) -> Self:
        """Return the originals alone."""
        rows = first_rows(self.originals)
        if len(rows) == len(self.y):
            return self
        groups = None if self.groups is None else self.groups[rows]
        own = np.arange(len(rows))
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups, originals=own)

    def turns(self, rng: np.random.Generator) -> np.ndarray:
        """Return each row's turn to be dealt to a fold, which its group or its copies share."""
        units = self.originals
        if self.groups is not None:
            split(self.schema.classes[self.y], 0.5, groups=self.groups)  # Or refuse.
            units = self.groups[units]
        places = np.argsort(self.schema.rarity)[self.y]
        return turns(places, np.unique(units, return_inverse=True)[1], rng)


def prepare(
    X: Any,
    y: Any,
    *,
    positive: Any = None,
    groups: Any = None,
    min_class_rows: int = 2,
    keep_copies: bool = False,
    enrich: bool = False,
) -> TrainingSet:
    """Check a table and its labels, and turn them into numbers.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
        See `TableEncoder`.
    y : array-like of shape (rows,)
        Labels of any one type.
    positive : label, optional
        The class of interest. By default the rarest, and of equals the last in sorted order.
    groups : array-like of shape (rows,), optional
        The subject that each row comes from.
    min_class_rows : int, default=2
        A smaller class is an error.
    keep_copies : bool, default=False
        Take every row for an original. By default a copy of a row does not count toward its
        class's size, and our methods never validate on it while they train on its original.
    enrich : bool, default=False
        Add a flag for a missing number, and a date's weekday, day of the year and hour. Encode a
        column of over 15 categories by each one's share of the classes, learned out of fold.

    Returns
    -------
    TrainingSet

    Warns
    -----
    UserWarning
        If one column alone all but gives the label, as a row number does in a sorted file.

    Examples
    --------
    >>> training = prepare([[1], [2], [3], [4], [5]], ["ill", "well", "well", "ill", "well"])
    >>> training.y, training.X.shape
    (array([0, 1, 1, 0, 1]), (5, 1))
    """
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    kind = EnrichedEncoder if enrich and RULES.get().enriches else TableEncoder
    encoder = kind().set_output(transform="default")
    matrix = encoder.fit_transform(X)
    classes, codes = encode_labels(y)
    group_codes = None if groups is None else encode_groups(groups)
    check_consistent_length(matrix, codes, group_codes)

    labels, counts = classes.tolist(), np.bincount(codes)
    if len(labels) < 2:
        raise ValueError(f"y holds only one class, {labels[0]!r}; at least two are needed")
    if counts.min() < min_class_rows:
        raise ValueError(
            f"class {labels[counts.argmin()]!r} has only {counts.min()} training row(s); "
            f"each class needs at least {min_class_rows}"
        )
    if positive is not None and positive not in labels:
        raise ValueError(f"the positive class {positive!r} is not among the labels {labels}")
    cells, names = _cells(matrix, encoder)
    sources = originals(cells, codes)
    warn_of_leaks(cells, codes, first_rows(sources), names)
    if keep_copies:
        sources = np.arange(len(codes))
    counts = np.bincount(codes[first_rows(sources)])
    rarity = by_rarity(counts, labels, positive)
    if isinstance(encoder, EnrichedEncoder):
        targets = rarity[:1] if len(labels) == 2 else range(len(labels))
        truth = pd.DataFrame({labels[code]: codes == code for code in targets})
        units = sources if group_codes is None else group_codes
        matrix = encoder.learn_rates(matrix, truth, units, sources == np.arange(len(codes)))
    schema = Schema(encoder, classes, rarity)
    return TrainingSet(matrix, codes, group_codes, schema, encoder._digest, sources)


def _cells(matrix: np.ndarray, encoder: TableEncoder) -> tuple[np.ndarray, list[str]]:
    """Return an encoded table with one number for each of the user's columns, and their names."""
    widths = encoder._widths()
    added = encoder.get_feature_names_out()[sum(widths) :].tolist()
    names = encoder.column_names() + added
    if all(values is None for values in encoder.categories_):
        return matrix, names
    parts = np.split(matrix, np.cumsum(widths + [1] * len(added))[:-1], axis=1)
    columns = [
        part[:, 0] if part.shape[1] == 1 else (part > 0) @ np.arange(1, part.shape[1] + 1)
        for part in parts
    ]
    return np.array(columns, dtype=float).T, names
