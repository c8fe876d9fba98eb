"""What the methods share whose objectives are a merit and then a size."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from deap.base import Toolbox

from .._checks import check_count
from ..algorithms import evolve, loop_settings
from ..tools import as_seed
from ..variants import as_variant
from ._estimator import EvolvingClassifier
from ._held_out import HeldOutEvaluator
from ._toolbox import new_toolbox

OBJECTIVES, WEIGHTS = ("merit", "size"), (1.0, -1.0)


def sized_toolbox(operators: Any, container: Callable[..., Any], **parts: Any) -> Toolbox:
    """Return a toolbox whose `operators` have ``individual``, ``mate`` and ``mutate``."""
    toolbox = new_toolbox(
        individual=partial(operators.individual, container),
        decode=container,
        key=tuple,
        select=select_by_size,
        objective_rows={"merit": "training rows", "size": None},
        inputs={},
        **parts,
    )
    toolbox.register("mate", operators.mate)
    toolbox.register("mutate", operators.mutate)
    return toolbox


def add_models(toolbox: Toolbox, models: Any, inputs: dict[str, Any], unit: str) -> None:
    """Give the whole table's toolbox its inputs, and the aliases that make and judge `models`."""
    toolbox.inputs = inputs
    toolbox.objective_note = (
        f"Merit says how well a model tells the classes apart, up to 1, and size counts its {unit}."
    )
    toolbox.register("combine", models.combine)
    toolbox.register("describe", models.describe)
    toolbox.register("held_out", HeldOutEvaluator, models.answer, models.schema, ())
    toolbox.register("validate", models.validate)


def select_by_size(individuals: Sequence[Any], k: int) -> list[Any]:
    """Keep the best of each size, then the second best, and so on.

    Unlike a Pareto ranking, this keeps a large model while a smaller one is still ahead of it.
    """
    places: Counter[float] = Counter()
    ranked = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        places[size := individual.fitness.wvalues[1]] += 1
        ranked.append((places[size], individual))
    return [individual for _, individual in sorted(ranked, key=lambda pair: pair[0])[:k]]


def best_by_size(individuals: Sequence[Any]) -> list[Any]:
    """Return the best of each size that beats all smaller ones, the smallest first."""
    front: list[Any] = []
    for individual in sorted(individuals, key=lambda each: each.fitness.wvalues, reverse=True):
        if not front or individual.fitness.values[1] < front[-1].fitness.values[1]:
            front.append(individual)
    return front[::-1]


def at_most(front: Sequence[Any], most: int, size: Callable[[Any], int] = len) -> Any:
    """Return a front's largest entry of at most this size, or else its first."""
    small_enough = [each for each in front if size(each) <= most]
    return small_enough[-1] if small_enough else front[0]


class SizedClassifier(EvolvingClassifier):
    """Spends half of its evaluations on the search, and half on repeating it without each fold."""

    folds: int
    size_: int

    def _loop_options(self) -> dict[str, Any]:
        check_count("folds", self.folds, 2)
        options = super()._loop_options()
        if self.max_evaluations is not None:
            check_count("max_evaluations", self.max_evaluations, 2 * self.folds)
            options["max_evaluations"] = self.max_evaluations // 2
        return options

    def _fronts(self, toolbox: Toolbox, archive: list[Any]) -> tuple[list[list[Any]], int]:
        """Return the search's front and then each fold's, and the evaluations that all took."""
        options = loop_settings(toolbox, **self._loop_options())
        options.pop("ngen", None)
        budget = options.get("max_evaluations", len(archive) * self.folds)
        archives, seed = [archive], as_seed(self.random_state)
        for number, fold in enumerate(map(as_variant(self.variant), toolbox.folds(self.folds))):
            fold.map = toolbox.map
            # No fold's search is longer than the one that it judges.
            options["max_evaluations"] = min((budget + number) // self.folds, len(archive))
            options["random_state"] = self._fold_seed(seed, number)
            archives.append(evolve(fold, **options).archive)
        return list(map(best_by_size, archives)), sum(map(len, archives))

    def _fold_seed(self, seed: int, number: int) -> int:
        return seed
