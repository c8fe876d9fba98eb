"""Cross-validating the candidates of a hyperparameter search."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.utils import _safe_indexing

from ..._provenance import one_line
from ...base import Evaluation
from ...data import Schema, Split, TableEncoder
from ...spaces import Space
from ...tools import evaluation_of
from ._metadata import fit_params, routed
from ._model import TunedModel, answers
from ._pipelines import (
    chain,
    configured,
    is_numeric,
    is_table,
    steps_of,
    with_any_labels,
    with_encoding,
)
from ._scoring import Scorer, is_pooled, measure

# Every objective of a candidate that raised: below any score, but finite for crowding distances.
FAILED = -1e100
_TRIALS = 100  # Candidates that may fail before one shows what a scorer returns.


def error_of(individual: Any) -> str | None:
    """Return the error that an individual's evaluation recorded, if any."""
    evaluation = evaluation_of(individual) if hasattr(individual, "fitness") else None
    return (evaluation.details or {}).get("error") if evaluation else None


class _Fold(NamedTuple):
    y: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    results: dict[Any, Any]
    run: dict[str, np.ndarray]


@dataclass(eq=False)
class Candidates:
    """Builds, fits and scores the model that a genome stands for. It is ``toolbox.evaluate``."""

    estimator: Any
    space: Space
    X: Any
    y: np.ndarray  # Codes. Models get the labels, which their parameters and scorers may name.
    schema: Schema
    splits: list[Split]
    scorers: dict[str, Any]
    params: dict[str, Any]
    seed: int
    _tables: dict[Any, list[Any]] = field(default_factory=dict, repr=False)

    def __call__(self, genome: Sequence[float]) -> Evaluation:
        """Cross-validate a genome; an error is a result like any other."""
        try:
            return self.cross_validate(genome)
        except Exception as error:
            return self.failure(error)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tables": {}}

    @cached_property
    def needs_encoding(self) -> bool:
        """Whether the rows are a table with categories or missing values."""
        return is_table(self.X) and not is_numeric(self.X)

    @property
    def tested(self) -> np.ndarray:
        """The class codes of the test rows, fold after fold."""
        return np.concatenate([self.y[test] for _, test in self.splits])

    def failure(self, error: Exception) -> Evaluation:
        """Return the evaluation that records an error."""
        return Evaluation([FAILED] * len(self.scorers), details={"error": one_line(error)})

    def raise_cause(self, genome: Sequence[float], count: int) -> NoReturn:
        """Raise what the first of `count` failed candidates raised; only its text was kept."""
        try:
            self.cross_validate(genome)
            self.fit(genome)
        except Exception as error:
            error.add_note(f"All {count} candidates failed; this was {self.space.params(genome)}.")
            raise
        raise ValueError(f"all {count} candidates failed, the first with {error_of(genome)}")

    def build(self, genome: Sequence[float]) -> Any:
        """Return a genome's model, seeded and unfitted."""
        key = np.array([self.seed, *self.space.key(genome)], dtype="<f8")
        model = configured(self.estimator, self.space.params(genome), zlib.crc32(key.data) >> 1)
        model = with_any_labels(model, self.schema.classes)
        return with_encoding(
            model, self.X, self.schema.classes[self.y], numeric=not self.needs_encoding
        )

    def fit(self, genome: Sequence[float]) -> Any:
        """Return a genome's model, fitted on every row."""
        model = self.build(genome)
        params = routed(model, "fit", fit_params(model, self.params))
        return model.fit(self.X.copy(), self.schema.classes[self.y], **params)

    def model(self, members: list[Any]) -> TunedModel:
        """Return fitted models as one classifier."""
        return TunedModel(self.schema, members, is_table(self.X))

    def combine(self, genomes: Sequence[Sequence[float]]) -> TunedModel:
        """Fit each genome's model on every row. Several vote, without those that raised."""
        working = [genome for genome in genomes if error_of(genome) is None] or genomes
        return self.model([self.fit(genome) for genome in working])

    def named_scorers(self) -> dict[str, Any]:
        """Return the scorers, trying a lone function on one fold in case it returns a dict."""
        scorer = self.scorers.get("score")
        if len(self.scorers) == 1 and isinstance(scorer, Scorer) and not scorer.is_sklearns:
            for genome in np.random.default_rng(0).random((_TRIALS, len(self.space.dimensions))):
                with suppress(Exception):  # The search itself will record it.
                    result = self._test(self.build(genome), self.X, self.splits[0]).results[scorer]
                    names = result if isinstance(result, Mapping) else ["score"]
                    return dict.fromkeys(names, scorer)
        return self.scorers

    def cross_validate(self, genome: Sequence[float]) -> Evaluation:
        """Return a genome's mean scores and out-of-fold failures, or raise what it raises."""
        model, tables = self._encoded(genome)
        folds = [self._test(model, *fold) for fold in zip(tables, self.splits, strict=True)]
        y, predicted, probabilities = map(np.concatenate, [*zip(*folds, strict=True)][:3])
        complete = [len(np.unique(fold.y)) == len(self.schema.classes) for fold in folds]
        values, table = [], {}
        for name, scorer in self.scorers.items():
            scores = np.array([self._score(name, fold) for fold in folds])
            table[name] = [score if np.isfinite(score) else None for score in scores.tolist()]
            # Only a fold that lacks a class is excused; elsewhere, NaN would hide a bad fold.
            kept = scores[~np.isnan(scores) | complete]
            if is_pooled(scorer):
                values.append(0.0)  # Until `rescore` sees the others.
            elif not callable(scorer) and not all(complete):  # So score all the folds as one.
                values.append(measure(scorer, y, predicted, probabilities, self.schema.positive))
            elif len(kept) and np.isfinite(kept).all():
                values.append(float(kept.mean()))
            else:
                raise ValueError(f"the scorer {name!r} gives no finite mean of {scores}")
        times = {n: [float(fold.run[n][0]) for fold in folds] for n in ("fit_time", "score_time")}
        return Evaluation(values, predicted != y, {"folds": table} | times)

    def _encoded(self, genome: Sequence[float]) -> tuple[Any, list[Any]]:
        """Return a model and each fold's table, less the encoding where all candidates share it."""
        model = self.build(genome)
        (name, encoder), *rest = steps_of(model)
        searched = {key.partition("__")[0] for key in self.space.params(genome)} & {name, "steps"}
        if (
            type(encoder) is not TableEncoder
            or searched
            or any(map(callable, self.scorers.values()))
        ):
            return model, [self.X] * len(self.splits)
        if (tables := self._tables.get(name)) is None:
            fitted = (clone(encoder).fit(_safe_indexing(self.X, rows)) for rows, _ in self.splits)
            tables = self._tables[name] = [each.transform(self.X) for each in fitted]
        return chain(rest), tables

    def _test(self, model: Any, X: Any, split: Split) -> _Fold:
        """Have scikit-learn cut the rows and metadata and fit the model, and keep its answers."""
        classes, test, found = self.schema.classes, split[1], []
        functions = dict.fromkeys(filter(callable, self.scorers.values()))

        def record(fitted: Any, X: Any, labels: np.ndarray) -> float:
            results = {f: f(fitted, X.copy(), labels, test, len(self.y)) for f in functions}
            found.append((*answers(fitted, X, classes), results))
            return 0.0

        options = {"params": fit_params(model, self.params), "error_score": "raise", "n_jobs": 1}
        run = cross_validate(model, X, classes[self.y], cv=[split], scoring=record, **options)
        return _Fold(self.y[test], *found[0], run)

    def _score(self, name: str, fold: _Fold) -> float:
        """Return one fold's score, or NaN where it has none."""
        scorer = self.scorers[name]
        if callable(scorer):
            return scorer.read(fold.results[scorer], name)
        return np.nan if is_pooled(scorer) else measure(scorer, *fold[:3], self.schema.positive)
