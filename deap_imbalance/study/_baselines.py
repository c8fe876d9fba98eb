"""The methods that a study can ask for by name."""

from collections.abc import Callable, Mapping
from functools import partial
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

from .. import estimators
from .._checks import check_choice
from ..data import TableEncoder
from ..learners import C45Classifier, DDAEClassifier, WeightedMLPClassifier
from ..learners.rivals import CAdaMECClassifier, IMLClassifier, SelfPacedEnsembleClassifier
from ..spaces import SAMPLER_TABLE, Resampler, usual_neighbors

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


# These take tables as they come, so they need no encoder in front.
_OWN_ENSEMBLES: dict[str, Callable[[], BaseEstimator]] = {
    "self-paced-ensemble": SelfPacedEnsembleClassifier,
    "cadamec": CAdaMECClassifier,
    "iml": IMLClassifier,
    "ddae": DDAEClassifier,
    **{method.study_name or name: method.build for name, method in estimators.METHODS.items()},
}

ALL_SAMPLERS: Factories = {
    name: partial(Resampler, name, k_neighbors=usual_neighbors(name)) for name in SAMPLER_TABLE
} | {"mogasamp": lambda: estimators.MOGASampSampler()}
# Those with a short name, each once.
SAMPLERS: Factories = MappingProxyType({n: f for n, f in ALL_SAMPLERS.items() if n.islower()})
LEARNERS: Factories = MappingProxyType(
    {
        "svm": partial(SVC, gamma="auto"),
        "knn": KNeighborsClassifier,
        "c45": C45Classifier,
        "bagging": lambda: BaggingClassifier(C45Classifier(), n_estimators=10),
        "adaboost": lambda: AdaBoostClassifier(C45Classifier(), n_estimators=10),
        "network": partial(WeightedMLPClassifier, class_weight=None),
        "weighted-network": WeightedMLPClassifier,
    }
)
ENSEMBLES: Factories = MappingProxyType(
    {
        "balanced-random-forest": BalancedRandomForestClassifier,
        "easy-ensemble": EasyEnsembleClassifier,
        "rusboost": lambda: RedrawingRUSBoost(C45Classifier(), n_estimators=10),
    }
    | _OWN_ENSEMBLES
)
_SCALES = ("standard", "min-max", "none")


def baseline(name: str, /, **parameters: Any) -> BaseEstimator:
    """Return the unfitted classifier that a name stands for.

    It takes raw tables: encoding, scaling and resampling are learned in ``fit``.

    Parameters
    ----------
    name : str
        A key of ``LEARNERS`` or ``ENSEMBLES``, or a key of ``SAMPLERS``, a plus sign and a key
        of ``LEARNERS``. A sampler may also go by its name in imbalanced-learn.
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
    encodes = name not in ("c45", *_OWN_ENSEMBLES, *estimators.METHODS)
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
        check_choice("learner", learner, LEARNERS)
        return {"sampler": ALL_SAMPLERS[sampler](), "learner": LEARNERS[learner]()}
    if name in SAMPLER_TABLE:
        raise ValueError(f"the sampler {name!r} needs a learner after it, as in '{name}+svm'")
    ours = {key: method.build for key, method in estimators.METHODS.items()}
    classifiers = {**ours, **LEARNERS, **ENSEMBLES}  # Here "ddae" is the plain one.
    # So that "smote-c45" is answered with "smote+c45".
    pairs = [f"{one}+{other}" for one in SAMPLERS if one in name.lower() for other in LEARNERS]
    check_choice("method", name, [*classifiers, *pairs])
    return {"learner": classifiers[name]()}


def _parameter_names(estimator: BaseEstimator) -> set[str]:
    names = set(estimator.get_params())
    if isinstance(estimator, Resampler):
        names -= {"method"} if estimator.k_neighbors else {"method", "k_neighbors"}
    return names
