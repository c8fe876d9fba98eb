"""From recipes to their objectives, and to one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..._checks import check_choice, check_count
from ...base import Evaluation
from ...data import Schema
from ...models import Calibration, FittedModel, HeldOutEvaluator, Threshold, class_weights
from ...tools import Objectives
from ._fitting import CrossFitter, Fit
from ._model import CalibratedMean, stacking_weights
from ._recipes import Recipe
from ._views import VIEWS


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Cross-fits a recipe and scores its out-of-fold answers."""

    fitter: CrossFitter
    objectives: Objectives
    schema: Schema
    counted: np.ndarray  # Of the user's rows, those with any weight.

    def __call__(self, individual: Sequence[Any]) -> Evaluation:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Sequence[Any]]) -> list[Evaluation]:
        return self._evaluate(individuals, [self.fit(each) for each in individuals])

    def fit(self, individual: Sequence[Any]) -> Fit:
        """Return the member and its out-of-fold log-odds."""
        return self.fitter(self._recipe(individual))

    def _spread(self, individuals: list[Any], map: Callable[..., Any], _: int) -> list[Evaluation]:
        """Have the workers send their members, so that `combine` need not fit them again."""
        fits = map(individuals, method="fit")
        for individual, fit in zip(individuals, fits, strict=True):
            self.fitter.remember(self._recipe(individual), fit)
        return self._evaluate(individuals, fits) if fits else []

    def _evaluate(self, individuals: Sequence[Any], fits: list[Fit]) -> list[Evaluation]:
        odds = np.array([odds for _, odds in fits])
        outputs = self._outputs(odds.take(self.fitter.judged, axis=1))
        return self.objectives.evaluate(*outputs, genomes=individuals)

    def answer(self, individuals: Sequence[Sequence[Any]], rows: HeldOutEvaluator) -> Any:
        """Return the members' evaluations on held-out rows."""
        members = [self.fit(each)[0] for each in individuals]
        outputs = self._outputs(self.fitter.views.log_odds(members, rows.encoded))
        return rows.objectives.evaluate(*outputs, genomes=individuals)

    def _outputs(self, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.schema.classes) == 2:
            odds = np.concatenate([-odds, odds] if self.schema.positive else [odds, -odds], axis=2)
        return odds.argmax(axis=2), expit(odds)

    def combine(
        self,
        individuals: Sequence[Sequence[Any]],
        threshold: Threshold,
        cost_ratio: float | None,
        weigh: Callable[..., np.ndarray] = stacking_weights,
    ) -> FittedModel:
        """Weigh and calibrate the members out of fold. Those that get no weight are dropped."""
        fitter, judged, y = self.fitter, self.fitter.judged, self.fitter.truth
        members, each_odds = zip(*map(self.fit, individuals), strict=True)
        odds = np.array(each_odds)
        prior = np.array([fitter.learners[learner].standing for learner, *_ in individuals])
        shares = weigh(odds[:, judged], y[:, None] == fitter.targets, prior)
        out_of_fold = np.average(odds, 0, shares)
        calibration = Calibration.fit(out_of_fold[judged], y, fitter.targets, fitter.counts)
        calibrated = calibration.probabilities(out_of_fold)
        evidence = {"probabilities": calibrated[judged], "y": y, "counts": fitter.counts}
        weights = class_weights(evidence, self.schema.positive, threshold, cost_ratio)

        kept = list(compress(members, shares))
        views = fitter.views.only({member.scaling for member in kept})
        model = CalibratedMean(views, kept, shares[shares > 0], calibration, weights, evidence)
        fitted: Any = FittedModel(self.schema, model)
        rows = np.flatnonzero(self.counted)[fitter.scored]
        fitted.out_of_fold, fitted.shares = (len(self.counted), rows, calibrated), shares
        return fitted

    def describe(self, individuals: Sequence[Sequence[Any]]) -> pd.DataFrame:
        """Return each recipe's learner, settings and features."""
        names = self.schema.encoder.get_feature_names_out()
        return pd.DataFrame(
            {"learner": each.learner, "view": each.view, "ratio": each.ratio}
            | self.fitter.settings(each)
            | {"features": names[list(each.features)].tolist()}
            for each in map(self._recipe, individuals)
        )

    def _recipe(self, genome: Sequence[Any]) -> Recipe:
        """Read a genome, checked, since a user's operator may have made it."""
        learner, view, ratio, capacity, locality, seed, *uses = genome
        check_choice("learner", learner, self.fitter.learners)
        check_choice("view", view, VIEWS)
        check_count("a recipe's ratio", ratio, 1)
        if len(uses) != (width := self.fitter.X.shape[1]) or not any(uses):
            raise ValueError(f"a recipe must use at least one of exactly {width} features")
        features = tuple(feature for feature, used in enumerate(uses) if used)
        return Recipe(learner, view, ratio, capacity, locality, seed, features)
