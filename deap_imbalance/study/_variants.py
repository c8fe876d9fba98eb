"""A study of GA variants."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from deap.base import Toolbox

from .._checks import check_count, check_rate
from ..algorithms import evolve
from ..data import take
from ..runs import fingerprint, run_fingerprints
from ._cell import Cell, CellRunner, isolated, timed
from ._runner import cells_of, check_names, execute, problems_of
from ._splits import HoldOuts, Problem
from ._statistics import check_fraction
from ._variant_results import HYPERVOLUMES, VariantResults, as_plain


def run_variants(
    variants: Mapping[str, Callable[..., Toolbox]],
    data: Mapping[str, Any] | Sequence[str | os.PathLike[str]],
    *,
    seeds: int,
    max_evaluations: int,
    mu: int = 40,
    cxpb: float = 1.0,
    mutpb: float = 0.05,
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
        As for `deap_imbalance.evolve`.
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
    for name, count in ("seeds", seeds), ("max_evaluations", max_evaluations), ("mu", mu):
        check_count(name, count, 1)
    check_rate("cxpb", cxpb)
    check_rate("mutpb", mutpb)
    check_fraction("test_share", test_share)
    if not isinstance(variants, Mapping) or not all(callable(each) for each in variants.values()):
        raise TypeError("variants must map each name to a function from (X, y) to a toolbox")
    check_names("variants", variants)
    point = None if reference is None else np.ravel(reference).astype(float).tolist()
    problems = problems_of(data, HoldOuts(test_share, seeds), random_state, keep_copies=False)
    evolving = _Evolving(int(max_evaluations), int(mu), float(cxpb), float(mutpb))
    cells: list[Cell] = []
    for name, problem in problems.items():
        digests = _examined(variants, problem, point)
        cells += cells_of(name, problem, digests, vars(evolving), random_state)
    plan = {
        "seed": int(random_state),
        "keep_copies": False,
        "metrics": list(HYPERVOLUMES),
        "alpha": alpha,
        "evolution": vars(evolving) | {"test_share": float(test_share), "reference": point},
    }
    runner = CellRunner(dict(variants), problems, evolving)
    return execute(runner, cells, plan, {}, out=out, n_jobs=n_jobs, map=map, progress=progress)


@dataclass(frozen=True)
class _Evolving:
    """The work of a cell that holds a variant. Its fields are arguments of `evolve`."""

    max_evaluations: int
    mu: int
    cxpb: float
    mutpb: float

    def __call__(self, variant: Any, problem: Problem, cell: Cell) -> dict[str, Any]:
        train, test = problem.splits[cell.split]
        with isolated(cell.seed):
            toolbox = _toolbox(variant, problem, train)
            options: dict[str, Any] = vars(self) | {"random_state": cell.seed}
            if hasattr(toolbox, "held_out"):
                options["held_out"] = take(problem.X, test), problem.y[test]
            run, seconds = timed(lambda: evolve(toolbox, **options))
        return {"history": as_plain(run.history), "stopped": run.stopped, "fit_seconds": seconds}


def _toolbox(variant: Any, problem: Problem, train: np.ndarray) -> Toolbox:
    known = {"positive": problem.positive} if problem.positive_is_named else {}
    if problem.groups is not None:
        known["groups"] = problem.groups[train]
    unset = [p.name for p in inspect.signature(variant).parameters.values() if p.default is None]
    extra = {name: known[name] for name in unset if name in known}
    toolbox = variant(take(problem.X, train), problem.y[train], **extra)
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"a variant must return a toolbox, not {type(toolbox).__name__}")
    return toolbox


def _examined(
    variants: Mapping[str, Any], problem: Problem, reference: list[float] | None
) -> dict[str, str]:
    """Return each variant's fingerprint on a data set, and refuse those that cannot be compared.

    A trial toolbox shows an edit to an operator, which the function that registers it does not.
    """
    digests, objectives = {}, {}
    for name, variant in variants.items():
        try:
            with isolated(0), warnings.catch_warnings(action="ignore"):
                toolbox = _toolbox(variant, problem, problem.splits[0][0])
                scoring = SimpleNamespace(evaluate=getattr(toolbox, "held_out", None))
                aliases = [run_fingerprints(each, {}) for each in (toolbox, scoring)]
                signs = np.sign(toolbox.population(n=1)[0].fitness.weights).tolist()
            objectives[name] = list(getattr(toolbox, "objective_names", ())), signs
        except Exception:  # Its cells will fail likewise, and say why.
            aliases = []
        digests[name] = fingerprint([variant, aliases])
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
    return digests
