"""Runs of formats 1 and 2 hold genomes and no model, so they are refitted as their release did.

Today's estimator and toolbox are adjusted from outside. Whatever a later change retires from
that refit belongs here too.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox

from ..data import encoding_rules
from ..fingerprints import Describer
from ..tools import pareto_ranks

_LAST_OLD_FORMAT = 2
# Those releases named every category, and left out only what was different in nearly every row.
_ENCODING: dict[str, Any] = {"fewest_rows": 1, "finds_subjects": False}
_PARAMETERS_OF_FORMAT_1 = {"keep_copies": True, "average_best": 0}
_SAMPLE_SIZE_OF_FIRST_ENSEMBLE = 400


def toolbox_for(checkpoint: Any, estimator: Any, make: Callable[[], Toolbox]) -> Toolbox:
    """Return the estimator's toolbox, in which any `checkpoint`'s genomes keep their meaning."""
    header = None if checkpoint is None else checkpoint.header()
    if header is None or header["format"] > _LAST_OLD_FORMAT:
        return make()
    if not checkpoint.read_only:
        warnings.warn(
            "an earlier release began this run: it goes on with today's behaviour, so it may not "
            "end as it would have then, but keeps the columns and categories that it began with",
            stacklevel=4,
        )
    if header["format"] == 1:
        own = {name: v for name, v in _PARAMETERS_OF_FORMAT_1.items() if hasattr(estimator, name)}
        estimator.set_params(**own)
    with encoding_rules(**_ENCODING):
        toolbox = _ensemble(header, estimator, make) if hasattr(estimator, "keep_rows") else make()
    if estimator._is_a_run and hasattr(estimator, "space"):
        # Their digests could change with the libraries, and a run builds both from its run.json.
        del toolbox.inputs["estimator"], toolbox.inputs["space"]
    return toolbox


def follow_results(summary: dict[str, Any], estimator: Any) -> None:
    """Have an estimator's refit give the model that a run's metrics.json is about."""
    if summary["method"] == "sampler" and "candidates" not in summary:
        estimator._contenders = partial(_front_without_pfc, estimator)


def _front_without_pfc(search: Any, working: pd.DataFrame) -> pd.DataFrame:
    """A search once gave every candidate a PFC of 0, and chose its model from that front."""
    if "pfc" in working:
        working = working.assign(pfc=0.0)
    front = working[pareto_ranks(search._signs * working.to_numpy()) == 0]
    return front.sort_values(list(front), ascending=list(search._signs < 0), kind="stable")


def _ensemble(header: dict[str, Any], estimator: Any, make: Callable[[], Toolbox]) -> Toolbox:
    first = Describer().digest(1)
    edition = 1 if header["fingerprints"].get("edition", first) == first else 2
    toolbox = _first_ensemble(estimator, make) if edition == 1 else make()
    toolbox.inputs["edition"] = edition
    # A column whose only variety was its gaps counted as constant in new rows.
    encoder = toolbox.evaluate.func.schema.encoder
    varying = encoder._sources()[~encoder._constant & _is_own_feature(encoder)]
    encoder._idle = np.setdiff1d(np.arange(encoder.n_features_in_), varying).tolist()
    return toolbox


def _is_own_feature(encoder: Any) -> np.ndarray:
    """Tell the features that stand for a column from those that were added to it."""
    return np.arange(len(encoder._constant)) < sum(encoder._widths())


def _first_ensemble(estimator: Any, make: Callable[[], Toolbox]) -> Toolbox:
    """SVMs and forests on the plainly encoded table, from a random start and with equal weights."""
    if estimator.sample_size is None:
        estimator.sample_size = _SAMPLE_SIZE_OF_FIRST_ENSEMBLE
    with encoding_rules(enriches=False):
        toolbox = make()
    toolbox.register("combine", toolbox.combine, weigh=_equally)
    toolbox.register("mutate", toolbox.mutate.func)
    del toolbox.screen, toolbox.portfolio, toolbox.loop_defaults["lambda_"]
    return toolbox


def _equally(odds: np.ndarray, *_: Any) -> np.ndarray:
    return np.ones(len(odds))
