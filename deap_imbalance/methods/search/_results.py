"""A search's candidates as ``cv_results_``, in the form of scikit-learn's searches."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...tools import pareto_ranks
from ._evaluation import Candidates


def cv_results(
    params: list[dict[str, Any]], archive: list[Any], keys: dict[str, str], candidates: Candidates
) -> dict[str, Any]:
    """Return a column for each figure, NaN where a candidate raised.

    `keys` maps each objective's name, in order, to what its columns' names end in.
    """
    details = [individual.fitness.evaluation.details for individual in archive]
    errors = [each.get("error") for each in details]
    working = np.array([error is None for error in errors])
    unknown, signs = [None] * len(candidates.splits), candidates.signs
    results: dict[str, Any] = {}

    for name in "fit_time", "score_time":
        times = np.array([each.get(name, unknown) for each in details], dtype=float)
        results[f"mean_{name}"], results[f"std_{name}"] = times.mean(axis=1), times.std(axis=1)
    for name in sorted({name for each in params for name in each}):
        column = results[f"param_{name}"] = np.ma.masked_all(len(params), dtype=object)
        for row, each in enumerate(params):
            if name in each:
                column.data[row], column.mask[row] = each[name], False
    results["params"] = params

    # From the fitnesses: an evaluation has no PFC, which comes with rescoring.
    values = np.array([individual.fitness.values for individual in archive])
    means = np.where(working[:, None], values, np.nan)
    for (name, key), mean, sign in zip(keys.items(), means.T, signs, strict=True):
        folds = [each["folds"][name] if "folds" in each else unknown for each in details]
        scores = np.array(folds, dtype=float)
        results |= {f"split{n}_test_{key}": column for n, column in enumerate(scores.T)}
        results[f"mean_test_{key}"] = mean
        results[f"std_test_{key}"] = scores.std(axis=1)
        ranks = rankdata(np.where(working, -sign * mean, np.inf), method="min")
        results[f"rank_test_{key}"] = ranks.astype(np.int32)

    fronts = pareto_ranks(signs * means[working]) + 1
    results["rank_pareto"] = np.full(len(params), fronts.max() + 1, dtype=np.int32)
    results["rank_pareto"][working] = fronts
    results["error"] = errors
    return results
