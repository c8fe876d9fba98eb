"""A stored model: from its file, or from its run's folder."""

import os
import warnings
import zipfile
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..migrations import follow_results, toolbox_for
from ..register import METHODS, method_named
from ..runs import MODEL, Checkpoint, RunFolder, Scores, Settings, read_history
from ..storage import read_json_model, read_model
from ..variants import as_variant

# Far above what another processor's rounding does to a score.
_TOLERANCE = 1e-4


def load_model(path: str | os.PathLike[str]) -> Any:
    """Return the fitted classifier in a model file, a run's folder or a ``scorecard.json``.

    No code comes from there. Where a folder has no model file, because its run has a learner of
    your own or is from an earlier release, the stored genomes are fitted to the stored rows. Import
    any plug-in first, unless it is installed.

    Returns
    -------
    scikit-learn classifier
        Like the ``predict`` command, it finds the columns that it uses by name, ignores others, and
        knows the run's spellings of a missing value. One from a folder also has its ``history_``.

    Warns
    -----
    UserWarning
        If a refitted model no longer gives the stored scores on the run's test rows.

    Examples
    --------
    >>> from deap_imbalance import cli, data
    >>> folder = getfixture("tmp_path")
    >>> _ = cli.main(["evolve", "spect", "--out", str(folder), "--quiet", "--no-plots"])
    mogasamp on spect...
    >>> X, y = data.load("spect")
    >>> load_model(folder / "model.npz").predict_proba(X).shape
    (267, 2)
    """
    if Path(path).is_file():
        return model_in_file(Path(path))
    run = RunFolder(path)
    settings = run.settings()
    if (file := model_file(run)) is None:
        return refit(run)
    stored, model = model_in_file(file), estimator_of(settings)
    model._take_history(read_history(run.path))
    parameters = model.get_params(deep=False)
    vars(model).update({name: v for name, v in vars(stored).items() if name not in parameters})
    model._refitted = _Refit(RunFolder(run.root.absolute()))
    return model


def model_in_file(path: Path) -> Any:
    """Return the model in a file that ``save`` wrote, or in a scorecard's JSON."""
    if path.suffix.lower() == ".json" and not zipfile.is_zipfile(path):
        return read_json_model(path, "scorecard")
    return read_model(path)


def model_file(run: RunFolder) -> Path | None:
    """Return a finished run's model file, if it has one."""
    is_stored = _results(run)[0].get("model", {}).get("file")
    return run.path / MODEL if is_stored and (run.path / MODEL).exists() else None


@dataclass
class _Refit:
    """Gives what only a fit has, such as ``members_``, when it is first asked for."""

    run: RunFolder

    @cached_property
    def model(self) -> Any:
        return refit(self.run)


def estimator_of(settings: Settings) -> Any:
    """Return a run's estimator, not yet fitted. Every command gets its model this way."""
    estimator = METHODS[method_named(settings.method)].build(**settings.parameters)
    estimator._is_a_run = True
    return estimator


def stored_toolbox(run: RunFolder) -> Toolbox:
    """Return the toolbox that a run's stored genomes belong to."""
    estimator, rows = estimator_of(run.settings()), run.rows()
    make = partial(estimator._toolbox, *rows.training(), rows.groups, estimator.random_state)
    toolbox = toolbox_for(Checkpoint(run.path, read_only=True), estimator, make)
    return as_variant(estimator.variant)(toolbox)


def follow_reading(model: Any, settings: Settings) -> Any:
    """Have a run's model read new rows as the training file was read."""
    if schema := getattr(model.model_, "schema", None):
        schema.encoder.reading = settings.for_new_rows()
    return model


def refit(run: RunFolder) -> Any:
    """Return a finished run's model from its genomes, checked against the stored scores."""
    settings, (summary, then) = run.settings(), _results(run)
    model = estimator_of(settings)._restore(run, summary)
    if not hasattr(model, "model_"):
        rows, checkpoint = run.rows(), Checkpoint(run.path, read_only=True)
        follow_results(summary, model)
        model.fit(*rows.training(), groups=rows.groups, checkpoint=checkpoint)
        if len(rows.test_rows):
            _compare(then, Scores.of(model, rows.table(rows.test)), run)
    return follow_reading(model, settings)


def _results(run: RunFolder) -> tuple[dict[str, Any], Scores]:
    if (results := run.results()) is None:
        raise ValueError(
            f"the run in {run.root} is not finished; wait for it or, if it was stopped, "
            "continue it with 'deap-imbalance resume'"
        )
    return results


def _compare(then: Scores, now: Scores, run: RunFolder) -> None:
    changed = np.count_nonzero(now.predicted != then.predicted)
    gap = np.abs(now.probabilities - then.probabilities).max()
    if changed or gap > _TOLERANCE:
        versions = run.settings().changed_versions()
        warnings.warn(
            f"the model of {run.root} no longer gives its stored test scores: {changed} of "
            f"{len(now.predicted)} labels differ, and scores by up to {gap:.2g}"
            + (f"; the run used {versions}" if versions else ""),
            stacklevel=4,
        )
