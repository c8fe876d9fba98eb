"""A method's entry: how to build its estimator, and which options that takes."""

import inspect
import json
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from .._checks import check_choice

# The command gives these in other ways.
_NOT_OPTIONS = "n_jobs", "groups", "container"


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`, as `deap_imbalance.register.method` makes it.

    Parameters
    ----------
    estimator : callable or str
        What was registered, or where it is, as ``"module:name"``.
    summary : str, optional
        A line for the command's help.
    study_name : str, optional
        Another name, which says in a study's tables that it is evolved.
    individual : str, optional
        What the page says of any individual, in place of ``str(individual)``. It may hold the
        number of ``{genes}``, and of different ``{values}`` among them.

    Examples
    --------
    >>> from deap_imbalance.estimators import METHODS
    >>> METHODS["mogasamp"].build(generations=5)
    MOGASampClassifier(generations=5)
    """

    estimator: Any
    summary: str = ""
    study_name: str | None = None
    individual: str = ""

    def build(self, **parameters: Any) -> Any:
        """Return the estimator, not yet fitted."""
        defaults = self.defaults()
        for name in parameters:
            self.check_option(name)
        # JSON has turned a default's tuples into lists, so the default itself is left in place.
        changed = {n: v for n, v in parameters.items() if repr(v) != repr(defaults.get(n, ...))}
        estimator = self._estimator(**changed)
        if not hasattr(estimator, "_toolbox_function"):
            raise ValueError(
                f"{type(estimator).__name__} evolves nothing: a method is a function from (X, y) "
                "to a toolbox, or an EvolvingClassifier; register a classifier as a learner"
            )
        return estimator

    def check_option(self, name: str, kind: str = "parameter") -> None:
        """Refuse a name that `build` does not take."""
        if self._is_function():
            self._estimator().check_option(name, kind)
        else:
            check_choice(kind, name, self.defaults())

    def defaults(self) -> dict[str, Any]:
        """Return the parameters that are plain data, less those of the backend."""
        declared = inspect.signature(self.code).parameters.values()
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
        if self._is_function() or any(each.kind is each.VAR_KEYWORD for each in declared):
            defaults = self._estimator().get_params(deep=False) | defaults
        plain = {}
        for name, value in defaults.items():
            with suppress(TypeError):
                plain[name] = json.loads(json.dumps(value))
        return {name: value for name, value in plain.items() if name not in _NOT_OPTIONS}

    @property
    def code(self) -> Any:
        """The function, class or factory, imported if need be."""
        return resolve_name(self.estimator) if isinstance(self.estimator, str) else self.estimator

    def _is_function(self) -> bool:
        """Tell a function of the training rows from an estimator's class or factory."""
        declared = inspect.signature(self.code).parameters.values()
        positional = [each for each in declared if each.kind <= each.POSITIONAL_OR_KEYWORD]
        return len([each for each in positional if each.default is each.empty]) >= 2

    def _estimator(self, **parameters: Any) -> Any:
        if self._is_function():
            return resolve_name("deap_imbalance.models:ToolboxClassifier")(self.code, **parameters)
        return self.code(**parameters)
