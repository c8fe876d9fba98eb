"""Quinlan's C4.5, release 8, as a scikit-learn classifier."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, check_is_fitted

from ...data import TableEncoder, encoding_rules, prepare
from ...models import TableClassifier, plain_parameters, set_known_parameters
from ...storage import storable
from ._growing import grow
from ._pruning import collapse, prune
from ._tree import TINY, Table, Tree, class_probabilities


@storable("c45")
@dataclass(eq=False, repr=False, kw_only=True)
class C45Classifier(TableClassifier):
    """A C4.5 decision tree, which grows the same trees as Weka's J48.

    Tests are chosen by gain ratio. A number is cut in two, a category or text column gets a
    branch for each value, and a row with a missing value goes down every branch in parts.
    The tree is then pruned by estimated error, with subtree raising. Nothing is random.

    Parameters
    ----------
    confidence : float or None, default=0.25
        The confidence level of pruning, above 0 and at most 0.5. A lower one prunes more,
        and None not at all.
    min_samples_leaf : float, default=2
        At least two branches of every test must get this many rows.

    Attributes
    ----------
    classes_ : ndarray
    n_leaves_ : int

    References
    ----------
    J. R. Quinlan, *C4.5: Programs for Machine Learning*, 1993, and "Improved use of continuous
    attributes in C4.5", 1996.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun"] * 5 + ["rain"] * 3, "wind": [1, 2, 3, 8, 9, 1, 2, 3]})
    >>> y = ["out", "out", "out", "in", "in", "in", "in", "in"]
    >>> print(C45Classifier().fit(X, y).to_text())
    sky = rain: in (3)
    sky = sun
    |   wind <= 3: out (3)
    |   wind > 3: in (2)
    """

    confidence: float | None = 0.25
    min_samples_leaf: float = 2

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree, with each row counting as `sample_weight` rows.

        Weights above 0 that average less than 1, as AdaBoost's do, are scaled up to average 1.
        """
        self._check_parameters()
        encoder = _CategoryCoder(scale=False).set_output(transform="default")
        Z = encoder.fit_transform(X)
        names = getattr(encoder, "feature_names_in_", None)
        named = Z if names is None else pd.DataFrame(Z, columns=names)
        training = prepare(named, y, keep_copies=True)
        weights = _row_counts(sample_weight, len(Z))
        used = weights > 0
        weights = weights[used]
        # A class without weight must not change the smallest split, which counts the classes.
        present, codes = np.unique(training.y[used], return_inverse=True)
        n_categories = np.array([len(values or ()) for values in encoder.categories_])
        table = Table(np.ascontiguousarray(Z[used].T), n_categories, codes, len(present))

        tree = grow(table, weights, float(self.min_samples_leaf))
        collapse(tree)
        if self.confidence is not None:
            prune(tree, table, weights, float(self.confidence))
        tree = tree.compacted()
        counts = np.zeros((len(tree.counts), len(training.schema.classes)))
        counts[:, present] = tree.counts
        self._tree = tree._replace(counts=counts)
        self.n_leaves_ = int((tree.n_children == 0).sum())
        self._adopt(replace(training.schema, encoder=encoder))
        return self

    def to_text(self) -> str:
        """Return the tree, a branch a line; a leaf shows its class and (rows/wrong rows)."""
        check_is_fitted(self)
        tree, lines = self._tree, []
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        waiting = [(0, 0, -1, "")]
        while waiting:
            node, parent, depth, test = waiting.pop()
            line = "|   " * depth + test
            if children := tree.children(node):
                feature, cut = tree.feature[node], f"{tree.threshold[node]:.15g}"
                values = self.schema_.encoder.categories_[feature]
                outcomes = (
                    [f"= {value}" for value in values] if values else [f"<= {cut}", f"> {cut}"]
                )
                for child, outcome in reversed(list(zip(children, outcomes, strict=True))):
                    waiting.append((child, node, depth + 1, f"{names[feature]} {outcome}"))
            else:
                rows, right = tree.counts[node].sum(), tree.counts[node].max()
                label = self.classes_[tree.counts[node if rows else parent].argmax()]
                wrong = f"/{rows - right:.6g}" if rows - right > TINY else ""
                line += f"{': ' if test else ''}{label} ({rows:.6g}{wrong})"
            if line:
                lines.append(line)
        return "\n".join(lines)

    def _probabilities(self, Z: np.ndarray) -> np.ndarray:
        return class_probabilities(self._tree, self._tree.counts.sum(axis=1), Z)

    def _to_data(self) -> dict[str, Any]:
        return {"parameters": plain_parameters(self), "schema": self.schema_, "tree": self._tree}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = set_known_parameters(cls(), data["parameters"])
        self._adopt(data["schema"])
        self._tree = Tree(*data["tree"])
        self._tree.check(self.schema_.encoder.categories_, len(self.classes_))
        self.n_leaves_ = int((self._tree.n_children == 0).sum())
        return self

    def _check_parameters(self) -> None:
        confidence, rows = self.confidence, self.min_samples_leaf
        if confidence is not None and not (isinstance(confidence, Real) and 0 < confidence <= 0.5):
            raise ValueError(
                f"confidence must be above 0 and at most 0.5, or None, not {confidence!r}"
            )
        if not (isinstance(rows, Real) and rows >= 1):
            raise ValueError(f"min_samples_leaf must be a number of at least 1, not {rows!r}")


@storable("c45 encoder")
class _CategoryCoder(TableEncoder):
    """Keeps one column a feature: a category is its code, and a missing or unseen value is NaN."""

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        with encoding_rules(fewest_rows=1):  # As published, it branches on every value.
            super().fit_transform(X)
        return self.transform(X)

    def transform(self, X: Any) -> np.ndarray:
        expanded = self._expand(self._checked(X, reset=False))
        if all(values is None for values in self.categories_):
            return expanded
        coded, start = np.full((len(expanded), len(self.categories_)), np.nan), 0
        for position, values in enumerate(self.categories_):
            if values is None:
                coded[:, position] = expanded[:, start]
            else:
                rows, codes = np.nonzero(expanded[:, start : start + len(values)])
                coded[rows, position] = codes
            start += 1 if values is None else len(values)
        return coded


def _row_counts(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return the weights in units of rows, which is what leaf sizes and pruning count."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {n_rows} rows")
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must have no negative weight, and not all may be zero")
    return weights / min(weights[weights > 0].mean(), 1)
