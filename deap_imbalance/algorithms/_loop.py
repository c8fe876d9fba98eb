"""The one loop."""

import random
import reprlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from deap.base import Toolbox

from ..tools import (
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
    weighted_values,
)
from ._breeding import Breeder
from ._settings import Limits, Settings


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

    The defaults are MOGASamp's, and `loop_settings` gives those that a toolbox carries.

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
    _check_tools(toolbox, checkpoint)
    lambda_ = mu if lambda_ is None else lambda_
    seed = None if random_state is None else as_seed(random_state)
    settings = Settings(mu, lambda_, cxpb, mutpb, archive, retries, seed)
    limits = Limits(ngen, max_evaluations, target, time_budget)
    breeder = Breeder(toolbox, settings, () if population is None else population)
    score_front = None if held_out is None else HeldOutScorer(toolbox, held_out)
    states = RandomStates(random.getrandbits(63) if seed is None else seed)
    rescore = rescore_of(toolbox)

    opened: Any = nullcontext(Evolution())
    if checkpoint:
        given = breeder.start, held_out, halloffame
        opened = checkpoint.attach(toolbox, settings, limits, states, *given)
    with opened as run:
        if checkpoint and checkpoint.read_only:
            return run
        spent = sum(generation.evaluations for generation in run.history)
        while not (reason := limits.reached(run, spent, lambda_)):
            # Breed, and evaluate as many as the budget allows.
            with states:
                bred = breeder.offspring(run)
            if retries and not bred:
                reason = "exhausted"
                break
            children = _affordable(bred, limits.evaluations - spent)
            evaluations = _evaluate(toolbox, children)
            spent += evaluations

            # Select among parents and children, with PFC fresh before and after.
            pool = run.population + children
            rescore(pool)
            if halloffame is not None:
                weighted_values(pool)  # Refuses a NaN.
                halloffame.update(children)
            run.population = _survivors(toolbox, pool, mu, states)
            rescore(run.population)

            # Keep the record.
            if archive:
                run.archive += children
            run.history = run.history or new_history(run.population, toolbox)
            record(run.history, run.population, evaluations, score_front, stats)
            if checkpoint:
                checkpoint.record(run, cut_short=len(children) < len(bred))
            if callback:
                if callback(run) is True:
                    reason = "callback"
                    break
                breeder.forget_keys()
        run.stopped = reason
    return run


def _check_tools(toolbox: Toolbox, checkpoint: Any) -> None:
    for alias in "population", "mate", "mutate", "evaluate", "select":
        if not hasattr(toolbox, alias):
            raise ValueError(f"the toolbox has no {alias!r}; register one")
    if checkpoint is not None and not hasattr(checkpoint, "attach"):
        raise TypeError(f"checkpoint must be a runs.Checkpoint(folder), not {checkpoint!r}")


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
        try:
            assign(individual, values)
        except (AssertionError, TypeError):
            _check_values(values, len(individual.fitness.weights))
            raise
    return len(pending)


def _check_values(values: Any, count: int) -> None:
    if not hasattr(values, "__len__") or len(values) != count:
        raise ValueError(
            f"evaluate must return a tuple of {count} number(s), one for each of the fitness's "
            f"weights, not {reprlib.repr(values)}; a single one is written 'return (score,)'"
        ) from None


def _survivors(toolbox: Toolbox, pool: list[Any], mu: int, states: RandomStates) -> list[Any]:
    select = unguarded(toolbox.select)  # The loop does the guard's work by itself.
    if not may_draw(select):
        return select(pool, min(mu, len(pool)))
    weighted_values(pool)  # Refuses a NaN, as selNSGA2 does by itself.
    with states:
        return list(select(pool, min(mu, len(pool))))
