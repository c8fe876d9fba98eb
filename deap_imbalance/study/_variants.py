"""A study of GA variants."""

import inspect
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import methodcaller
from types import SimpleNamespace
from typing import Any

import numpy as np
from deap.base import Toolbox

from .._checks import check_count, check_rate
from ..algorithms import evolve, loop_settings
from ..data import take
from ..fingerprints import Fingerprint, Reader, toolbox_parts
from ..models import ensure_held_out
from ..tools import WITHOUT_HELD_OUT
from ._cell import Cell, CellRunner, isolated, timed
from ._runner import cells_of, check_names, execute, problems_of
from ._splits import HoldOuts, Problem
from ._statistics import check_fraction
from ._variant_results import HYPERVOLUMES, VariantResults

_KINDS = {"max_evaluations": int, "mu": int, "cxpb": float, "mutpb": float}


def run_variants(
    variants: Mapping[str, Callable[..., Toolbox]],
    data: Mapping[str, Any] | Sequence[str | os.PathLike[str]],
    *,
    seeds: int,
    max_evaluations: int,
    mu: int | None = None,
    cxpb: float | None = None,
    mutpb: float | None = None,
    test_share: float = 0.3,
    reference: Sequence[float] | None = None,
    out: str | os.PathLike[str] | None = None,
    alpha: float = 0.05,
    n_jobs: int | None = None,
    map: Callable[..., Iterable[Any]] | None = None,
    random_state: int = 0,
    progress: bool | None = None,
) -> VariantResults:
    """Evolve every variant with the same splits, seeds and budget, and compare their fronts.

    Parameters
    ----------
    variants : dict
        Names, each with a function from the training rows ``(X, y)`` to a toolbox. One that has
        an unset ``groups`` or ``positive`` parameter is given the data set's. All toolboxes need
        the same objectives. Fronts are scored on the test rows by the toolbox's ``held_out``.
    seeds : int
        The runs of each variant on each data set. Each seed has a stratified hold-out of its own,
        which keeps a group, or the copies of a row, on one side.
    max_evaluations, mu, cxpb, mutpb
        As for `deap_imbalance.evolve`. The rest, and those not given, are each toolbox's
        `deap_imbalance.algorithms.loop_settings`.
    test_share : float, default 0.3
        The share of rows that is held out.
    reference : sequence of float, optional
        The hypervolume's reference point, in the objectives' own units. By default each data set
        has the `deap_imbalance.tools.reference_point` of all its runs.
    data, out, alpha, n_jobs, map, random_state, progress
        As for `run`.

    Examples
    --------
    >>> from deap_imbalance.toolboxes import balanced_samples
    >>> results = run_variants({"paper": balanced_samples}, ["spect"], seeds=2, max_evaluations=80)
    >>> results.means("held_out_hypervolume").shape, len(results.histories("spect")["paper"])
    ((1, 1), 2)
    """
    check_count("seeds", seeds, 1)
    evolving = _Evolving(max_evaluations, mu, cxpb, mutpb)
    check_fraction("test_share", test_share)
    if not isinstance(variants, Mapping) or not all(callable(each) for each in variants.values()):
        raise TypeError("variants must map each name to a function from (X, y) to a toolbox")
    check_names("variants", variants)
    point = None if reference is None else np.ravel(reference).astype(float).tolist()
    problems = problems_of(data, HoldOuts(test_share, seeds), random_state, keep_copies=False)
    plan: dict[str, Any] = {"seed": int(random_state), "keep_copies": False, "alpha": alpha}
    plan["metrics"] = list(HYPERVOLUMES)
    with Reader() as read:
        read(list(variants.values()))  # Before a trial's calls can add to any log of theirs.
        cells: dict[Cell, dict[str, str]] = {}
        loops, unscored = [], set()
        for name, problem in problems.items():
            trials = {n: _Trial(each, problem, evolving, read) for n, each in variants.items()}
            _check_comparable(trials, point)
            identities = {n: (each.fingerprint, each.loop) for n, each in trials.items()}
            cells |= cells_of(name, problem, identities, random_state)
            loops += [each.loop for each in trials.values() if each.objectives]
            unscored |= {n for n, each in trials.items() if each.lacks_held_out}
        for name in sorted(unscored):
            message = f"{name!r} gets no held-out hypervolume, since {WITHOUT_HELD_OUT}"
            warnings.warn(message, stacklevel=2)
        common = {name: _common(loops, name) for name in vars(evolving)}
        plan["evolution"] = common | {"test_share": float(test_share), "reference": point}
        plan["evolution"]["max_evaluations"] = int(max_evaluations)
        runner = CellRunner(dict(variants), problems, evolving)
        return execute(runner, cells, plan, {}, out=out, n_jobs=n_jobs, map=map, progress=progress)


@dataclass(frozen=True)
class _Evolving:
    """The work of a cell that holds a variant. Its fields are arguments of `evolve`, or None."""

    max_evaluations: int
    mu: int | None
    cxpb: float | None
    mutpb: float | None

    def __post_init__(self) -> None:
        check_count("max_evaluations", self.max_evaluations, 1)
        if self.mu is not None:
            check_count("mu", self.mu, 1)
        for name in "cxpb", "mutpb":
            if (rate := getattr(self, name)) is not None:
                check_rate(name, rate)

    def __call__(self, variant: Any, problem: Problem, cell: Cell) -> dict[str, Any]:
        train, test = problem.splits[cell.split]
        with isolated(cell.seed):
            toolbox = _toolbox(variant, problem, train)
            options = loop_settings(toolbox, **vars(self), random_state=cell.seed)
            if hasattr(toolbox, "held_out"):
                options["held_out"] = take(problem.X, test), problem.y[test]
            run, seconds = timed(lambda: evolve(toolbox, **options))
        history = json.loads(json.dumps(run.history.to_dict(), default=methodcaller("tolist")))
        return {"history": history, "stopped": run.stopped, "fit_seconds": seconds}


class _Trial:
    """What a variant's toolbox for one split shows: its objectives, its loop and its operators."""

    def __init__(self, variant: Any, problem: Problem, evolving: _Evolving, read: Reader) -> None:
        self.objectives: tuple[list[str], list[float]] | None = None
        self.loop: dict[str, Any] = vars(evolving)
        self.fingerprint = read(variant)
        self.lacks_held_out = False
        # If it fails, its cells will fail likewise, and say why.
        with suppress(Exception), isolated(0), warnings.catch_warnings(action="ignore"):
            toolbox = _toolbox(variant, problem, problem.splits[0][0])
            settings = loop_settings(toolbox, **vars(evolving))
            self.loop = {name: kind(settings.pop(name)) for name, kind in _KINDS.items()}
            signs = np.sign(toolbox.population(n=1)[0].fitness.weights).tolist()
            self.objectives = list(getattr(toolbox, "objective_names", ())), signs
        if self.objectives:
            self.lacks_held_out = not hasattr(toolbox, "held_out")
            scoring = SimpleNamespace(evaluate=getattr(toolbox, "held_out", None))
            parts = [toolbox_parts(toolbox) | settings, toolbox_parts(scoring)]
            digests = [{name: read(part).digest for name, part in each.items()} for each in parts]
            reads = read([variant, parts, self.objectives]).reads
            self.fingerprint = Fingerprint(read([variant, digests]).digest, reads)


def _common(loops: list[dict[str, Any]], name: str) -> Any:
    """Return the value that all runs give a setting, or None if their toolboxes differ in it."""
    values = {loop[name] for loop in loops}
    return values.pop() if len(values) == 1 else None


def _toolbox(variant: Any, problem: Problem, train: np.ndarray) -> Toolbox:
    known = {"positive": problem.positive} if problem.positive_is_named else {}
    if problem.groups is not None:
        known["groups"] = problem.groups[train]
    unset = [p.name for p in inspect.signature(variant).parameters.values() if p.default is None]
    extra = {name: known[name] for name in unset if name in known}
    toolbox = variant(take(problem.X, train), problem.y[train], **extra)
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"a variant must return a toolbox, not {type(toolbox).__name__}")
    ensure_held_out(toolbox, problem.y[train], known.get("positive"))
    return toolbox


def _check_comparable(trials: dict[str, _Trial], reference: list[float] | None) -> None:
    objectives = {name: trial.objectives for name, trial in trials.items() if trial.objectives}
    first = next(iter(objectives), "")
    for name, (names, signs) in objectives.items():
        if (names, signs) != objectives[first]:
            raise ValueError(
                f"variants need the same objectives, but {name!r} has {names} with weights {signs} "
                f"and {first!r} has {objectives[first][0]} with {objectives[first][1]}"
            )
        if reference is not None and (
            len(reference) != len(signs) or not np.isfinite(reference).all()
        ):
            raise ValueError(f"reference needs a finite number for each of {len(signs)} objectives")
