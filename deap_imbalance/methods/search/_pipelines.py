"""From a user's estimator and a candidate's parameters to a model, and what it is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from imblearn import FunctionSampler
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTEN, SMOTENC
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import InstanceHardnessThreshold, NeighbourhoodCleaningRule
from scipy import sparse
from scipy.stats import loguniform
from sklearn import get_config
from sklearn import pipeline as sklearn_pipeline
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.svm import SVC
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object

from ...data import TableEncoder
from ...models import as_learner
from ...samplers import SAMPLERS
from ...spaces import AnySampler, RebuiltSampler
from ._steps import Steps, TableFiller, is_sampler, steps_of

_ENCODERS = ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
# Left out of the default choice: each takes many times as long as a learner's fit.
_SLOW_SAMPLERS = "ClusterCentroids", "CondensedNearestNeighbour", "InstanceHardnessThreshold"


def sampler_problem(learner: Any, samplers: Any) -> tuple[Pipeline, dict[str, Any]]:
    """Return a pipeline for raw tables, and the space that chooses and tunes its sampler."""
    if samplers is None:
        left_out = {*_SLOW_SAMPLERS, "FunctionSampler"}
        samplers = ["passthrough", *(name for name in SAMPLERS if name not in left_out)]
    space: dict[str, Any] = {"sampler": AnySampler(samplers)}
    if learner is None:
        learner, space["learner__C"] = SVC(), loguniform(0.1, 10)
    steps = [
        ("encode", TableEncoder()),
        ("sampler", "passthrough"),
        ("learner", as_learner(learner)),
    ]
    return Pipeline(steps), space


def chain(steps: Steps) -> Any:
    """Return steps as a pipeline: imbalanced-learn's, which cannot nest, only if one resamples."""
    resamples = any(is_sampler(step) for _, step in steps)
    return (Pipeline if resamples else sklearn_pipeline.Pipeline)(steps)


def may_draw_globally(model: Any) -> bool:
    """Tell whether a model has a sampler that may ignore its seed, or have none."""
    for _, step in steps_of(model):
        runs_others_code = isinstance(step, FunctionSampler | RebuiltSampler)
        is_known = type(step).__module__.startswith(("imblearn.", "deap_imbalance."))
        if runs_others_code or (is_sampler(step) and not is_known):
            return True
    return False


def configured(estimator: Any, params: Mapping[str, Any], seed: int) -> Any:
    """Return a copy with copies of `params`, and `seed` in each unset ``random_state``."""
    model = clone(estimator)
    for name in sorted(params, key=lambda name: name.count("__")):
        value = clone(params[name], safe=False)
        step_name, _, attribute = name.partition("__")
        step = dict(steps_of(model)).get(step_name)
        if is_sampler(step) and not hasattr(step, "set_params") and attribute:
            if not hasattr(step, attribute):
                raise ValueError(f"the step {step_name!r} has no parameter {attribute!r}")
            setattr(step, attribute, value)
        else:
            model.set_params(**{name: value})
    for part in [model, *model.get_params().values()]:
        if getattr(part, "random_state", seed) is None:
            part.random_state = seed
        if isinstance(part, SMOTEN | SMOTENC) and get_config()["transform_output"] != "default":
            # They cannot read a frame from the encoder inside them.
            default = OrdinalEncoder(dtype=np.int32)
            if isinstance(part, SMOTENC):
                default = OneHotEncoder(handle_unknown="ignore")
            encoder = part.categorical_encoder or default
            part.categorical_encoder = encoder.set_output(transform="default")
    if type(model) is sklearn_pipeline.Pipeline:
        return chain(model.steps).set_params(**model.get_params(deep=False))
    return model


def with_encoding(model: Any, X: Any, y: np.ndarray) -> Any:
    """Put a `TableEncoder` in front of a model that cannot read the table by itself.

    SMOTENC and SMOTEN need to see categories, so a leading encoder is split around them.
    """
    steps = steps_of(model)
    if is_table(X) and not (_is_numeric(X) or _reads(model, X, y)):
        steps.insert(0, (_free_name("encode", steps), TableEncoder()))
    nominal = [n for n, (_, step) in enumerate(steps) if isinstance(step, SMOTEN | SMOTENC)]
    if nominal and isinstance(steps[0][1], TableEncoder):
        steps.insert(nominal[-1] + 1, steps[0])
        steps[0] = _free_name("fill", steps), TableFiller()
    return model if len(steps) == len(steps_of(model)) else chain(steps)


def is_routing() -> bool:
    """Tell whether scikit-learn's metadata routing is enabled."""
    return get_config()["enable_metadata_routing"]


def fit_params(model: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return what ``cross_validate`` needs for a model; unrouted, bare names are its learner's."""
    if is_routing():
        return {
            name: params[name] for name in get_routing_for_object(model).consumes("fit", params)
        }
    if params.get("sample_weight") is not None and any(is_sampler(s) for _, s in steps_of(model)):
        raise ValueError("`sample_weight=` cannot pass a sampler, which changes the rows")
    prefix = f"{model.steps[-1][0]}__" if isinstance(model, sklearn_pipeline.Pipeline) else ""
    return {name if "__" in name else prefix + name: value for name, value in params.items()}


def routed(consumer: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments that a method has requested, under its own names for them."""
    calls = MethodMapping().add(caller=method, callee=method)
    router = MetadataRouter(owner="ParetoSearchCV").add(consumer=consumer, method_mapping=calls)
    return dict(router.route_params(caller=method, params=params)["consumer"][method])


def with_any_labels(model: Any, classes: np.ndarray) -> Any:
    """Wrap the samplers that need class codes, unless the labels are such codes already."""
    coded = classes.dtype.kind in "iu" and np.array_equal(classes, np.arange(len(classes)))
    if not coded and isinstance(model, Pipeline):
        model.steps = [(n, OnLabelCodes(s) if _needs_codes(s) else s) for n, s in model.steps]
    return model


def _needs_codes(step: Any) -> bool:
    """Tell whether a sampler indexes by label, or takes a mode, which SciPy refuses of text."""
    if isinstance(step, InstanceHardnessThreshold | NeighbourhoodCleaningRule):
        return True
    editor = step.enn if isinstance(step, SMOTEENN) else step
    return getattr(editor, "kind_sel", None) == "mode"


class OnLabelCodes(BaseEstimator):
    """Run a sampler on class codes, and return the labels."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Resample with a copy of the sampler, kept as ``sampler_``."""
        classes, codes = np.unique(y, return_inverse=True)
        code = {label: number for number, label in enumerate(classes.tolist())}
        self.sampler_ = clone(self.sampler)
        if isinstance(strategy := self.sampler.sampling_strategy, list):
            self.sampler_.sampling_strategy = [code[label] for label in strategy]
        elif isinstance(strategy, dict):
            self.sampler_.sampling_strategy = {code[label]: n for label, n in strategy.items()}
        X, codes = self.sampler_.fit_resample(X, codes)
        return X, classes[codes]


def is_table(X: Any) -> bool:
    """Tell rows of cells from texts, sparse matrices and all else that only an estimator reads."""
    shape = X.shape if hasattr(X, "shape") else np.asarray(X, dtype=object).shape
    return len(shape) == 2 and not sparse.issparse(X)


def _is_numeric(X: Any) -> bool:
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
    plain = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
    return plain and not np.any(pd.isna(X))


def has_own_encoder(model: Any) -> bool:
    """Tell whether a model holds one of scikit-learn's ways to take a table apart."""
    return any(isinstance(part, _ENCODERS) for part in model.get_params().values())


def _reads(model: Any, X: Any, y: np.ndarray) -> bool:
    """Tell whether a model has its own way with categories and missing values."""
    steps = steps_of(clone(model))
    if has_own_encoder(model) or any(isinstance(step, TableEncoder) for _, step in steps):
        return True
    samplers = [n for n, (_, step) in enumerate(steps) if is_sampler(step)]
    if samplers == [0]:
        return False
    if samplers:  # What reaches the first of them must be numbers.
        name = steps[samplers[0]][0]
        steps[samplers[0] :] = [(name, FunctionTransformer(validate=True))]
    try:
        chain(steps).fit(X.copy(), y)
    except (TypeError, ValueError):
        return False
    return True


def _free_name(name: str, steps: Steps) -> str:
    while name in dict(steps):
        name += "_table"
    return name
