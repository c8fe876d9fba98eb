"""Labels and groups as codes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes and each row's code, refusing what cannot be labels."""
    # As objects, so that a NaN in a list of texts does not become the label "nan".
    # Likewise pandas' own types, whose integers and booleans would become floats.
    kinds = [*y.dtypes] if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)]
    if isinstance(y, list) or any(map(pd.api.types.is_extension_array_dtype, kinds)):
        y = np.array(y.astype(object) if hasattr(y, "astype") else y, dtype=object)
    labels = column_or_1d(y, warn=True)
    codes, values = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(
            f"y has {(codes < 0).sum()} missing label(s) (NaN or None), "
            f"first in row {(codes < 0).argmax()}"
        )
    if values.dtype == object:
        texts = [isinstance(value, str) for value in values]
        if any(texts) and not all(texts):
            raise ValueError(f"y mixes text with other labels: {values[:10].tolist()}")
        if not any(texts):
            values = np.array(values.tolist())
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y holds an infinite value, which cannot be a label")
    if values.dtype.kind not in "biuU" and not all(isinstance(value, str) for value in values):
        check_classification_targets(values[codes])
    classes, order = np.unique(values, return_inverse=True)
    return classes, order[codes]


def encode_groups(groups: Any) -> np.ndarray:
    """Return a code for each row's group, in order of appearance."""
    codes = pd.factorize(column_or_1d(np.asarray(groups, dtype=object)))[0]
    if (codes < 0).any():
        raise ValueError(f"groups has a missing value, first in row {(codes < 0).argmax()}")
    return codes
