"""The one table of methods, for the command, the run folder and studies.

It imports no scientific library, so that the command's help need not wait for one.
"""

import inspect
import json
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from .._checks import check_choice


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`.

    Parameters
    ----------
    estimator : str
        Where its class or factory is, as ``"module:name"``.
    summary : str
        A line for the command's help.
    study_name : str, optional
        Another name, which says in a study's tables that it is evolved.
    individual : str, optional
        What any individual is, for a toolbox with no ``describe``. It may hold the number of
        ``{genes}``, and of different ``{values}`` among them.

    Examples
    --------
    >>> METHODS["mogasamp"].build(generations=5)
    MOGASampClassifier(generations=5)
    """

    estimator: str
    summary: str
    study_name: str | None = None
    individual: str = ""

    def build(self, **parameters: Any) -> Any:
        """Return the estimator, not yet fitted. It takes only the parameters in `defaults`."""
        known = self.defaults()
        for name in parameters:
            check_choice("parameter", name, known)
        return resolve_name(self.estimator)(**parameters)

    def defaults(self) -> dict[str, Any]:
        """Return the parameters that are plain data, less those of the backend."""
        builder = resolve_name(self.estimator)
        declared = inspect.signature(builder).parameters.values()
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
        if any(each.kind is each.VAR_KEYWORD for each in declared):
            defaults = builder().get_params(deep=False) | defaults
        plain = {}
        for name, value in defaults.items():
            with suppress(TypeError):
                plain[name] = json.loads(json.dumps(value))
        plain.pop("n_jobs", None)
        return plain


METHODS = {
    "mogasamp": Method(
        f"{__package__}:MOGASampClassifier",
        "SVMs on evolved balanced samples",
        individual="an SVM on a balanced sample of {genes:,} rows",
    ),
    "ddae": Method(
        f"{__package__}:EvolvedDDAEClassifier",
        "DDAE on an evolved block partition",
        "evolved-ddae",
        "{genes:,} rows of the common class, dealt into {values:,} blocks that vote",
    ),
    "sampler": Method(
        f"{__package__}:sampler_search",
        "a search over samplers and their parameters",
        "sampler-search",
    ),
    "ensemble": Method(
        f"{__package__}:EvolvedEnsembleClassifier",
        "evolved recipes for SVMs, trees and linear models",
        "evolved-ensemble",
    ),
    "scorecard": Method(
        f"{__package__}:ScorecardClassifier",
        "a few rules with whole points, to apply by hand",
        "evolved-scorecard",
    ),
    "features": Method(
        f"{__package__}:EvolvedFeatureSelector",
        "a few of the columns, and a classifier on them",
        "evolved-features",
    ),
}
"""The methods by name. A run folder can name no other."""


def method_named(name: str) -> str:
    """Return the key in `METHODS` that either of a method's names stands for."""
    keys = {method.study_name: key for key, method in METHODS.items()}
    check_choice("method", key := keys.get(name, name), METHODS)
    return key
