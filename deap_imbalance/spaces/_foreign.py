"""Samplers from libraries that do not keep scikit-learn's rules, such as smote-variants."""

from copy import copy
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from .._checks import check_choice


class RebuiltSampler(BaseEstimator):
    """A sampler that is built anew for each use, since only its constructor can set it up.

    Its parameters are those of `sampler_class`. The sampler last used is ``sampler_``.
    """

    def __init__(self, sampler_class: type, **settings: Any) -> None:
        self.sampler_class = sampler_class
        self._names = tuple(settings)
        for name, value in settings.items():
            setattr(self, name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the class and its settings."""
        return {"sampler_class": self.sampler_class, **self._settings()}

    def set_params(self, **settings: Any) -> Self:
        """Change some settings."""
        for name in settings:
            check_choice("parameter", name.partition("__")[0], self.get_params())
        return super().set_params(**settings)

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Resample an array and class codes, which is all that such samplers take."""
        classes, codes = np.unique(y, return_inverse=True)
        self.sampler_ = self.sampler_class(**self._settings())
        rows, codes = self.sampler_.fit_resample(np.array(X, dtype=float), codes)
        if rows.shape[1] != np.shape(X)[1]:
            raise ValueError(f"{self!r} changes the columns, which a pipeline's sampler must not")
        if isinstance(X, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=X.columns)
        return rows, classes[np.asarray(codes, dtype=int)]

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._names}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        settings = self._settings().items()
        plain = [f"{name}={value!r}" for name, value in settings if np.isscalar(value)]
        return f"{self.sampler_class.__name__}({', '.join(plain)})"


def clonable(thing: Any) -> Any:
    """Return a sampler, pipeline or space with a `RebuiltSampler` for each that needs one."""
    if type(thing) in (list, tuple):
        return type(thing)(map(clonable, thing))
    if type(thing) is dict:
        return {name: clonable(value) for name, value in thing.items()}
    if isinstance(thing, Pipeline):
        pipeline = copy(thing)
        pipeline.steps = clonable(thing.steps)
        return thing if pipeline.steps == thing.steps else pipeline
    if isinstance(thing, type) or not hasattr(thing, "fit_resample") or _keeps_the_rules(thing):
        return thing
    taken = signature(type(thing)).parameters
    known = vars(thing) | thing.get_params()  # Not all of them report every setting.
    return RebuiltSampler(type(thing), **{name: known[name] for name in taken if name in known})


def _keeps_the_rules(sampler: Any) -> bool:
    """Tell whether a sampler can be cloned, and holds its seed as it was given."""
    if not hasattr(sampler, "get_params"):
        return True  # It is copied whole.
    try:
        clone(sampler)
    except (RuntimeError, TypeError):
        return False
    seed = sampler.get_params().get("random_state")
    return getattr(sampler, "random_state", seed) is seed
