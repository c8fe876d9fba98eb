"""What stands behind every ``held_out`` alias."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ..base import Evaluation
from ..data import Schema, TableEncoder, encode_labels
from ..metrics import by_rarity
from ..register import OBJECTIVES
from ..tools import Objective, Objectives
from ._learners import class_probabilities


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
    """An ``evaluate`` for other rows. Register it as ``held_out`` with all but `X` and `y`.

    ``answer(individuals, rows)`` returns their evaluations, and is given this object as `rows`.
    Those of the `objectives` that depend on the pool are then measured among the survivors.
    """

    def __init__(
        self, answer: Callable[..., Any], schema: Schema, objectives: Sequence[Any], X: Any, y: Any
    ) -> None:
        self.X, self.codes = X, held_out_codes(schema, X, y)
        self._answer, self._schema = answer, schema
        self._prepared: Any = None
        if objectives:
            classes = {"positive": schema.positive, "n_classes": len(schema.classes)}
            self.objectives = Objectives(objectives, self.codes, **classes)
            self.among = self.objectives.among if self.objectives.pooled else None

    def __call__(self, individual: Any) -> Evaluation:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any]) -> list[Evaluation]:
        """Return the same as a call for each."""
        return self._answer(individuals, self)

    @cached_property
    def encoded(self) -> np.ndarray:
        """The rows as numbers."""
        return self._schema.encoder.transform(self.X)

    def prepared(self, prepare: Callable[[Any], Any]) -> Any:
        """Return ``prepare(self)``, which is called only the first time."""
        if self._prepared is None:
            self._prepared = prepare(self)
        return self._prepared


def ensure_held_out(toolbox: Toolbox, y: Any, positive: Any) -> None:
    """Give a toolbox that lacks ``held_out`` one that scores each individual's own ``combine``.

    That needs each objective to have a registered name, or to be measured on no rows.
    """
    names = getattr(toolbox, "objective_names", ())
    if hasattr(toolbox, "held_out") or not hasattr(toolbox, "combine") or not names:
        return
    objectives = []
    for place, name in enumerate(names):
        if getattr(toolbox, "objective_rows", {}).get(name, "") is None:
            objectives.append(Objective(name, partial(_own_value, place), "genome"))
        else:
            objectives.append(OBJECTIVES.lookup(name))
    if None not in objectives:
        classes, codes = encode_labels(y)
        rarity = by_rarity(np.bincount(codes), classes.tolist(), positive)
        schema = Schema(TableEncoder(), classes, rarity)
        answer = partial(_combined_alone, toolbox.combine)
        toolbox.register("held_out", HeldOutEvaluator, answer, schema, objectives)


def _own_value(place: int, individual: Any) -> float:
    return individual.fitness.values[place]


def _combined_alone(combine: Any, individuals: Sequence[Any], rows: Any) -> list[Evaluation]:
    models = [combine([each]) for each in individuals]
    predicted = [np.searchsorted(model.classes_, model.predict(rows.X)) for model in models]
    probabilities = [class_probabilities(model, rows.X) for model in models]
    return rows.objectives.evaluate(predicted, probabilities, genomes=individuals)
