"""Which of a search's metadata goes to whom, with scikit-learn's routing on or off."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object


def is_routing() -> bool:
    """Tell whether metadata routing is enabled."""
    return get_config()["enable_metadata_routing"]


def fit_params(model: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return what ``cross_validate`` needs for a model; unrouted, bare names are its learner's."""
    if is_routing():
        wanted = get_routing_for_object(model).consumes("fit", params)
        return {name: params[name] for name in wanted}
    prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    return {name if "__" in name else prefix + name: value for name, value in params.items()}


def routed(consumer: Any, method: str, params: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments that a method has requested, under its own names for them."""
    if not is_routing():
        return params
    calls = MethodMapping().add(caller=method, callee=method)
    router = MetadataRouter(owner="ParetoSearchCV").add(consumer=consumer, method_mapping=calls)
    return dict(router.route_params(caller=method, params=params)["consumer"][method])
