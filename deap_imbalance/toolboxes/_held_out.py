"""What stands behind our toolboxes' ``held_out`` alias."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ..base import Evaluation
from ..data import Schema
from ..tools import Objective, Objectives

Answer = Callable[[Sequence[Any], np.ndarray], tuple[np.ndarray, np.ndarray | None]]
"""From individuals and encoded rows to their class codes and probabilities, a member a line."""


def held_out_codes(schema: Schema, X: Any, y: Any) -> np.ndarray:
    """Return the codes that training gave to the labels of some held-out rows."""
    labels, classes = column_or_1d(np.asarray(y, dtype=object)), schema.classes.tolist()
    check_consistent_length(X, labels)
    if not len(labels):
        raise ValueError("held_out has no rows")
    codes = pd.Index(classes, dtype=object).get_indexer(labels)
    if (codes < 0).any():
        raise ValueError(
            f"the held-out label {labels[codes.argmin()]!r} is not among the classes {classes}"
        )
    return codes


class HeldOutEvaluator:
    """An ``evaluate`` for other rows. Register it as ``held_out`` with all but `X` and `y`."""

    def __init__(
        self, answer: Answer, schema: Schema, objectives: Sequence[str | Objective], X: Any, y: Any
    ) -> None:
        codes = held_out_codes(schema, X, y)
        self._answer, self._rows = answer, schema.encoder.transform(X)
        self._objectives = Objectives(
            objectives, codes, positive=schema.positive, n_classes=len(schema.classes)
        )
        self.among = self._objectives.among if self._objectives.pooled else None

    def __call__(self, individual: Any) -> Evaluation:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any]) -> list[Evaluation]:
        """Return the same as a call for each."""
        predicted, probabilities = self._answer(individuals, self._rows)
        return self._objectives.evaluate(predicted, probabilities, genomes=individuals)
