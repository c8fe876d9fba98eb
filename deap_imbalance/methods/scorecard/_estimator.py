"""The evolved scorecard as a classifier."""

from collections.abc import Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from deap.base import Toolbox
from sklearn.utils.validation import check_is_fitted

from ..._checks import check_count
from ...data import Schema, TableEncoder
from ...models import (
    OperatingPointMixin,
    SizedClassifier,
    Threshold,
    as_json,
    plain_parameters,
    set_known_parameters,
)
from ...runs import RunFolder, read_history
from ...storage import NewerFormatError, storable
from ...tools import Evolution
from ...variants import Variant
from ._model import Scorecard
from ._toolbox import scorecards

_FORMAT = 2


@storable("scorecard")
@dataclass(eq=False, repr=False)
class ScorecardClassifier(OperatingPointMixin, SizedClassifier):
    """A few rules with whole points, and a table from their total to a risk.

    A rule joins up to three conditions, and a card's size is its number of conditions. With
    more than two classes each has a card, with its own points for the same rules.
    `predict_proba` is calibrated, so `predict` follows `decision_function` and not its argmax.

    Parameters
    ----------
    max_size, keep_copies, positive
        See `deap_imbalance.toolboxes.scorecards`.
    threshold, cost_ratio
        As for `deap_imbalance.EvolvedEnsembleClassifier`.
    max_evaluations : int, default=24000
        Cards tried in all. Half go to the search, and half to cross-validating it.
    folds : int, default=3
        The search is repeated without each of these, for honest scores and calibrated risks.
    generations : int, optional
        Stops the search before its evaluations are spent.
    population_size, crossover_rate, mutation_rate, variant, n_jobs, random_state
        As for `deap_imbalance.MOGASampClassifier`. More processes seldom pay: cards are so quick.

    Attributes
    ----------
    size_ : int
        Of the card in use: the size with about the lowest cross-validated log loss.
    front_ : DataFrame
        The best card of each size that beats all smaller ones: its ``size``, its cross-validated
        ``r2`` (McFadden's), ``roc_auc`` and ``average_precision``, the same on the training rows,
        and its ``rules``.
    evaluations_ : int
        Those in `history_`, and those of the folds' searches.
    history_, model_, classes_
        As for `deap_imbalance.MOGASampClassifier`.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> X, y = data.load("yeast-me3")
    >>> model = ScorecardClassifier(max_size=4, max_evaluations=1000, random_state=0).fit(X, y)
    >>> print(model.pick(1).to_sql())
    (CASE WHEN CAST("alm" AS NUMERIC) < 0.45 THEN 3 ELSE 0 END)
    """

    make_toolbox = staticmethod(scorecards)

    max_size: int = 20
    _: KW_ONLY
    threshold: Threshold = "balanced_accuracy"
    cost_ratio: float | None = None
    max_evaluations: int | None = 24_000
    variant: Variant | str | None = None
    folds: int = 3
    population_size: int = 40
    generations: int | None = None
    crossover_rate: float = 1.0
    mutation_rate: float = 0.05
    keep_copies: bool = False
    positive: Any = None
    n_jobs: int | None = None
    random_state: int | None = None

    def pick(self, size: int) -> Self:
        """Return a classifier with the best card of at most this size. Nothing is refitted."""
        check_is_fitted(self, "model_")
        check_count("size", size, self._cards[0].model.size)
        return copy(self)._use([card for card in self._cards if card.model.size <= size][-1])

    def totals(self, X: Any) -> np.ndarray:
        """Return each row's total of points; with more than two classes, a column for each."""
        check_is_fitted(self, "model_")
        return self.model_.totals(X)

    def to_text(self) -> str:
        """Return the card, to be applied with a pencil."""
        check_is_fitted(self, "model_")
        return self.model_.to_text()

    def to_sql(self) -> str | dict[Any, str]:
        """Return a SQLite expression for `totals`; with more than two classes, one for each label.

        It expects dates as ISO text, durations as seconds, and NULL for a missing value.
        """
        check_is_fitted(self, "model_")
        return self.model_.to_sql()

    def to_dict(self) -> dict[str, Any]:
        """Return the front's cards, and how to read new rows, as JSON data with no training row."""
        check_is_fitted(self, "model_")
        schema = self.model_.schema
        return {
            "format": _FORMAT,
            "size": self.size_,
            "threshold": as_json(self.threshold),
            "cost_ratio": as_json(self.cost_ratio),
            "class_weights": self.model_.model.class_weights.tolist(),
            "classes": schema.classes.tolist(),
            "dtype": schema.classes.dtype.str,
            "rarity": list(schema.rarity),
            "columns": schema.encoder.to_dict(),
            "front": self.front_.to_dict("list"),
            "cards": [card.model.to_dict() for card in self._cards],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return a classifier that predicts, picks and prints as the one that gave `to_dict`."""
        if stored["format"] > _FORMAT:
            raise NewerFormatError(
                f"the card has format {stored['format']}; upgrade deap_imbalance"
            )
        tests = [test for card in stored["cards"] for rule in card["rules"] for test in rule]
        booleans = [test["column"] for test in tests if isinstance(test["value"], bool)]
        encoder = TableEncoder.from_dict({"booleans": booleans} | stored["columns"])
        schema = Schema._from_data({**stored, "encoder": encoder})
        self = cls(threshold=stored["threshold"], cost_ratio=stored["cost_ratio"])
        self._cards = [Scorecard._from_data({"schema": schema, "card": c}) for c in stored["cards"]]
        self.front_ = pd.DataFrame(stored["front"]).rename_axis("individual")
        card = {each.model.size: each for each in self._cards}[stored["size"]]
        if "class_weights" not in stored:
            return self._use(card)
        # As they were, and not as today's rule would choose them.
        aimed = replace(card.model, class_weights=np.array(stored["class_weights"], float))
        aimed.check(card.n_features_in_, len(schema.classes))
        return self._predict_with(Scorecard(schema, aimed))

    def sections(self) -> dict[str, str]:
        """Return the card, under a title."""
        return {"The card in use": self.to_text()}

    def _front_texts(self) -> list[str]:
        return [self.pick(int(size)).to_text() for _, size in self.history_[-1].front]

    def _to_data(self) -> dict[str, Any]:
        self.model_.schema.encoder.check_nameless()
        return self.to_dict() | {"parameters": plain_parameters(self)}

    @classmethod
    def _from_data(cls, data: dict[str, Any]) -> Self:
        return set_known_parameters(cls.from_dict(data), data.get("parameters", {}))

    def _store(self, folder: RunFolder) -> dict[str, Any]:
        folder.save_json("scorecard.json", self.to_dict())
        folder.save_text("scorecard.txt", self.to_text())
        return {}

    def _restore(self, folder: RunFolder, summary: dict[str, Any]) -> Self:
        if not (folder.path / "scorecard.json").exists():
            return self
        stored = self.from_dict(folder.read_json("scorecard.json"))
        stored.history_ = read_history(folder.path)
        return stored.set_params(**self.get_params())

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        (best, *found), self.evaluations_ = self._fronts(toolbox, evolution.archive)
        self._cards, front = toolbox.validate(best, found)
        self.front_ = front.rename_axis("individual")
        # With its neighbours, as one size's score is noisy. If none beats chance, the smallest.
        r2 = front["r2"].rolling(3, min_periods=1, center=True).mean().clip(lower=0)
        self._use(self._cards[r2.argmax()])

    def _use(self, card: Scorecard) -> Self:
        return self._predict_with(self._aimed(card))

    def _predict_with(self, model: Any) -> Self:
        self.size_ = model.model.size
        return super()._predict_with(model)
