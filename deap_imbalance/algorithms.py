"""The one loop."""

import random
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from copy import deepcopy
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
    HeldOutScorer,
    RandomStates,
    as_seed,
    assign,
    may_draw,
    new_history,
    record,
    rescore_of,
    unguarded,
    unseen,
    weighted_values,
)

__all__ = ["evolve"]

# A run that only its budget would end gives up after this long without an evaluation.
_IDLE_GENERATIONS, _IDLE_CHILDREN = 20, 2000


def evolve(
    toolbox: Toolbox,
    mu: int = 40,
    ngen: int | None = None,
    *,
    max_evaluations: int | None = None,
    lambda_: int | None = None,
    cxpb: float = 1.0,
    mutpb: float = 0.05,
    target: float | None = None,
    time_budget: float | None = None,
    archive: bool = False,
    retries: int = 0,
    population: Sequence[Any] | None = None,
    held_out: tuple[Any, Any] | None = None,
    stats: Any = None,
    halloffame: Any = None,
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
    ngen : int, optional
        Generations after the random first one: 20 by default, or no limit with `max_evaluations`.
    max_evaluations : int, optional
        Never exceeded: the last generation is cut short to fit. A run that breeds nothing new
        for 20 generations and 2,000 children ends before that, as ``"exhausted"``.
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
    population : sequence of individuals, optional
        A warm start. Copies of these are evaluated afresh, with random ones to make up `mu`.
    held_out : (X, y), optional
        Score each generation's front on these rows too, through the toolbox's ``held_out``.
        This never affects the run, and counts as no evaluation.
    stats : deap.tools.Statistics or MultiStatistics, optional
        Compiled on each generation's survivors, into the result's ``logbook``.
    halloffame : deap.tools.HallOfFame or ParetoFront, optional
        Updated with each generation's children.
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
    ngen = 20 if ngen is None and max_evaluations is None else ngen
    _check(
        toolbox,
        mu,
        ngen,
        max_evaluations,
        lambda_,
        cxpb,
        mutpb,
        retries,
        target,
        time_budget,
        checkpoint,
    )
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
    start = [] if population is None else [_unevaluated(toolbox, each) for each in population]
    score_front = None if held_out is None else HeldOutScorer(toolbox, held_out)
    generations = np.inf if ngen is None else ngen
    budget = np.inf if max_evaluations is None else max_evaluations
    patience = max(_IDLE_GENERATIONS, _IDLE_CHILDREN // lambda_) if ngen is None else None
    states = RandomStates(random.getrandbits(63) if seed is None else seed)
    deadline = time.monotonic() + (time_budget or np.inf)
    rescore = rescore_of(toolbox)
    select_parents = getattr(toolbox, "select_parents", selRandom)

    def breed() -> list[Any]:
        choose = partial(select_parents, run.population)
        if lambda_ % 2 == 0:
            return varAnd(choose(lambda_), toolbox, cxpb, mutpb)
        # The last parent needs a mate, but a selector may refuse to give more than there are.
        fits = lambda_ < len(run.population)
        parents = choose(lambda_ + 1) if fits else [*choose(lambda_), *choose(1)]
        return varAnd(parents, toolbox, cxpb, mutpb)[:lambda_]

    def offspring() -> list[Any]:
        if not run.population:
            return _filled(toolbox, start, mu) if start else toolbox.population(n=mu)
        if hasattr(toolbox, "screen"):
            return toolbox.screen(breed, run.archive or run.population)
        return breed()

    session = checkpoint and checkpoint.attach(
        toolbox, settings, states, generations, budget, start, held_out, halloffame
    )
    with session or nullcontext(Evolution()) as run:
        if checkpoint and checkpoint.read_only:
            return run
        seen, keys = _keys(toolbox, run.archive), _Keys(toolbox)
        left = budget - sum(generation.evaluations for generation in run.history)
        while not (reason := _reason_to_stop(run, generations, left, patience, target, deadline)):
            living = keys.of_survivors(run.population)
            seen = seen if archive else living
            with states:
                bred = _distinct(offspring, keys, seen, retries)
            if retries and not bred:
                reason = "exhausted"
                break
            children = _affordable(bred, left)
            evaluations = _evaluate(toolbox, children)
            left -= evaluations

            pool = run.population + children
            rescore(pool)
            select = unguarded(toolbox.select)  # This loop does the guard's work by itself.
            if (is_foreign := may_draw(select)) or halloffame is not None:
                weighted_values(pool)  # They never meet a NaN, which selNSGA2 refuses by itself.
            if halloffame is not None:
                halloffame.update(children)
            with states if is_foreign else nullcontext():
                run.population = list(select(pool, min(mu, len(pool))))
            rescore(run.population)

            run.archive += children if archive else []
            run.history = run.history or new_history(run.population, toolbox)
            record(run.history, run.population, evaluations, score_front, stats)
            if checkpoint:
                checkpoint.record(run, states, cut_short=len(children) < len(bred))
            if callback and callback(run) is True:
                reason = "callback"
                break
            if callback:  # It may have changed a genome.
                keys = _Keys(toolbox)
        run.stopped = reason
    return run


def _check(
    toolbox: Toolbox,
    mu: int,
    ngen: int | None,
    max_evaluations: int | None,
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
    if ngen is not None:
        check_count("ngen", ngen, 0)
    if max_evaluations is not None:
        check_count("max_evaluations", max_evaluations, 1)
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


def _reason_to_stop(
    run: Evolution,
    ngen: float,
    evaluations_left: float,
    patience: int | None,
    target: float | None,
    deadline: float,
) -> str | None:
    if not run.history:
        return None
    first, weight = run.history[-1].values[:, 0], run.history.weights[0]
    if target is not None and (weight * first >= weight * target).any():
        return "target"
    if evaluations_left <= 0:
        return "evaluations"
    if run.generation >= ngen:
        return "generations"
    if patience and not any(generation.evaluations for generation in run.history[-patience:]):
        return "exhausted"
    return "time" if time.monotonic() >= deadline else None


def _keys(toolbox: Toolbox, individuals: list[Any]) -> set[Hashable]:
    return set(map(toolbox.key, individuals)) if hasattr(toolbox, "key") else set()


class _Keys:
    """The toolbox's ``key``, computed once in an individual's life."""

    def __init__(self, toolbox: Toolbox) -> None:
        self.key: Any = getattr(toolbox, "key", None)
        self._known: dict[int, tuple[Hashable, Any]] = {}  # With its owner, whose id stays taken.

    def of_child(self, individual: Any) -> Hashable:
        self._known[id(individual)] = (key := self.key(individual)), individual
        return key

    def of_survivors(self, population: list[Any]) -> set[Hashable]:
        self._known = {
            id(each): self._known.get(id(each)) or (self.key(each), each)
            for each in (population if self.key else ())
        }
        return {key for key, _ in self._known.values()}


def _distinct(
    draw: Callable[[], list[Any]], keys: _Keys, seen: set[Hashable], retries: int
) -> list[Any]:
    """Draw individuals, dropping duplicates and replacing them up to `retries` times."""
    drawn = draw()
    if not keys.key:
        return drawn
    fresh = unseen(drawn, keys.of_child, seen)
    for _ in range(retries):
        if len(fresh) == len(drawn):
            break
        for individual in draw():
            if len(fresh) < len(drawn):
                fresh += unseen([individual], keys.of_child, seen)
    return fresh


def _unevaluated(toolbox: Toolbox, individual: Any) -> Any:
    """Return a copy without a fitness, and with this toolbox's objectives if it can tell them."""
    if hasattr(toolbox, "decode"):
        return toolbox.decode(deepcopy(getattr(toolbox, "encode", list)(individual)))
    twin = toolbox.clone(individual)
    del twin.fitness.values
    return twin


def _filled(toolbox: Toolbox, start: list[Any], mu: int) -> list[Any]:
    """Make a warm start up to `mu`. It may come from a run whose seed drew the same ones."""
    drawn = toolbox.population(n=mu) if len(start) < mu else []
    if hasattr(toolbox, "key"):
        drawn = unseen(drawn, toolbox.key, _keys(toolbox, start))
    return start + drawn[: mu - len(start)]


def _affordable(children: list[Any], evaluations: float) -> list[Any]:
    """Return the children before the first one that there is no evaluation left for."""
    if len(children) <= evaluations:
        return children
    pending = [n for n, child in enumerate(children) if not child.fitness.valid]
    return children if len(pending) <= evaluations else children[: pending[int(evaluations)]]


def _evaluate(toolbox: Toolbox, individuals: list[Any]) -> int:
    pending = [individual for individual in individuals if not individual.fitness.valid]
    evaluate = toolbox.evaluate
    if isinstance(evaluate, partial):
        # Without the name that register gave it: SCOOP keeps a quick named function at home.
        evaluate = partial(evaluate.func, *evaluate.args, **evaluate.keywords)
    for individual, values in zip(pending, toolbox.map(evaluate, pending), strict=True):
        assign(individual, values)
    return len(pending)
