"""The one loop."""

import random
import time
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from deap.algorithms import varAnd
from deap.base import Toolbox
from deap.tools import selRandom

from ._checks import check_count, check_positive, check_rate
from .tools import (
    Evolution,
    Generation,
    History,
    RandomStates,
    as_seed,
    assign,
    pareto_ranks,
    unseen,
    weighted_values,
)

__all__ = ["evolve"]


def evolve(
    toolbox: Toolbox,
    mu: int = 40,
    ngen: int = 20,
    *,
    lambda_: int | None = None,
    cxpb: float = 1.0,
    mutpb: float = 0.05,
    target: float | None = None,
    time_budget: float | None = None,
    archive: bool = False,
    retries: int = 0,
    random_state: int | None = None,
    callback: Callable[[Evolution], Any] | None = None,
    checkpoint: Any = None,
) -> Evolution:
    """Evolve a population with any DEAP toolbox, parents competing with their children.

    The defaults are MOGASamp's.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Needs ``population``, ``mate``, ``mutate``, ``evaluate`` and ``select``. The loop also
        uses ``select_parents``, ``screen``, ``rescore`` and ``key`` if they are there.
    mu : int, default=40
        The size of the population. It stays smaller while there are too few distinct genomes.
    ngen : int, default=20
        Generations after the random first one.
    lambda_ : int, optional
        Children a generation; `mu` by default.
    cxpb, mutpb : float, default=1.0 and 0.05
        The chance that a pair is mated, and that a child is mutated.
    target : float, optional
        Stop once an individual's first objective is this good. MOGASamp stops at 1.0.
    time_budget : float, optional
        Start no generation after this many seconds. Only this makes a seeded run vary.
    archive : bool, default=False
        Keep every individual evaluated, and never evaluate a genome twice.
    retries : int, default=0
        How often to breed again in place of duplicates. If above 0, a generation with nothing
        new ends the run.
    random_state : int, optional
        Seeds the operators' draws, leaving the global states as they were. By default the seed
        is drawn from the `random` module, so that ``random.seed`` repeats a run.
    callback : callable, optional
        Called with the `Evolution` after each generation. Returning True stops the run.
    checkpoint : deap_imbalance.runs.Checkpoint, optional
        Saves the run as it goes, and continues it if it has been started before.

    Returns
    -------
    deap_imbalance.tools.Evolution

    Examples
    --------
    >>> from deap_imbalance import data, toolboxes
    >>> X, y = data.load("spect")
    >>> toolbox = toolboxes.balanced_samples(X, y)
    >>> evolution = evolve(toolbox, mu=10, ngen=5, random_state=0)
    >>> evolution.history
    <History of 6 generations on balanced_accuracy, pfc>
    >>> toolbox.combine(evolution.population).predict(X).shape
    (267,)
    """
    lambda_ = mu if lambda_ is None else lambda_
    _check(toolbox, mu, ngen, lambda_, cxpb, mutpb, retries, target, time_budget, checkpoint)
    seed = None if random_state is None else as_seed(random_state)
    settings = {
        "mu": mu,
        "lambda_": lambda_,
        "cxpb": float(cxpb),
        "mutpb": float(mutpb),
        "archive": archive,
        "retries": retries,
        "random_state": seed,
    }
    states = RandomStates(random.getrandbits(63) if seed is None else seed)
    deadline = time.monotonic() + (time_budget or np.inf)
    rescore = getattr(toolbox, "rescore", lambda pool: None)
    select_parents = getattr(toolbox, "select_parents", selRandom)

    def breed() -> list[Any]:
        choose = partial(select_parents, run.population)
        if lambda_ % 2 == 0:
            return varAnd(choose(lambda_), toolbox, cxpb, mutpb)
        # The last parent needs a mate, but a selector may refuse to give more than there are.
        fits = lambda_ < len(run.population)
        parents = choose(lambda_ + 1) if fits else [*choose(lambda_), *choose(1)]
        return varAnd(parents, toolbox, cxpb, mutpb)[:lambda_]

    def next_offspring() -> list[Any]:
        if not run.population:
            return toolbox.population(n=mu)
        if hasattr(toolbox, "screen"):
            return toolbox.screen(breed, run.archive or run.population)
        return breed()

    session = checkpoint.attach(toolbox, settings, states, ngen) if checkpoint else None
    with session or nullcontext(Evolution()) as run:
        if checkpoint and checkpoint.read_only:
            return run
        seen = _keys(toolbox, run.archive)
        while not (reason := _reason_to_stop(run, ngen, target, deadline)):
            if not archive:
                seen = _keys(toolbox, run.population)
            with states:
                children = _distinct(next_offspring, toolbox, seen, retries)
            if retries and not children:
                reason = "exhausted"
                break
            evaluations = _evaluate(toolbox, children)

            pool = run.population + children
            rescore(pool)
            weighted_values(pool)  # Whatever the selector, it never meets a NaN.
            with states:
                run.population = list(toolbox.select(pool, min(mu, len(pool))))
            rescore(run.population)

            run.archive += children if archive else []
            _record(run, toolbox, evaluations)
            if checkpoint:
                checkpoint.record(run, states)
            if callback and callback(run) is True:
                reason = "callback"
                break
        run.stopped = reason
    return run


def _check(
    toolbox: Toolbox,
    mu: int,
    ngen: int,
    lambda_: int,
    cxpb: float,
    mutpb: float,
    retries: int,
    target: float | None,
    time_budget: float | None,
    checkpoint: Any,
) -> None:
    for alias in "population", "mate", "mutate", "evaluate", "select":
        if not hasattr(toolbox, alias):
            raise ValueError(f"the toolbox has no {alias!r}; register one")
    check_count("mu", mu, 1)
    check_count("ngen", ngen, 0)
    check_count("lambda_", lambda_, 1)
    check_count("retries", retries, 0)
    check_rate("cxpb", cxpb)
    check_rate("mutpb", mutpb)
    if target is not None and not isinstance(target, Real):
        raise ValueError(f"target must be a number or None, not {target!r}")
    if time_budget is not None:
        check_positive("time_budget", time_budget)
    if checkpoint is not None and not hasattr(checkpoint, "attach"):
        raise TypeError(f"checkpoint must be a runs.Checkpoint(folder), not {checkpoint!r}")


def _reason_to_stop(run: Evolution, ngen: int, target: float | None, deadline: float) -> str | None:
    if not run.history:
        return None
    first, weight = run.history[-1].values[:, 0], run.history.weights[0]
    if target is not None and (weight * first >= weight * target).any():
        return "target"
    if run.generation >= ngen:
        return "generations"
    return "time" if time.monotonic() >= deadline else None


def _keys(toolbox: Toolbox, individuals: list[Any]) -> set[Hashable]:
    return set(map(toolbox.key, individuals)) if hasattr(toolbox, "key") else set()


def _distinct(
    draw: Callable[[], list[Any]], toolbox: Toolbox, seen: set[Hashable], retries: int
) -> list[Any]:
    """Draw individuals, dropping duplicates and replacing them up to `retries` times."""
    drawn = draw()
    if not hasattr(toolbox, "key"):
        return drawn
    fresh = unseen(drawn, toolbox.key, seen)
    for _ in range(retries):
        if len(fresh) == len(drawn):
            break
        for individual in draw():
            if len(fresh) < len(drawn):
                fresh += unseen([individual], toolbox.key, seen)
    return fresh


def _evaluate(toolbox: Toolbox, individuals: list[Any]) -> int:
    pending = [individual for individual in individuals if not individual.fitness.valid]
    evaluate = toolbox.evaluate
    if isinstance(evaluate, partial):
        # Without the name that register gave it: SCOOP keeps a quick named function at home.
        evaluate = partial(evaluate.func, *evaluate.args, **evaluate.keywords)
    for individual, values in zip(pending, toolbox.map(evaluate, pending), strict=True):
        assign(individual, values)
    return len(pending)


def _record(run: Evolution, toolbox: Toolbox, evaluations: int) -> None:
    if not run.history:
        weights = run.population[0].fitness.weights
        names = getattr(toolbox, "objective_names", ())
        if len(names) != len(weights):
            names = [f"objective_{number + 1}" for number in range(len(weights))]
        run.history = History(objectives=names, weights=weights)
    weighted = weighted_values(run.population)
    values = weighted / run.history.weights
    run.history.append(Generation(len(run.history), values, pareto_ranks(weighted), evaluations))
