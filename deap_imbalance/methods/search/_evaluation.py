"""Cross-validating the candidates of a hyperparameter search."""

import warnings
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from ..._provenance import one_line
from ...base import Evaluation, adopt
from ...data import RULES, Schema, Split, TableEncoder, encoding_rules, take
from ...models import HeldOutEvaluator
from ...spaces import Space
from ...tools import Objective, Objectives, RandomStates, evaluation_of
from . import _pipelines as pipelines
from ._model import TunedModel, answers
from ._scoring import Scorer, read_scoring, score_model
from ._steps import steps_of

# Every objective of a candidate that raised: below any score, but finite for crowding distances.
FAILED = -1e100
_TRIALS = 100  # Candidates that may fail before one shows what a scorer returns.


def error_of(individual: Any) -> str | None:
    """Return the error that an individual's evaluation recorded, if any."""
    evaluation = evaluation_of(individual) if hasattr(individual, "fitness") else None
    return (evaluation.details or {}).get("error") if evaluation else None


@dataclass(eq=False)
class Candidates:
    """Builds, fits and scores the model that a genome stands for. It is ``toolbox.evaluate``."""

    estimator: Any
    space: Space
    X: Any
    y: np.ndarray  # Codes. Models get the labels, which their parameters and scorers may name.
    schema: Schema
    splits: list[Split]
    scoring: Any
    params: dict[str, Any]
    seed: int
    # Those under which the table was first encoded hold for its folds too, on any worker.
    rules: dict[str, Any] = field(default_factory=lambda: RULES.get()._asdict())
    _tables: dict[Any, list[Any]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        given = read_scoring(self.scoring).items()
        self.scorers = {name: Scorer(name, each, self.schema, self.params) for name, each in given}
        if callable(self.scoring) and not hasattr(self.scoring, "_score_func"):
            self._name_scores()

    def __call__(self, genome: Sequence[float]) -> Evaluation:
        """Cross-validate a genome; an error is a result like any other."""
        adopt(genome)
        try:
            return self.cross_validate(genome)
        except Exception as error:
            return self.failure(error)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tables": {}}

    @cached_property
    def pooled(self) -> Objectives:
        """What rescores PFC, from the out-of-fold failures."""
        tested = np.concatenate([self.y[test] for _, test in self.splits])
        classes = {"positive": self.schema.positive, "n_classes": len(self.schema.classes)}
        return Objectives(self.pool_metrics, tested, **classes)

    @property
    def pool_metrics(self) -> list[Objective]:
        """The objectives of the pool, such as PFC, with a placeholder for each of the others."""
        return [
            each.metric if each.uses == "failures" else Objective(name, len, maximize=each.maximize)
            for name, each in self.scorers.items()
        ]

    @property
    def signs(self) -> np.ndarray:
        """1 for each objective that is maximised, and -1 for each that is minimised."""
        return np.array(self.pooled.weights)

    def failure(self, error: Exception) -> Evaluation:
        """Return the evaluation that records an error."""
        return self.pooled.evaluation(
            (FAILED * self.signs).tolist(), None, {"error": one_line(error)}
        )

    def build(self, genome: Sequence[float]) -> Any:
        """Return a genome's model, seeded and unfitted."""
        model = pipelines.configured(self.estimator, self.space.params(genome), self._seed(genome))
        model = pipelines.with_any_labels(model, self.schema.classes)
        return pipelines.with_encoding(model, self.X, self.schema.classes[self.y])

    def fit(self, genome: Sequence[float]) -> Any:
        """Return a genome's model, fitted on every row."""
        params = pipelines.fit_params(model := self.build(genome), self.params)
        params = pipelines.routed(model, "fit", params) if pipelines.is_routing() else params
        with self._own_draws(genome, model), encoding_rules(**self.rules):
            return model.fit(self.X.copy(), self.schema.classes[self.y], **params)

    def _seed(self, genome: Sequence[float]) -> int:
        return zlib.crc32(np.array([self.seed, *self.space.key(genome)], dtype="<f8").data) >> 1

    def _own_draws(self, genome: Sequence[float], model: Any) -> AbstractContextManager[None]:
        """Seed the global random states, but only where needed: threads must then take turns."""
        if pipelines.may_draw_globally(model):
            return RandomStates(self._seed(genome))
        return nullcontext()

    def combine(self, genomes: Sequence[Sequence[float]]) -> TunedModel:
        """Fit each genome's model on every row. Several vote, without those that raised."""
        working = [genome for genome in genomes if error_of(genome) is None] or genomes
        return TunedModel(self.schema, [*map(self.fit, working)], pipelines.is_table(self.X), True)

    def answer(self, genomes: Sequence[Any], rows: HeldOutEvaluator) -> list[Evaluation]:
        """Fit each genome's model on every row, and score it on others, with no metadata."""
        return [self._tested(genome, rows.X, self.schema.classes[rows.codes]) for genome in genomes]

    def _tested(self, genome: Sequence[float], X: Any, labels: np.ndarray) -> Evaluation:
        try:
            model = self.combine([genome])
        except Exception:  # The search records it, where it matters.
            return Evaluation([np.nan] * len(self.scorers), np.ones(len(labels), bool))
        values = []
        for (name, scorer), sign in zip(self.scorers.items(), self.signs, strict=True):
            if scorer.uses == "genome":
                values.append(scorer.metric.function(genome))
            else:
                values.append(sign * score_model(self.scoring, name, model, X, labels, {}))
        return Evaluation(values, model.predict(X) != labels)

    def _name_scores(self) -> None:
        """Try a lone scorer of the user's on one fold, since a dict of scores names objectives."""
        scorer = self.scorers["score"]
        for genome in np.random.default_rng(0).random((_TRIALS, len(self.space.dimensions))):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):  # They recur.
                scores = self._test(self.build(genome), self.X, self.splits[0])[0]
                self.scorers = dict.fromkeys(scores, scorer)
                return

    def cross_validate(self, genome: Sequence[float]) -> Evaluation:
        """Return a genome's mean scores and out-of-fold failures, or raise what it raises."""
        with warnings.catch_warnings(), encoding_rules(**self.rules):
            # A category that lies within one fold says nothing about the user's new rows.
            warnings.filterwarnings("ignore", "column .* not seen in training")
            model, tables = self._encoded(genome)
            with self._own_draws(genome, model):
                folds = [self._test(model, *fold) for fold in zip(tables, self.splits, strict=True)]
        scores, outputs, runs = zip(*folds, strict=True)
        rows, predicted, probabilities = map(np.concatenate, zip(*outputs, strict=True))
        complete = [self._has_every_class(test) for _, test in self.splits]
        values, table = [], {}
        for name, scorer in self.scorers.items():
            column = np.array([fold.get(name, np.nan) for fold in scores], dtype=float)
            table[name] = [score if np.isfinite(score) else None for score in column.tolist()]
            # Only a fold that lacks a class is excused; elsewhere, NaN would hide a bad fold.
            kept = column[~np.isnan(column) | complete]
            if scorer.uses == "failures":
                values.append(0.0)  # Until `rescore` sees the others.
            elif scorer.uses == "genome":
                values.append(float(scorer.metric.function(genome)))
            elif scorer.uses != "model" and not all(complete):  # So score all the folds as one.
                whole = scorer.on_rows(rows, len(self.y))
                values.append(whole.of_answers(self.y[rows], predicted, probabilities))
            elif len(kept) and np.isfinite(kept).all():
                values.append(float(kept.mean()))
            else:
                raise ValueError(f"the scorer {name!r} gives no finite mean of {column}")
        times = {name: [float(run[name][0]) for run in runs] for name in ("fit_time", "score_time")}
        return self.pooled.evaluation(values, predicted != self.y[rows], {"folds": table} | times)

    def _has_every_class(self, rows: np.ndarray) -> bool:
        return len(np.unique(self.y[rows])) == len(self.schema.classes)

    def _encoded(self, genome: Sequence[float]) -> tuple[Any, list[Any]]:
        """Return a model and each fold's table, less the encoding where all candidates share it."""
        (name, encoder), *rest = steps_of(model := self.build(genome))
        searched = {key.partition("__")[0] for key in self.space.params(genome)} & {name, "steps"}
        needs_raw = any(scorer.uses == "model" for scorer in self.scorers.values())
        if type(encoder) is not TableEncoder or searched or needs_raw:
            return model, [self.X] * len(self.splits)
        if name not in self._tables:
            fitted = (clone(encoder).fit(take(self.X, train)) for train, _ in self.splits)
            self._tables[name] = [each.transform(self.X) for each in fitted]
        return pipelines.chain(rest), self._tables[name]

    def _test(self, model: Any, X: Any, split: Split) -> tuple[dict[str, float], Any, Any]:
        """Have scikit-learn fit a model to one fold; return its scores, answers and times."""
        classes, test = self.schema.classes, split[1]
        scores: dict[str, float] = {}
        outputs = [test]

        def record(fitted: Any, X: Any, labels: np.ndarray) -> float:
            outputs.extend(answers(fitted, X, classes))
            for whole in dict.fromkeys(self.scorers.values()):
                scorer = whole.on_rows(test, len(self.y))
                if scorer.uses == "model":
                    scores.update(scorer.of_model(fitted, X.copy(), labels))
                elif scorer.uses not in ("failures", "genome") and self._has_every_class(test):
                    scores[scorer.name] = scorer.of_answers(self.y[test], *outputs[1:])
            return 0.0

        params = pipelines.fit_params(model, self.params)
        options = {"cv": [split], "scoring": record, "error_score": "raise", "n_jobs": 1}
        return scores, outputs, cross_validate(model, X, classes[self.y], params=params, **options)
