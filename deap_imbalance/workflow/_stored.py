"""The model of a finished run, rebuilt from its folder."""

import os
import warnings
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..migrations import follow_format
from ..register import METHODS, method_named
from ..runs import Checkpoint, RunFolder, Scores, Settings
from ..variants import as_variant

# Far above what another processor's rounding does to a score.
_TOLERANCE = 1e-4


def load_model(folder: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier of a run that ``deap-imbalance evolve`` finished.

    The stored genomes are fitted to the stored rows; a scorecard is only read. Nothing is evolved
    or written, and no code comes from the folder: import a plug-in's first, unless it is installed.

    Returns
    -------
    scikit-learn classifier
        Like the ``predict`` command, it finds a frame's columns by name, ignores others, and
        knows the run's spellings of a missing value.

    Warns
    -----
    UserWarning
        If the model no longer gives the stored scores on the run's test rows.

    Examples
    --------
    >>> from deap_imbalance import cli, data
    >>> folder = getfixture("tmp_path")
    >>> _ = cli.main(["evolve", "spect", "--out", str(folder), "--quiet", "--no-plots"])
    mogasamp on spect...
    >>> X, y = data.load("spect")
    >>> load_model(folder).predict_proba(X).shape
    (267, 2)
    """
    run = RunFolder(folder)
    settings = run.settings()
    model = rebuild(run, settings)
    if schema := getattr(model.model_, "schema", None):
        schema.encoder._missing = settings.reading["missing"]
    return model


def estimator_of(settings: Settings) -> Any:
    """Return a run's estimator, not yet fitted. Every command gets its model this way."""
    estimator = METHODS[method_named(settings.method)].build(**settings.parameters)
    estimator._is_a_run = True
    return estimator


def stored_toolbox(run: RunFolder) -> Toolbox:
    """Return the toolbox that a run's stored genomes belong to."""
    estimator, rows = estimator_of(run.settings()), run.rows()
    follow_format(estimator, Checkpoint(run.path).format)
    toolbox = estimator._toolbox(*rows.training(), rows.groups, estimator.random_state)
    return as_variant(estimator.variant)(toolbox)


def rebuild(run: RunFolder, settings: Settings) -> Any:
    """Return a finished run's model. One that is refitted is checked against the stored scores."""
    if (results := run.results()) is None:
        raise ValueError(
            f"the run in {run.path} is not finished; wait for it or, if it was stopped, "
            "continue it with 'deap-imbalance resume'"
        )
    model = estimator_of(settings)._restore(run, results[0])
    if hasattr(model, "model_"):
        return model
    rows = run.rows()
    model.fit(*rows.training(), groups=rows.groups, checkpoint=Checkpoint(run.path, read_only=True))
    if not len(rows.test_rows):
        return model
    then, now = results[1], Scores.of(model, rows.table(rows.test))
    changed = np.count_nonzero(now.predicted != then.predicted)
    gap = np.abs(now.probabilities - then.probabilities).max()
    if changed or gap > _TOLERANCE:
        versions = settings.changed_versions()
        warnings.warn(
            f"the model of {run.path} no longer gives its stored test scores: {changed} of "
            f"{len(now.predicted)} labels differ, and scores by up to {gap:.2g}"
            + (f"; the run used {versions}" if versions else ""),
            stacklevel=3,
        )
    return model
