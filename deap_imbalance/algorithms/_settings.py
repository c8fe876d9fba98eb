"""What shapes a run, what ends it, and what a toolbox would choose for both."""

import math
import time
from dataclasses import dataclass
from numbers import Real
from typing import Any

from deap.base import Toolbox

from .._checks import check_count, check_positive, check_rate
from ..tools import Evolution

_USUAL: dict[str, Any] = {"mu": 40, "cxpb": 1.0, "mutpb": 0.05}
_USUAL_GENERATIONS = 20
# A run that only its budget would end gives up after this long without an evaluation.
_IDLE_GENERATIONS, _IDLE_CHILDREN = 20, 2000


@dataclass
class Settings:
    """The arguments of `evolve` that must stay the same when a run is resumed."""

    mu: int
    lambda_: int
    cxpb: float
    mutpb: float
    archive: bool
    retries: int
    random_state: int | None

    def __post_init__(self) -> None:
        check_count("mu", self.mu, 1)
        check_count("lambda_", self.lambda_, 1)
        check_count("retries", self.retries, 0)
        check_rate("cxpb", self.cxpb)
        check_rate("mutpb", self.mutpb)
        self.cxpb, self.mutpb = float(self.cxpb), float(self.mutpb)


class Limits:
    """The arguments of `evolve` that end a run. One that was not given is infinite."""

    def __init__(
        self, ngen: int | None, max_evaluations: int | None, target: Any, time_budget: Any
    ) -> None:
        if ngen is not None:
            check_count("ngen", ngen, 0)
        if max_evaluations is not None:
            check_count("max_evaluations", max_evaluations, 1)
        elif ngen is None:
            ngen = _USUAL_GENERATIONS
        if target is not None and not isinstance(target, Real):
            raise ValueError(f"target must be a number or None, not {target!r}")
        if time_budget is not None:
            check_positive("time_budget", time_budget)
        self.generations = math.inf if ngen is None else ngen
        self.evaluations = max_evaluations or math.inf
        self._target = target
        self._deadline = time.monotonic() + (time_budget or math.inf)

    def reached(self, run: Evolution, spent: int, lambda_: int) -> str | None:
        """Return why a run that has `spent` so many evaluations should stop, if it should."""
        if not run.history:
            return None
        if self._target is not None:
            first, weight = run.history[-1].values[:, 0], run.history.weights[0]
            if (weight * first >= weight * self._target).any():
                return "target"
        if spent >= self.evaluations:
            return "evaluations"
        if run.generation >= self.generations:
            return "generations"
        if self.generations == math.inf:
            patience = max(_IDLE_GENERATIONS, _IDLE_CHILDREN // lambda_)
            if not any(generation.evaluations for generation in run.history[-patience:]):
                return "exhausted"
        return "time" if time.monotonic() >= self._deadline else None


def loop_settings(toolbox: Toolbox, **given: Any) -> dict[str, Any]:
    """Return the arguments of `evolve` that suit a toolbox, as estimators and studies use them.

    They are those in the toolbox's ``loop_defaults``, where ``lambda_`` may be a function of
    ``mu``. The first population starts from its ``portfolio()``, if it has one.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
    **given
        Arguments of `evolve` that come first, unless they are None. Either of ``ngen`` and
        ``max_evaluations`` replaces both of the toolbox's.

    Examples
    --------
    >>> from deap_imbalance import data, toolboxes
    >>> loop_settings(toolboxes.scorecards(*data.load("spect")), mu=10, ngen=3)
    {'mu': 10, 'cxpb': 1.0, 'mutpb': 0.05, 'archive': True, 'lambda_': 15, 'ngen': 3}
    """
    given = {name: value for name, value in given.items() if value is not None}
    settings = _USUAL | getattr(toolbox, "loop_defaults", {})
    limits = {"ngen", "max_evaluations"}
    if limits & given.keys():
        settings = {name: value for name, value in settings.items() if name not in limits}
    settings |= given
    if not limits & settings.keys():
        settings["ngen"] = _USUAL_GENERATIONS
    if callable(settings.get("lambda_")):
        settings["lambda_"] = settings["lambda_"](settings["mu"])
    if hasattr(toolbox, "portfolio") and "population" not in settings:
        settings["population"] = toolbox.portfolio()[: settings["mu"]]
    return settings
