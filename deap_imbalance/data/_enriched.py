"""What plain encoding loses: that a value is missing, a date's cycles, and rare categories."""

from typing import Any

import numpy as np
import pandas as pd

from ..storage import require_array, require_indices, storable
from ._categories import category_codes, plain
from ._encoder import TableEncoder
from ._folds import shuffled_folds

_MOST_EXPANDED = 15
_FEWEST_MISSING = 5
_DATE_PARTS = {"weekday": "day_of_week", "day of year": "day_of_year", "hour": "hour"}
_FOLDS = 5
_MOST_PRIOR_ROWS = 200
# Added to a category's position, so that a missing value is 0 and an unseen one 1.
_FIRST_CODE = 2


@storable("enriched encoder")
class EnrichedEncoder(TableEncoder):
    """Adds a flag for each pattern of missing numbers, and the parts of each date.

    A column of many categories is first encoded as their codes. `learn_rates` then replaces it
    by the log-odds of each target class among the rows of the category.
    """

    _most_categories = None

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Learn from `X` and return it encoded, with codes in place of rates."""
        self._coded: dict[int, list[Any]] = {}  # By position, the categories.
        self._added: list[tuple[int, str]] | None = None  # A feature, and what is taken from it.
        self._rates: dict[int, np.ndarray] = {}  # By feature, codes x targets.
        return super().fit_transform(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return `X` encoded, as a new array of floats."""
        Z = super().transform(X)
        return _replaced(Z, {at: rates[self._codes(Z, at)] for at, rates in self._rates.items()})

    def learn_rates(
        self, Z: np.ndarray, targets: pd.DataFrame, units: np.ndarray, counted: np.ndarray
    ) -> np.ndarray:
        """Return the training rows with rates, each learned without the row's own label.

        `targets` has a column of flags for each class. Rows of one of the `units` share a fold, and
        only the `counted` rows are learned from.
        """
        self._targets, truth = list(targets), targets.to_numpy(float)
        fold_of = shuffled_folds(units.max() + 1, _FOLDS, np.random.default_rng(0))[units]
        starts, columns = np.cumsum([0, *self._widths()]), {}
        for position, categories in self._coded.items():
            at = starts[position]
            codes, size = self._codes(Z, at), len(categories) + _FIRST_CODE
            own = np.empty(truth.shape)
            for fold in range(_FOLDS):
                held = fold_of == fold
                known = counted & ~held
                own[held] = _log_odds(codes[known], truth[known], size)[codes[held]]
            rates = _log_odds(codes[counted], truth[counted], size)
            mean, spread = own.mean(axis=0), np.maximum(own.std(axis=0), rates[codes].std(axis=0))
            spread[spread == 0] = 1
            columns[at], self._rates[at] = (own - mean) / spread, (rates - mean) / spread
        return _replaced(Z, columns)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the output columns' names."""
        names = super().get_feature_names_out(input_features).tolist()
        names += [f"{names[at]}: {part}" for at, part in self._added or ()]
        rates = [f"{names[at]}: rate of {label}" for at in self._rates for label in self._targets]
        return np.array([n for at, n in enumerate(names) if at not in self._rates] + rates, object)

    def _to_data(self) -> dict[str, Any]:
        return super()._to_data() | {
            "coded": [[at, list(map(plain, values))] for at, values in self._coded.items()],
            "added": self._added,
            "rates": list(self._rates.items()),
            "targets": list(map(plain, self._targets)),
        }

    def _restore(self, data: dict[str, Any]) -> None:
        super()._restore(data)
        self._coded, self._rates = dict(data["coded"]), dict(data["rates"])
        self._added, self._targets = list(map(tuple, data["added"])), data["targets"]
        require_indices(list(self._rates), len(self._sources()))
        for categories, rates in zip(self._coded.values(), self._rates.values(), strict=True):
            require_array(rates, float, len(categories) + _FIRST_CODE, len(self._targets))

    def _sources(self) -> np.ndarray:
        own = super()._sources()
        return np.concatenate([own, own[[at for at, _ in self._added or ()]]])

    def _output_sources(self) -> np.ndarray:
        sources, coded = self._sources(), list(self._rates)
        return np.concatenate(
            [np.delete(sources, coded), sources[coded].repeat(len(self._targets))]
        )

    def _learn(self, position: int, column: pd.Series) -> pd.Series:
        column = super()._learn(position, column)
        if len(categories := self.categories_[position] or []) > _MOST_EXPANDED:
            self._coded[position], self.categories_[position] = categories, None
        return column

    def _numbers(self, column: pd.Series, position: int, output: int) -> np.ndarray:
        if position not in self._coded:
            return super()._numbers(column, position, output)
        codes = category_codes(column, self._coded[position], self._seen[position])
        return np.where(column.isna(), 0, codes + _FIRST_CODE)

    def _codes(self, Z: np.ndarray, at: int) -> np.ndarray:
        return np.rint(Z[:, at] * self._scales[at] + self._means[at]).astype(int)

    def _expand(self, table: np.ndarray | pd.DataFrame) -> np.ndarray:
        matrix = super()._expand(table)
        if self._added is None:
            self._added = self._worth_adding(matrix)
        added = [_derived(matrix[:, at], part) for at, part in self._added]
        return np.column_stack([matrix, *added]) if added else matrix

    def _worth_adding(self, matrix: np.ndarray) -> list[tuple[int, str]]:
        starts, gaps = np.cumsum([0, *self._widths()]), np.isnan(matrix).sum(axis=0)
        candidates = [(at, "missing") for at in np.flatnonzero(gaps >= _FEWEST_MISSING)]
        candidates += [(starts[date], part) for date in self._day_first for part in _DATE_PARTS]
        distinct: dict[bytes, tuple[int, str]] = {}
        for at, part in candidates:
            if pd.Series(values := _derived(matrix[:, at], part)).nunique() > 1:
                distinct.setdefault(values.tobytes(), (int(at), part))
        return list(distinct.values())


def _derived(values: np.ndarray, part: str) -> np.ndarray:
    if part == "missing":
        return np.isnan(values)
    moments = pd.DatetimeIndex(np.floor(values).astype("M8[s]"))
    return getattr(moments, _DATE_PARTS[part]).to_numpy(float)


def _replaced(Z: np.ndarray, columns: dict[int, np.ndarray]) -> np.ndarray:
    return np.hstack([np.delete(Z, list(columns), axis=1), *columns.values()]) if columns else Z


def _log_odds(codes: np.ndarray, truth: np.ndarray, size: int) -> np.ndarray:
    """Return codes x targets of log-odds over the table's, shrunk by empirical Bayes.

    The less the categories differ beyond chance, the more rows the table's own rate counts for.
    """
    rows = np.bincount(codes, minlength=size)[:, None]
    hits = np.array([np.bincount(codes, column, size) for column in truth.T]).T
    share = (hits.sum(axis=0) + 0.5) / (len(codes) + 1)
    squares = (hits - rows * share) ** 2 / np.maximum(rows, 1)
    chi_squared = squares.sum(axis=0) / (share * (1 - share))
    excess = np.maximum(chi_squared - np.count_nonzero(rows) + 1, 1e-9)
    effective_rows = len(codes) - (rows**2).sum() / max(len(codes), 1)
    prior = np.clip(effective_rows / excess, 1, _MOST_PRIOR_ROWS)
    return np.log((hits / share + prior) / ((rows - hits) / (1 - share) + prior))
