"""The model of a finished run, rebuilt from its folder."""

import os
import warnings
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..runs import Checkpoint, Rows, RunFolder, Scores, Settings, read_history
from ._methods import METHODS, method_named

# Far above what another processor's rounding does to a score.
_TOLERANCE = 1e-4


def load_model(folder: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier of a run that ``deap-imbalance evolve`` finished.

    The stored genomes are fitted to the stored rows; a scorecard is only read. Nothing is evolved
    or written, and no code comes from the folder.

    Parameters
    ----------
    folder : path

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
    model = _from_card(run, settings) or rebuild(run, settings, run.rows())
    model.model_.schema.encoder._missing = settings.reading["missing"]
    return model


def _estimator(settings: Settings) -> Any:
    return METHODS[method_named(settings.method)].build(**settings.parameters)


def _from_card(run: RunFolder, settings: Settings) -> Any:
    """Return the model of a run that stored a scorecard, and otherwise None."""
    if (card := run.card()) is None:
        return None
    model = _estimator(settings).from_dict(card)
    model.history_ = read_history(run.path)
    return model.set_params(**settings.parameters)


def fit_rows(settings: Settings, rows: Rows, summary: Any = None, **options: Any) -> Any:
    """Fit a run's method to its training rows. Every command gets its model this way."""
    model = _estimator(settings)
    model._is_a_run = True
    if summary is not None:  # The run has finished, and its model is only rebuilt.
        if searches := summary.get("selection", {}).get("searches"):
            model._stored_searches = searches
        if hasattr(model, "_chose_without_pfc"):
            model._chose_without_pfc = "candidates" not in summary
    return model.fit(*rows.training(), groups=rows.groups, **options)


def stored_toolbox(run: RunFolder, rows: Rows) -> Toolbox:
    """Return the toolbox that a run's stored genomes belong to."""
    settings = run.settings()
    model = _estimator(settings)
    model._follow_format(Checkpoint(run.path).format)
    return model._toolbox(*rows.training(), rows.groups, model.random_state)


def rebuild(run: RunFolder, settings: Settings, rows: Rows) -> Any:
    """Return a finished run's model, checked against its stored scores."""
    if (results := run.results()) is None:
        raise ValueError(
            f"the run in {run.path} is not finished; wait for it or, if it was stopped, "
            "continue it with 'deap-imbalance resume'"
        )
    checkpoint = Checkpoint(run.path, read_only=True)
    model = _from_card(run, settings) or fit_rows(settings, rows, results[0], checkpoint=checkpoint)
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
