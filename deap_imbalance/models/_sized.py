"""What the estimators share that offer a model of each size."""

from typing import Any

from deap.base import Toolbox

from .._checks import check_count
from ..algorithms import evolve, loop_settings
from ..tools import as_seed
from ..variants import as_variant
from ._estimator import EvolvingClassifier
from ._sizes import best_by_size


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
