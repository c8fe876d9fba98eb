"""The four decorators. Each returns what it is given, unchanged."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeVar

from ._method import Method
from ._tables import LEARNERS, METHODS, OBJECTIVES, VARIANTS, Table

Code = TypeVar("Code")


def method(name: str, **about: str) -> Callable[[Code], Code]:
    """Name a method, for ``--method`` and for studies.

    It is a function ``(X, y, **options)`` that returns a toolbox with ``combine``, or a subclass
    of `deap_imbalance.estimators.EvolvingClassifier`. Given as ``"module:name"``, it is imported
    only when it is used.

    Parameters
    ----------
    name : str
    **about
        The ``summary``, ``study_name`` and ``individual`` of a `deap_imbalance.estimators.Method`.

    Examples
    --------
    >>> from deap_imbalance import register, study, toolboxes
    >>> @register.method("small-samples")
    ... def small_samples(X, y, share=0.2):
    ...     return toolboxes.balanced_samples(X, y, sample_share=share)
    >>> study.baseline("small-samples", share=0.1).get_params()["share"]
    0.1
    """
    return _decorator(METHODS, name, partial(Method, **about))


def variant(name: str) -> Callable[[Code], Code]:
    """Name a function from a toolbox to a toolbox, for ``variant=``, ``--variant`` and studies.

    Examples
    --------
    >>> from deap_imbalance import register, variants
    >>> @register.variant("two-islands")
    ... def two_islands(toolbox):
    ...     return variants.islands(toolbox, 2)
    >>> variants.VARIANTS["two-islands"] is two_islands
    True
    """
    return _decorator(VARIANTS, name, lambda function: function)


def objective(name: str, **about: Any) -> Callable[[Code], Code]:
    """Name a metric, for ``objectives=``, ``scoring=``, reports and studies.

    Parameters
    ----------
    name : str
    **about
        The ``uses``, ``maximize``, ``title`` and ``needs`` of a `deap_imbalance.metrics.Objective`.
        By default they follow from the function, as for a bare one.

    Examples
    --------
    >>> from deap_imbalance import metrics, register
    >>> @register.objective("alerts", maximize=False)
    ... def alerts(y_true, y_pred):
    ...     return y_pred.mean()
    >>> metrics.report([0, 0, 0, 1], [0, 0, 1, 1], metrics=["alerts"])["alerts"]
    0.5
    """
    named_objective = resolve_name("deap_imbalance.metrics._table:named_objective")
    return _decorator(OBJECTIVES, name, partial(named_objective, name, **about))


def learner(name: str) -> Callable[[Code], Code]:
    """Name a scikit-learn classifier, for ``learner=`` and for studies, alone or after a sampler.

    It is a class, a function that returns a classifier, or an instance.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from deap_imbalance import register, study
    >>> _ = register.learner("bayes")(GaussianNB)
    >>> study.baseline("smote+bayes")[-1]
    GaussianNB()
    """
    return _decorator(LEARNERS, name, _factory)


def _factory(classifier: Any) -> Callable[[], Any]:
    if callable(classifier):
        return classifier
    return partial(resolve_name("sklearn.base:clone"), classifier)


def _decorator(table: Table, name: str, entry_for: Callable[[Any], Any]) -> Callable[[Code], Code]:
    if name == "none":
        raise ValueError(f"the name 'none' is reserved, so the {table.kind} needs another")
    # A plus joins a sampler to a learner, and a comma parts the items of --set.
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(
            f"register.{table.kind} needs a name of letters, digits, dots and dashes, as in "
            f'@register.{table.kind}("mine"), and not {name!r}'
        )
    caller = sys._getframe(2)

    def decorate(code: Code) -> Code:
        table.add(name, entry_for(code), caller)
        return code

    return decorate
