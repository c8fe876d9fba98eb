"""What a model says of some rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Scores:
    """Predictions, with labels as codes into the sorted classes."""

    predicted: np.ndarray
    probabilities: np.ndarray
    true: np.ndarray | None = None

    @classmethod
    def of(cls, model: Any, X: pd.DataFrame, true: np.ndarray | None = None) -> Self:
        """Apply a fitted classifier to a table, which may be empty."""
        if X.empty:
            return cls(np.empty(0, int), np.empty((0, len(model.classes_))), true)
        predicted = pd.Index(model.classes_).get_indexer(model.predict(X))
        return cls(predicted, model.predict_proba(X), true)

    def to_frame(self, classes: list[Any]) -> pd.DataFrame:
        """Return the labels, then a column of scores for each class."""
        names = pd.Index(classes).to_numpy()
        labels = {"true": self.true, "predicted": self.predicted}
        return pd.DataFrame(
            {name: names[codes] for name, codes in labels.items() if codes is not None}
            | {
                f"score_{name}": column
                for name, column in zip(names, self.probabilities.T, strict=True)
            }
        )
