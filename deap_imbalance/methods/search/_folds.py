"""The folds that every candidate of a search is scored on."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ..._checks import check_count
from ...data import Split, TrainingSet, stratified_folds, warn_of_split_copies


def make_splits(
    cv: Any, X: Any, training: TrainingSet, groups: Any, keep_copies: bool
) -> list[Split]:
    """Return the (train, test) rows of each fold, or say why no candidate could use them."""
    y, classes = training.y, training.schema.classes
    rows = np.arange(len(y))
    originals = rows if keep_copies else training.originals
    if cv is None or isinstance(cv, Integral):
        given = _stratified(5 if cv is None else int(cv), training, originals)
    else:
        given = check_cv(cv).split(X, classes[y], groups)
    try:
        splits = [(rows[train], rows[test]) for train, test in given if len(test)]
    except IndexError as error:
        raise ValueError(f"cv does not index the {len(y)} rows of X: {error}") from error
    if not splits:
        raise ValueError("cv gives no split; a generator of splits can be used only once")

    parts = {f"the training rows of fold {n}": train for n, (train, _) in enumerate(splits)}
    parts["the test rows of every fold"] = np.concatenate([test for _, test in splits])
    for name, part in parts.items():
        counts = np.bincount(y[part], minlength=len(classes))
        if not counts.all():
            raise ValueError(f"class {classes.tolist()[counts.argmin()]!r} is missing from {name}")
    if not keep_copies:
        warn_of_split_copies(originals, y, splits)
    return splits


def _stratified(wanted: int, training: TrainingSet, originals: np.ndarray) -> Iterable[Split]:
    """Split as scikit-learn's searches do, into fewer folds if a class cannot reach them all.

    Only originals are tested. A copy is trained on where its original is, as in the final fit.
    """
    check_count("cv", wanted, 2)
    first = np.unique(originals)
    y, groups = training.y[first], training.groups
    units = originals if groups is None else groups
    spread = [len(np.unique(units[first[y == code]])) for code in range(y.max() + 1)]
    if min(spread) < 2:
        label = training.schema.classes.tolist()[int(np.argmin(spread))]
        raise ValueError(f"class {label!r} lies in one group; cross-validation needs it in two")
    first_groups = None if groups is None else groups[first]
    for _, test in stratified_folds(y, first_groups, min(wanted, *spread)):
        held = np.isin(originals, first[test]) | np.isin(units, units[first[test]])
        yield np.flatnonzero(~held), first[test]
