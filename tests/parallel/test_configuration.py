from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn import config_context, get_config

from deap_imbalance.parallel import LocalPool, ScoopPool, batched

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("Backend", [LocalPool, ScoopPool, ThreadPoolExecutor])
def test_workers_follow_scikit_learns_configuration_from_call_to_call(Backend):
    def seen(_):
        import sklearn

        return sklearn.get_config()

    with Backend(1) as backend:
        map_ = batched(getattr(backend, "map", backend), n_batches=1)
        with config_context(transform_output="pandas", enable_metadata_routing=True):
            assert map_(seen, [0]) == [get_config()]
        assert map_(seen, [0]) == [get_config()]
