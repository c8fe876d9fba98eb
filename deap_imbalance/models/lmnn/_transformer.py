"""Large-margin nearest neighbour: a linear map under which k-NN does better."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ..._checks import check_count, check_positive, check_rate
from ...data import TableEncoder, encode_labels
from ._geometry import product, span
from ._solver import minimise, target_neighbours

TOLERANCE = 1e-4


def learn_map(
    X: np.ndarray,
    class_sizes: Any,
    n_neighbors: int,
    push_weight: float,
    max_iter: int,
    tol: float = TOLERANCE,
) -> tuple[np.ndarray, float, int]:
    """Run LMNN, unchecked, on rows sorted by class; return the map, its loss and the iterations."""
    X = np.ascontiguousarray(X - X[0])  # Only differences count, and an offset costs digits.
    bounds = np.cumsum([0, *class_sizes], dtype=np.int64)
    targets = target_neighbours(X, bounds, int(min(n_neighbors, len(X))))
    # The gradient never leaves the span of the rows, so a wide table is solved inside it.
    basis = span(X).T.copy() if X.shape[1] > len(X) else None
    if basis is not None:
        X = product(X, basis)
    matrix, loss, iterations = minimise(
        X, bounds, targets, float(push_weight), int(max_iter), float(tol)
    )
    return matrix if basis is None else product(basis, matrix), loss, iterations


@dataclass(eq=False, repr=False, kw_only=True)
class LMNN(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a linear map that draws each row's neighbours in and pushes other classes out.

    A row's targets are its nearest rows of the same class, before mapping. With d the squared
    distance after mapping, L-BFGS minimises ``(1 - push_weight) * pull + push_weight * push``
    from the identity, where pull sums d(row, target), and push sums
    ``max(0, 1 + d(row, target) - d(row, other))`` over the rows of other classes.
    Nothing is random, and no result depends on the number of threads.

    Parameters
    ----------
    n_neighbors : int, default=3
        Targets for each row; fewer in a class that is too small.
    push_weight : float, default=0.2
        The lambda of DDAE's paper, at most 1. It must be above 0: pull alone maps every row to
        one point.
    max_iter : int, default=50
    tol : float, default=1e-4
        Stop when an iteration lowers the loss by less than this share of it.
    scale : bool, default=False
        Standardise the columns first. Do so, here or earlier, if their units differ.

    Attributes
    ----------
    encoder_ : TableEncoder
        Fills missing and expands categories. Unless ``scale`` is set, numbers pass unchanged.
    components_ : ndarray of shape (outputs, encoded columns)
        The map L. It is square, unless there are more columns than rows: then it leaves out
        the directions in which no two training rows differ, which change no row's neighbours.
    loss_ : float
    n_iter_ : int

    Examples
    --------
    The first column tells the classes apart, and the second is noise:

    >>> X = [[0, 0], [0, 3], [0, 6], [1, 1], [1, 4], [1, 7]]
    >>> lmnn = LMNN(n_neighbors=1).fit(X, list("aaabbb"))
    >>> signal, noise = np.linalg.norm(lmnn.components_, axis=0)
    >>> bool(signal > 10 * noise)
    True
    """

    n_neighbors: int = 3
    push_weight: float = 0.2
    max_iter: int = 50
    tol: float = TOLERANCE
    scale: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the map from a table and its labels, of two or more classes."""
        check_count("n_neighbors", self.n_neighbors, 1)
        check_rate("push_weight", self.push_weight)
        check_positive("push_weight", self.push_weight)
        check_count("max_iter", self.max_iter, 0)
        check_rate("tol", self.tol)
        if y is None:
            raise ValueError("LMNN requires y to be passed, but the target y is None")
        encoder = TableEncoder(scale=self.scale).set_output(transform="default")
        encoded, (classes, codes) = encoder.fit_transform(X), encode_labels(y)
        check_consistent_length(encoded, codes)
        if len(classes) < 2:
            raise ValueError("y holds only one class; LMNN needs another to push against")
        rows, sizes = encoded[np.argsort(codes, kind="stable")], np.bincount(codes)
        matrix, loss, iterations = learn_map(
            rows, sizes, self.n_neighbors, self.push_weight, self.max_iter, self.tol
        )
        if not np.isfinite(loss):
            raise ValueError("X holds values so large that their squared distances overflow")
        self.encoder_, self.components_ = encoder, matrix.T
        self.loss_, self.n_iter_ = loss, iterations
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the mapped rows."""
        check_is_fitted(self)
        return product(self.encoder_.transform(X), self.components_.T.copy())

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in ``fit``."""
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The columns' names, if ``fit`` saw a frame whose names are all strings."""
        return self.encoder_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
