"""What a model says of some rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import metrics
from ._rows import Rows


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

    def judged(self, rows: Rows, positive: Any) -> dict[str, Any]:
        """Return the entries of metrics.json that say how good these scores of a run's rows are."""
        judged: dict[str, Any] = dict.fromkeys(["test", "intervals", "better_than_chance", "folds"])
        if not len(self.predicted):
            return judged
        answers = rows.labels[rows.scored], self.predicted, self.probabilities
        named: Any = {"classes": range(len(rows.classes)), "positive": rows.classes.index(positive)}
        judged["test"] = metrics.report(*answers, **named)
        judged["intervals"] = metrics.intervals(*answers, **named, groups=rows.units)
        if roc_auc := judged["intervals"]["roc_auc"]:
            judged["better_than_chance"] = roc_auc[0] > 0.5
        if rows.folds is not None:
            judged["folds"] = [
                metrics.report(*(each[rows.folds == fold] for each in answers), **named)
                for fold in np.unique(rows.folds)
            ]
        return judged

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
