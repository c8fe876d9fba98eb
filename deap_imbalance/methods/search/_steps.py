"""A pipeline's steps, as far as predicting needs them, and so without imbalanced-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import pipeline as sklearn_pipeline
from sklearn.base import BaseEstimator, TransformerMixin

from ...data import TableEncoder
from ...storage import storable

Steps = list[tuple[str, Any]]


def steps_of(estimator: Any) -> Steps:
    """Return a pipeline's steps; any other estimator is its own only step."""
    if isinstance(estimator, sklearn_pipeline.Pipeline):
        return list(estimator.steps)
    return [("learner", estimator)]


def is_sampler(step: Any) -> bool:
    """Tell whether a step resamples."""
    return hasattr(step, "fit_resample")


@storable("sampler filler")
class TableFiller(TransformerMixin, BaseEstimator):
    """Impute and standardise numbers as `TableEncoder` does, but keep each category whole."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories, medians and scales of `X`."""
        self.encoder_ = TableEncoder().set_output(transform="default").fit(X)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a frame of floats and category columns; "0" is a missing or unseen value."""
        matrix = self.encoder_.transform(X)
        columns, start = [], 0
        for values in self.encoder_.categories_:
            if values is None:
                columns.append(matrix[:, start])
                start += 1
                continue
            hot = matrix[:, start : start + len(values)] > 0
            codes = hot @ np.arange(1, len(values) + 1)
            columns.append(pd.Categorical.from_codes(codes, [*map(str, range(len(values) + 1))]))
            start += len(values)
        table = pd.DataFrame(dict(enumerate(columns)))
        return table.set_axis(X.columns, axis=1) if isinstance(X, pd.DataFrame) else table

    def _to_data(self) -> dict[str, Any]:
        return {"encoder": self.encoder_}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = cls()
        self.encoder_ = data["encoder"]
        return self
