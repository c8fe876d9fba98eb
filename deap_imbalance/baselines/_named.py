"""The methods that a study can ask for by name."""

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from types import MappingProxyType
from typing import Any, Self

from imblearn.ensemble import (
    BalancedRandomForestClassifier,
    EasyEnsembleClassifier,
    RUSBoostClassifier,
)
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from .. import register
from .._checks import check_choice
from ..data import TableEncoder
from ..methods import METHODS
from ..models import ToolboxClassifier
from ..register import LEARNERS
from ..samplers import SAMPLER_TABLE, Resampler, usual_neighbors
from ._cadamec import CAdaMECClassifier
from ._iml import IMLClassifier
from ._network import WeightedMLPClassifier
from ._self_paced import SelfPacedEnsembleClassifier
from .c45 import C45Classifier

Factories = Mapping[str, Callable[[], BaseEstimator]]


class RedrawingRUSBoost(RUSBoostClassifier):
    """RUSBoost that draws again when its first member is wrong on half of the rows.

    On hard problems that happens by chance, and imbalanced-learn then gives up.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost, from up to twenty first samples."""
        seed: Any = self.random_state
        self.random_state: Any = check_random_state(seed)
        try:
            for _ in range(19):
                try:
                    return super().fit(X, y, sample_weight)
                except ValueError as error:
                    if "worse than random" not in str(error):
                        raise
            return super().fit(X, y, sample_weight)
        finally:
            self.random_state = seed


def _of_a_method(place: str) -> Callable[[], BaseEstimator]:
    """Return what makes a class from a method's folder, which is imported only then."""
    return lambda: resolve_name(f"deap_imbalance.methods.{place}")()


ALL_SAMPLERS: Factories = {
    name: partial(Resampler, name, k_neighbors=usual_neighbors(name)) for name in SAMPLER_TABLE
} | {"mogasamp": _of_a_method("mogasamp:MOGASampSampler")}
# Those with a short name, each once.
SAMPLERS: Factories = MappingProxyType({n: f for n, f in ALL_SAMPLERS.items() if n.islower()})

register.learner("svm")(partial(SVC, gamma="auto"))
register.learner("knn")(KNeighborsClassifier)
register.learner("c45")(C45Classifier)
register.learner("bagging")(BaggingClassifier(C45Classifier(), n_estimators=10))
register.learner("adaboost")(AdaBoostClassifier(C45Classifier(), n_estimators=10))
register.learner("network")(partial(WeightedMLPClassifier, class_weight=None))
register.learner("weighted-network")(WeightedMLPClassifier)

_NEED_ENCODING: dict[str, Callable[[], BaseEstimator]] = {
    "balanced-random-forest": BalancedRandomForestClassifier,
    "easy-ensemble": EasyEnsembleClassifier,
    "rusboost": lambda: RedrawingRUSBoost(C45Classifier(), n_estimators=10),
}
_RIVALS = _NEED_ENCODING | {
    "self-paced-ensemble": SelfPacedEnsembleClassifier,
    "cadamec": CAdaMECClassifier,
    "iml": IMLClassifier,
    "ddae": _of_a_method("ddae:DDAEClassifier"),
}
ENSEMBLES: Factories = MappingProxyType(
    _RIVALS | {method.study_name or name: method.build for name, method in METHODS.items()}
)
_SCALES = ("standard", "min-max", "none")


def baseline(name: str, /, **parameters: Any) -> BaseEstimator:
    """Return the unfitted classifier that a name stands for.

    It takes raw tables: encoding, scaling and resampling are learned in ``fit``.

    Parameters
    ----------
    name : str
        A registered method or learner, a key of ``ENSEMBLES``, or a key of ``SAMPLERS``, a plus
        sign and a learner. A sampler may also go by its name in imbalanced-learn.
    **parameters
        Any parameter of the learner or ensemble, and these:

        - ``ratio``: rare rows per common row after resampling. The default is 1, except that
          the cleaning rules only clean.
        - ``k_neighbors``: the neighbours that the sampler looks at.
        - ``scale``: "standard" (the default), "min-max" or "none". Not for this package's own
          ensembles, nor for "c45" alone, which takes categories and missing values as they are.
        - ``random_state``: the seed of every step that has one.

    Raises
    ------
    ValueError
        For an unknown name or parameter, with the nearest valid one.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> X, y = data.load("german")
    >>> model = baseline("smote+knn", ratio=0.8, n_neighbors=3, random_state=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (1000, 2)
    >>> baseline("smoet+c45")
    Traceback (most recent call last):
    ValueError: unknown sampler 'smoet'; did you mean 'smote'?
    """
    steps = _named_steps(name)
    if isinstance(steps["learner"], ToolboxClassifier):
        return steps["learner"].set_params(**parameters)
    encodes = name != "c45" and ("+" in name or name in LEARNERS or name in _NEED_ENCODING)
    accepted = {step: _parameter_names(estimator) for step, estimator in steps.items()}
    known = {"random_state"}.union(*accepted.values(), ["scale"] if encodes else [])
    for key in parameters:
        check_choice(f"{name} parameter", key, sorted(known))
    for step, estimator in steps.items():
        estimator.set_params(**{key: parameters[key] for key in parameters.keys() & accepted[step]})
        if isinstance(estimator, Resampler):
            estimator.check()
    if not encodes:
        return steps["learner"]

    scale = parameters.get("scale", "standard")
    check_choice("scale", scale, _SCALES)
    encoding = [("encoder", TableEncoder(scale=scale == "standard"))]
    if scale == "min-max":
        encoding.append(("scaler", MinMaxScaler()))
    return Pipeline([*encoding, *steps.items()])


def _named_steps(name: str) -> dict[str, BaseEstimator]:
    if not isinstance(name, str):
        raise TypeError(f"a baseline's name is text such as 'smote+c45', not {name!r}")
    sampler, plus, learner = name.partition("+")
    if plus:
        check_choice("sampler", sampler, ALL_SAMPLERS)
        if learner in ENSEMBLES:
            raise ValueError(f"{learner!r} does its own resampling and takes no sampler in front")
        return {"sampler": ALL_SAMPLERS[sampler](), "learner": LEARNERS.find(learner)()}
    if name in SAMPLER_TABLE:
        raise ValueError(f"the sampler {name!r} needs a learner after it, as in '{name}+svm'")
    register.load_installed()
    methods = {key: method.build for key, method in METHODS.items()}
    methods |= {each.study_name: each.build for each in METHODS.values() if each.study_name}
    holders = [table for table in (methods, LEARNERS, _RIVALS) if name in table]
    if len(holders) > 1 and name in METHODS.own() | LEARNERS.own():
        raise ValueError(f"the name {name!r} is taken twice, by a method and a learner or a rival")
    if not holders:
        # So that "smote-c45" is answered with "smote+c45".
        pairs = [f"{one}+{other}" for one in SAMPLERS if one in name.lower() for other in LEARNERS]
        METHODS.refuse(name, dict.fromkeys([*methods, *LEARNERS, *_RIVALS, *pairs]))
    return {"learner": holders[-1][name]()}  # Here "ddae" is the plain one.


def _parameter_names(estimator: BaseEstimator) -> set[str]:
    names = set(estimator.get_params())
    if isinstance(estimator, Resampler):
        names -= {"method"} if estimator.k_neighbors else {"method", "k_neighbors"}
    return names
