"""What makes an estimator savable, and gives it back from its file."""

import json
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..storage import NotStorableError, is_storable, write_model


class SavingMixin:
    """Gives an estimator `save`."""

    def save(self, path: str | os.PathLike[str]) -> int:
        """Write the fitted model as one file of plain data, for `deap_imbalance.load_model`.

        Returns
        -------
        int
            How many training rows the file holds, as support vectors or neighbours. If there are
            any, a warning says so, and only the file's owner may read it.

        Raises
        ------
        ValueError
            If a part of the model, such as a learner of your own, cannot be held as data.

        Examples
        --------
        >>> from deap_imbalance import ScorecardClassifier, data, load_model
        >>> X, y = data.load("spect")
        >>> path = getfixture("tmp_path") / "model.npz"
        >>> ScorecardClassifier(max_evaluations=200).fit(X, y).save(path)
        0
        >>> load_model(path).predict_proba(X).shape
        (267, 2)
        """
        if held := self._write(path):
            warnings.warn(f"{os.fspath(path)} {holding(held)}", stacklevel=2)
        return held

    def _write(self, path: str | os.PathLike[str]) -> int:
        check_is_fitted(self)
        if not is_storable(self):
            raise NotStorableError(f"a {type(self).__name__} has no stored form")
        return write_model(self, path)


def holding(rows: int) -> str:
    """Say how many training rows a model file holds, and what follows from that."""
    if not rows:
        return "holds no training row"
    return f"holds {rows:,} of the training rows, so share it only where you would share those"


def plain_parameters(estimator: Any) -> dict[str, Any]:
    """Return the parameters that are JSON data. No prediction depends on the others."""
    plain = {}
    for name, value in estimator.get_params(deep=False).items():
        with suppress(TypeError, ValueError):
            plain[name] = as_json(value)
    return plain


def set_known_parameters(estimator: Any, stored: Mapping[str, Any]) -> Any:
    """Give an estimator those of the stored parameters that it still has, where they differ."""
    defaults = plain_parameters(estimator)
    changed = {name: value for name, value in stored.items() if defaults.get(name, value) != value}
    return estimator.set_params(**changed)


def as_json(value: Any) -> Any:
    """Return a value with Python's own types in place of NumPy's, or raise a TypeError."""

    def converted(thing: Any) -> Any:
        if isinstance(thing, np.ndarray | np.generic):
            return thing.tolist()
        if isinstance(thing, Mapping):
            return dict(thing)
        if isinstance(thing, Real):
            return float(thing)
        raise TypeError(f"a {type(thing).__name__} is not JSON data")

    return json.loads(json.dumps(value, default=converted))
