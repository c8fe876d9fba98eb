"""The table of samplers, and a step that runs one to any ratio and for any number of classes."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from imblearn import FunctionSampler, combine
from imblearn import over_sampling as over
from imblearn import under_sampling as under
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.under_sampling.base import BaseCleaningSampler
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_X_y

from .._checks import check_count, check_positive
from ..data import encode_labels
from ._mwmote import MWMOTE
from ._ratio import sizes_at

CLASSES: dict[str, type] = {
    name: getattr(module, name) for module in (over, under, combine) for name in module.__all__
} | {"FunctionSampler": FunctionSampler}
SAMPLERS = tuple(CLASSES)
# What makes each sampler, by its class's name or by the papers' short one.
SAMPLER_TABLE: dict[str, Callable[[], Any]] = CLASSES | {
    "SMOTENC": partial(over.SMOTENC, "auto"),
    "random-over": over.RandomOverSampler,
    "random-under": under.RandomUnderSampler,
    "random-over-under": lambda: Resampler("random-over-under"),
    "smote": over.SMOTE,
    "borderline-smote-1": partial(over.BorderlineSMOTE, kind="borderline-1"),
    "borderline-smote-2": partial(over.BorderlineSMOTE, kind="borderline-2"),
    "adasyn": over.ADASYN,
    "mwmote": MWMOTE,
    "tomek": under.TomekLinks,
    "enn": under.EditedNearestNeighbours,
    "ncl": under.NeighbourhoodCleaningRule,
    "oss": under.OneSidedSelection,
    "smote-tomek": combine.SMOTETomek,
    "smote-enn": combine.SMOTEENN,
}
# The cleaning rule that follows SMOTE.
_COMBINED = {combine.SMOTETomek: under.TomekLinks, combine.SMOTEENN: under.EditedNearestNeighbours}
Sizes = dict[int, int]
Rows = tuple[np.ndarray, np.ndarray]


def usual_neighbors(name: str) -> int | None:
    """Return a sampler's usual number of neighbours, if that is a setting of it."""
    sampler = SAMPLER_TABLE[name]()
    settings = vars(over.SMOTE() if type(sampler) in _COMBINED else sampler)
    return settings.get("k_neighbors") or settings.get("n_neighbors")


@dataclass(eq=False, repr=False)
class Resampler(BaseEstimator):
    """A pipeline step that sets up a sampler once it has seen the sizes of the classes."""

    method: str
    _: KW_ONLY
    ratio: float | None = None
    k_neighbors: int | None = None
    random_state: int | None = None

    def check(self) -> None:
        """Raise a ValueError if a parameter is out of range."""
        if self.ratio is not None:
            check_positive("ratio", self.ratio)
        if self.k_neighbors is not None:
            check_count("k_neighbors", self.k_neighbors, 1)

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> Rows:
        """Return the resampled rows and their labels."""
        self.check()
        classes, codes = encode_labels(y)
        rows, codes = check_X_y(X, codes, dtype=np.float64)
        if len(classes) < 2:
            raise ValueError("resampling needs two classes or more, and y has one class")
        rows, codes = self._resample(SAMPLER_TABLE[self.method](), rows, codes)
        return rows, classes[codes]

    def _resample(self, sampler: Any, X: np.ndarray, y: np.ndarray) -> Rows:
        kind = type(sampler)
        if kind in (over.SMOTENC, over.SMOTEN):
            raise ValueError(f"{self.method} needs whole categories: use it in a sampler search")
        if kind is over.RandomOverSampler:
            return self._at_random(X, y, _targets(y, "over", self.ratio), {})
        if kind is under.RandomUnderSampler:
            return self._at_random(X, y, {}, _targets(y, "under", self.ratio))
        if kind is Resampler:
            return self._at_random(X, y, *_halfway(y, self.ratio or 1))
        if kind in _COMBINED:
            X, y = self._synthesise(over.SMOTE(), X, y)
            return _cleaned(_COMBINED[kind](sampling_strategy="all"), X, y)
        if isinstance(sampler, BaseOverSampler):
            return self._synthesise(sampler, X, y)
        if isinstance(sampler, BaseCleaningSampler):
            X, y = _cleaned(self._set(sampler, len(y) - 1), X, y)
            # A cleaning rule stops where it stops, and random under-sampling goes the rest.
            cut = {} if self.ratio is None else _targets(y, "under", self.ratio)
            return self._at_random(X, y, {}, cut)
        cut = _targets(y, "under", self.ratio)
        sampler = self._set(sampler, np.bincount(y).min(), sampling_strategy=cut)
        return sampler.fit_resample(X, y)

    def _set(self, sampler: Any, most_neighbors: int, **settings: Any) -> Any:
        """Give a sampler whichever of the settings, the neighbours and the seed it takes."""
        settings["random_state"] = self.random_state
        if usual := usual_neighbors(self.method):
            neighbors = int(min(self.k_neighbors or usual, most_neighbors))
            settings["k_neighbors"] = settings["n_neighbors"] = neighbors
        return sampler.set_params(**{k: settings[k] for k in sampler.get_params() if k in settings})

    def _at_random(self, X: np.ndarray, y: np.ndarray, raised: Sizes, cut: Sizes) -> Rows:
        """Repeat rows of some classes, and drop rows of others."""
        for kind, wanted in (over.RandomOverSampler, raised), (under.RandomUnderSampler, cut):
            if wanted:
                sampler = kind(sampling_strategy=wanted, random_state=self.random_state)
                X, y = sampler.fit_resample(X, y)
        return X, y

    def _synthesise(self, sampler: Any, X: np.ndarray, y: np.ndarray) -> Rows:
        """Add rows class by class, so that a tiny class does not limit the others' neighbours."""
        parts = [(X, y)]
        for k, wanted in _targets(y, "over", self.ratio).items():
            if (others := int((y == k).sum()) - 1) < 1:
                raise ValueError(f"{self.method} needs two rows of each class to draw between")
            settings = {"sampling_strategy": {k: wanted}, "m_neighbors": min(10, len(y) - 1)}
            try:
                new_X, new_y = self._set(sampler, others, **settings).fit_resample(X, y)
            except (RuntimeError, ValueError):
                if not isinstance(sampler, over.ADASYN):
                    raise
                # No row is hard, or every row's quota rounds to none: all get the same.
                new_X, new_y = self._set(over.SMOTE(), others, **settings).fit_resample(X, y)
            parts.append((new_X[len(y) :], new_y[len(y) :]))
        return np.vstack([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _targets(y: np.ndarray, kind: str, ratio: float | None) -> Sizes:
    """Return the size wanted of each class that has to change; never of the one to be matched."""
    sizes = np.bincount(y)
    matched = sizes.argmax() if kind == "over" else sizes.argmin()
    wanted = sizes_at(sizes, kind, ratio or 1).tolist()
    return {k: n for k, n in enumerate(wanted) if n != sizes[k] and k != matched}


def _halfway(y: np.ndarray, ratio: float) -> tuple[Sizes, Sizes]:
    """Return the classes to raise and to cut, the smallest and the largest by the same factor."""
    sizes = np.bincount(y)
    now = sizes.min() / sizes.max()
    between = now * max(ratio / now, 1) ** 0.5
    least, most = round(between * sizes.max()), max(1, round(sizes.min() / between))
    raised = {k: least for k, size in enumerate(sizes) if size < least and k != sizes.argmax()}
    spared = {*raised, sizes.argmin()}
    return raised, {k: most for k, size in enumerate(sizes) if size > most and k not in spared}


def _cleaned(cleaner: Any, X: np.ndarray, y: np.ndarray) -> Rows:
    """Apply a cleaning rule, but spare a class that it would leave with under two rows."""
    cleaner.fit_resample(X, y)
    kept = np.zeros(len(y), dtype=bool)
    kept[cleaner.sample_indices_] = True
    kept |= (np.bincount(y, weights=kept) < 2)[y]
    return X[kept], y[kept]
