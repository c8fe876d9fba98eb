import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import DDAEClassifier, EvolvedDDAEClassifier
from deap_imbalance.methods.ddae._model import BlockFitter

X, y = make_classification(240, 6, weights=[0.87], class_sep=0.7, random_state=0)


def small(**parameters):
    defaults = {"population_size": 4, "generations": 2, "random_state": 0}
    return EvolvedDDAEClassifier(**defaults | parameters)


def test_defaults_raise_the_validation_auc_within_100_fits_of_each_block(monkeypatch):
    n_blocks = DDAEClassifier().fit(X, y).n_blocks_
    calls, fit = [], BlockFitter.__call__
    monkeypatch.setattr(BlockFitter, "__call__", lambda *args: calls.append(1) or fit(*args))
    history = EvolvedDDAEClassifier(random_state=0).fit(X, y).history_
    assert len(calls) <= 100 * n_blocks
    assert history.objectives == ("roc_auc", "pfc")
    assert history[-1].values[:, 0].mean() > history[0].values[:, 0].mean()


@pytest.mark.slow
def test_one_seed_gives_one_model_however_it_is_run(tmp_path):
    expected = small().fit(X, y).predict_proba(X)
    small(generations=1).fit(X, y, checkpoint=tmp_path)
    with ThreadPoolExecutor(2) as threads:
        models = [*threads.map(lambda _: small().fit(X, y), range(2))]
        models.append(small().fit(X, y, map=threads.map))
    models += [small(cache_size=0).fit(X, y), small(n_jobs=2).fit(X, y)]
    models.append(small().fit(X, y, checkpoint=tmp_path))
    for model in models:
        np.testing.assert_array_equal(model.predict_proba(X), expected)
    assert not np.array_equal(small(random_state=1).fit(X, y).predict_proba(X), expected)


def test_a_checkpoint_refuses_other_block_settings(tmp_path):
    small().fit(X, y, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="ddae"):
        small(ddae=DDAEClassifier(n_neighbors=5)).fit(X, y, checkpoint=tmp_path)


def test_untuned_weights_are_those_of_the_template():
    equal = DDAEClassifier(adaptive_weights=False)
    assert small(ddae=equal, tune_weights=False).fit(X, y).weights_ == (1, 1)
    assert small(ddae=DDAEClassifier(heavy_weight=7), tune_weights=False).fit(X, y).weights_ == (
        1,
        7,
    )


@pytest.mark.parametrize(
    ("n_rare", "n_common"), [(2, 2), (2, 4), (2, 40), (3, 40), (5, 40), (30, 31)]
)
def test_few_rare_rows_or_few_partitions(n_rare, n_common):
    rows = np.random.default_rng(0).normal(size=(n_rare + n_common, 3))
    rows[:n_rare] += 8
    model = EvolvedDDAEClassifier(positive="odd", random_state=0)
    model.fit(rows, ["odd"] * n_rare + ["usual"] * n_common)
    assert np.isfinite(model.front_.to_numpy()).all()
    assert model.predict([[0, 0, 0], [8, 8, 8]]).tolist() == ["usual", "odd"]


@pytest.mark.parametrize(("size", "generations"), [(1, 2), (3, 2), (4, 0)])
def test_unusual_populations(size, generations):
    model = small(population_size=size, generations=generations).fit(X, y)
    assert (len(model.members_), len(model.history_)) == (size, generations + 1)


def test_a_table_with_groups_categories_and_holes():
    table = pd.DataFrame(
        {"kind": np.where(y, "b", "a"), "size": np.where(X[:, 0] > 1, None, X[:, 1])}
    )
    model = small().fit(table, y == 0, groups=np.arange(len(y)) // 4)
    assert model.score(table, y == 0) > 0.95
    assert b"PartitionEvaluator" not in pickle.dumps(model)


def test_inside_scikit_learns_wrappers():
    search = GridSearchCV(small(ddae=DDAEClassifier()), {"ddae__n_neighbors": [1, 5]}, cv=2)
    assert len(set(search.fit(X, y).cv_results_["mean_test_score"])) == 2
    for wrapper in CalibratedClassifierCV, TunedThresholdClassifierCV:
        assert wrapper(small(), cv=2).fit(X, y).score(X, y) > 0.6


@pytest.mark.slow
@parametrize_with_checks([small(population_size=3, generations=1)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
