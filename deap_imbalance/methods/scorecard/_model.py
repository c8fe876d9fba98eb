"""A fitted scorecard: plain data that scores rows, and writes itself as text and as SQL."""

import json
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain, groupby
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from ...models import CalibratedModel, Calibration, FittedModel, least_evidence
from ...storage import require, require_array, require_indices, storable

_SQL_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_ARRAYS = {"points": None, "sigmoids": float, "class_weights": float}  # JSON may write 1.0 as 1.
_OPERATORS = {">=": operator.ge, "<": operator.lt, "is": operator.eq, "is not": operator.ne}
# The table of risks starts a new line at each of these, and at the threshold.
_RISK_BANDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Condition(NamedTuple):
    """A test of one column. A value of None stands for missing, and a date is ISO text."""

    column: int
    operator: str
    value: Any

    def holds(self, cells: pd.Series) -> np.ndarray:
        """Test each cell. A missing one is neither at least nor below anything."""
        if self.value is None:
            return cells.isna().to_numpy() == (self.operator == "is")
        return _OPERATORS[self.operator](cells, self.value).to_numpy()

    def to_text(self, name: str) -> str:
        """Return the condition as people read it."""
        value = "missing" if self.value is None else json.dumps(self.value, ensure_ascii=False)
        value = value if self.operator.startswith("is") else value.strip('"')
        return f"{name if name.isprintable() else repr(name)} {self.operator} {value}"

    def to_sql(self, name: str, missing: Sequence[str] = ()) -> str:
        """Return the condition for SQLite, in which the `missing` codes count as NULL."""
        column, value = _quoted(name, '"'), self.value
        if missing:
            texts = [_quoted(code, "'") for code in missing]
            numbers = [code for code in missing if _SQL_NUMBER.fullmatch(code)]
            column = f"(CASE WHEN {column} NOT IN ({', '.join(numbers + texts)}) THEN {column} END)"
        if value is None:
            return f"{column} {self.operator.upper()} NULL"
        literal = _quoted(value, "'") if isinstance(value, str) else repr(value + 0)
        if self.operator == "is":
            return f"{column} = {literal}"
        if self.operator == "is not":
            return f"({column} <> {literal} OR {column} IS NULL)"
        if isinstance(value, str):
            return f"julianday({column}) {self.operator} julianday({literal})"
        # A column of text would otherwise be compared by its spelling.
        return f"CAST({column} AS NUMERIC) {self.operator} {literal}"


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


@dataclass(frozen=True, eq=False)
class Card(CalibratedModel):
    """Rules, with points for each target: the positive class of two, or else every class."""

    rules: list[list[Condition]]
    targets: list[int]
    points: np.ndarray  # Targets x rules.
    sigmoids: np.ndarray  # Targets x (slope, intercept), from a total to log-odds.
    class_weights: np.ndarray
    # What other weights can be chosen from: how many rows of each class had each risk.
    evidence: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of conditions."""
        return sum(map(len, self.rules))

    @property
    def calibration(self) -> Calibration:
        """From totals to probabilities."""
        return Calibration(self.targets, self.sigmoids)

    @property
    def columns(self) -> list[int]:
        """The positions of the columns that the rules test."""
        return sorted({condition.column for rule in self.rules for condition in rule})

    def check(self, n_features: int, n_classes: int) -> None:
        """Refuse a stored card that is not whole. Its features are the table's own columns."""
        super().check(n_features, n_classes)
        require_indices(self.columns, n_features)
        require_array(self.points, np.int64, len(self.targets), len(self.rules))
        for condition in chain.from_iterable(self.rules):
            require(condition.operator in _OPERATORS, "a condition has an unknown operator")
            require(isinstance(condition.value, str | Real | None), "a condition has no one value")

    def totals(self, columns: pd.DataFrame) -> np.ndarray:
        """Return rows x targets, for columns as `TableEncoder.read` gives them."""
        totals = np.zeros((len(columns), len(self.targets)), np.int64)
        for rule, points in zip(self.rules, self.points.T, strict=True):
            totals[np.all([each.holds(columns[each.column]) for each in rule], axis=0)] += points
        return totals

    def log_odds(self, totals: np.ndarray) -> np.ndarray:
        """Return rows x targets of log-odds, each target against the rest."""
        return totals * self.sigmoids[:, 0] + self.sigmoids[:, 1]

    def to_dict(self) -> dict[str, Any]:
        """Return the card as JSON data."""
        evidence = least_evidence(self.evidence, self.targets[0])
        return {
            "rules": [[each._asdict() for each in rule] for rule in self.rules],
            "targets": self.targets,
            **{name: getattr(self, name).tolist() for name in _ARRAYS},
            "evidence": {name: array.tolist() for name, array in evidence.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the card that gave `to_dict`."""
        rules = [[Condition(**each) for each in rule] for rule in stored["rules"]]
        arrays = {name: np.array(stored[name], dtype) for name, dtype in _ARRAYS.items()}
        evidence = {name: np.array(values) for name, values in stored["evidence"].items()}
        return cls(rules, stored["targets"], **arrays, evidence=evidence)


@storable("scorecard card")
class Scorecard(FittedModel):
    """A card as a classifier of raw tables."""

    model: Card

    def totals(self, X: Any) -> np.ndarray:
        """Return each row's total; with more than two classes, a column for each."""
        totals = self._in_chunks(self.model.totals, X)
        return totals[:, 0] if totals.shape[1] == 1 else totals

    def summary(self) -> str:
        """Return the rules in one line, each after its points for every target."""
        rules = zip(self.model.points.T, self._worded(Condition.to_text, " and "), strict=True)
        return "; ".join(f"{'/'.join(f'{p:+}' for p in points)} {rule}" for points, rule in rules)

    def to_text(self) -> str:
        """Return each target's rules, its table of risks, and how to decide."""
        parts = ["\n".join(self._lines(row)) for row in range(len(self.model.targets))]
        if self._missing:
            parts.append(
                f"A cell that holds {' or '.join(self._missing)} is missing, and so neither at "
                "least nor below anything."
            )
        return "\n\n".join(parts)

    def to_sql(self) -> str | dict[Any, str]:
        """Return an expression for the total; with more than two classes, one for each label."""
        expressions = {}
        worded = self._worded(partial(Condition.to_sql, missing=self._missing), " AND ")
        for row, target in enumerate(self.model.targets):
            terms = [
                f"CASE WHEN {rule} THEN {points} ELSE 0 END"
                for points, rule in self._counted(row, worded)
            ]
            expressions[self.classes_.tolist()[target]] = "(" + ("\n + ".join(terms) or "0") + ")"
        return expressions if len(expressions) > 1 else expressions.popitem()[1]

    @property
    def _missing(self) -> Sequence[str]:
        """The training file's own codes for a missing value."""
        reading = self.schema.encoder.reading
        return reading.missing if reading else ()

    def _columns_used(self) -> list[int]:
        return self.model.columns

    def _in_chunks(self, method: Callable[[Any], np.ndarray], X: Any) -> np.ndarray:
        return method(self.schema.encoder.read(self._aligned(X), self.model.columns))

    def _to_data(self) -> dict[str, Any]:
        return {"schema": self.schema, "card": self.model.to_dict()}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        self = cls(data["schema"], Card.from_dict(data["card"]))
        self.model.check(self.n_features_in_, len(self.classes_))
        return self

    def _worded(self, write: Callable[[Condition, str], str], joint: str) -> list[str]:
        names = self.schema.encoder.column_names()
        return [joint.join(write(c, names[c.column]) for c in rule) for rule in self.model.rules]

    def _counted(self, row: int, worded: list[str]) -> list[tuple[int, str]]:
        """Return the rules that have points for one target, from the most points down."""
        rules = zip(self.model.points[row].tolist(), worded, strict=True)
        return sorted((rule for rule in rules if rule[0]), key=lambda rule: -rule[0])

    def _lines(self, row: int) -> Iterator[str]:
        card, labels = self.model, self.classes_.tolist()
        target, (slope, intercept) = card.targets[row], card.sigmoids[row]
        label = repr(labels[target])
        rules = self._counted(row, self._worded(Condition.to_text, " and "))
        yield f"Scorecard for {label}: add the points of each rule that holds."
        yield from ["", "  points  rule", *(f"{points:+8}  {rule}" for points, rule in rules)]

        sums = reduce(lambda sums, rule: sums | {each + rule[0] for each in sums}, rules, {0})
        weight = card.class_weights[target]
        cut = weight / card.class_weights[1 - target] if len(labels) == 2 else 0.0
        risks = {total: expit(slope * total + intercept) for total in sorted(sums)}
        flagged = [total for total, risk in risks.items() if risk * cut > 1 - risk]
        yield from ["", f"{'total':>12}  risk"]
        for _, band in groupby(risks, lambda t: (np.digitize(risks[t], _RISK_BANDS), t in flagged)):
            totals = list(band)
            percents = [f"{risks[total]:.1%}" for total in totals]
            yield f"{_span(totals):>12}  {_span(percents)}"
        yield ""
        if len(labels) > 2:
            yield f"Multiply the risk by {weight:.3g}. The class with the highest product wins."
        elif flagged:
            yield f"Predict {label} if the total is {flagged[0]} or more."
        else:
            yield f"No total is high enough to predict {label}."


def _span(values: Sequence[Any]) -> str:
    return f"{values[0]}" if values[0] == values[-1] else f"{values[0]} to {values[-1]}"
