"""MOGASamp as a sampler."""

from itertools import permutations
from typing import Any

import imblearn  # noqa: F401 (it teaches scikit-learn to route metadata to fit_resample)
import numpy as np
from deap.base import Toolbox
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import validate_data

from ...storage import NotStorableError
from ...tools import Evolution
from ._estimator import _MOGASamp


class MOGASampSampler(_MOGASamp):
    """An under-sampler that hands back the best sample that MOGASamp evolves.

    The best is the last population's highest in the first objective. It works in
    imbalanced-learn's pipelines. The parameters are those of `MOGASampClassifier`.

    Attributes
    ----------
    sample_indices_ : ndarray
        The rows kept, in order.
    front_ : DataFrame
    history_ : deap_imbalance.tools.History

    Examples
    --------
    >>> from deap_imbalance import data
    >>> X, y = MOGASampSampler(random_state=0).fit_resample(*data.load("spect"))
    >>> sorted(y.value_counts().items())
    [('abnormal', 49), ('normal', 49)]
    """

    def fit_resample(self, X: Any, y: Any, groups: Any = None, **options: Any) -> tuple[Any, Any]:
        """Fit, with the options of `fit`, and return the chosen rows of `X` and `y` as given."""
        self.fit(X, y, groups, **options)
        return _safe_indexing(X, self.sample_indices_), _safe_indexing(y, self.sample_indices_)

    def get_metadata_routing(self) -> Any:
        """Request ``groups`` for `fit` and `fit_resample` alike: a pipeline asks about both."""
        routing = super().get_metadata_routing()
        for asked, other in permutations([routing.fit, routing.fit_resample]):
            if other.requests["groups"] is None:
                other.add_request(param="groups", alias=asked.requests["groups"])
        return routing

    def _write(self, path: Any) -> int:
        raise NotStorableError("a sampler predicts nothing; keep its sample_indices_ instead")

    def _toolbox(self, X: Any, y: Any, groups: Any, seed: int, **row_data: Any) -> Toolbox:
        toolbox = super()._toolbox(X, y, groups, seed)
        validate_data(self, X, skip_check_array=True)
        return toolbox

    def _finish(self, toolbox: Toolbox, evolution: Evolution) -> None:
        self.sample_indices_ = np.sort(max(evolution.population, key=lambda each: each.fitness))
