import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import LMNN, DDAEClassifier
from deap_imbalance.data import TableEncoder
from deap_imbalance.models.lmnn._geometry import neighbour_margins

ALL_X, ALL_Y = make_classification(
    400, 6, n_informative=4, weights=[0.87], flip_y=0.05, class_sep=0.6, random_state=0
)
X, y, NEW = ALL_X[:250], ALL_Y[:250], ALL_X[250:]


def fitted(**parameters):
    return DDAEClassifier(random_state=0, **parameters).fit(X, y)


def by_the_book(k, d, cost):
    """DDAE from scikit-learn's neighbours and the formulas, on the same chunks."""
    encoder = TableEncoder().fit(X)
    rare, common, new = (encoder.transform(rows) for rows in (X[y == 1], X[y == 0], NEW))
    partition = np.random.RandomState(0).permutation(len(common)) % d
    positive_votes, picks = 0, []
    for number in range(d):
        rows = np.vstack([rare, common[partition == number]])
        truth = np.arange(len(rows)) < len(rare)
        lmnn = LMNN(n_neighbors=k).fit(rows, ~truth)
        positive_votes += (
            KNeighborsClassifier(k).fit(lmnn.transform(rows), truth).predict(lmnn.transform(new))
        )
        nearest = NearestNeighbors(n_neighbors=k).fit(lmnn.transform(rows)).kneighbors()[1]
        margin = 2 * truth[nearest].sum(axis=1) - k
        unstable = abs(margin) <= (1 if k % 2 else 2)
        tn, fp, fn, tp = np.bincount((2 * truth + (margin > 0))[unstable], minlength=4)
        gain = cost * (tp + fn) - (tn + fp)
        picks.append(np.argmax([cost * (tp - fn) + tn - fp, gain, -gain]))
    heavy = 0.01 + ((d // 2 + 1) / (d // 2) if d % 2 else (d / 2 + 1) / (d / 2 - 1))
    pair = (1, heavy) if picks.count(1) >= picks.count(2) else (heavy, 1)
    negative, positive = (1, 1) if np.count_nonzero(picks) < 0.2 * d else pair
    return (negative, positive), positive * positive_votes / (
        positive * positive_votes + negative * (d - positive_votes)
    )


@pytest.mark.parametrize(("k", "d", "cost"), [(3, 6, 6.0), (4, 5, 6.0), (5, 3, 0.1), (1, 4, 1.0)])
def test_matches_an_implementation_by_the_book(k, d, cost):
    model = fitted(n_neighbors=k, n_blocks=d, cost_ratio=cost)
    weights, shares = by_the_book(k, d, cost)
    assert model.weights_ == pytest.approx(weights)
    np.testing.assert_allclose(model.predict_proba(NEW)[:, 1], shares, atol=1e-9)


def test_defaults_follow_the_imbalance_ratio():
    ratio = (y == 0).sum() / y.sum()
    explicit = fitted(n_blocks=round(ratio), cost_ratio=ratio, tau=1)
    np.testing.assert_array_equal(fitted().predict_proba(NEW), explicit.predict_proba(NEW))


def test_with_every_part_off_it_is_nearest_neighbours():
    model = fitted(data_blocks=False, metric_learning=False, adaptive_weights=False, vote=False)
    scaler = StandardScaler().fit(X)
    plain = KNeighborsClassifier(3).fit(scaler.transform(X), y).predict(scaler.transform(NEW))
    np.testing.assert_array_equal(model.predict(NEW), plain)


@pytest.mark.parametrize(
    "change",
    [
        *({part: False} for part in ("data_blocks", "metric_learning", "adaptive_weights", "vote")),
        {"shared_metric": True},
        {"push_weight": 1.0},
        {"lmnn_iterations": 1},
        {"tau": 0},
        {"heavy_weight": 9},
        {"gains": lambda tp, fn, fp, tn, cost_ratio: (0, 0, 1)},
    ],
)
def test_every_option_counts(change):
    assert not np.array_equal(fitted(**change).predict_proba(NEW), fitted().predict_proba(NEW))


def test_gamma_decides_whether_the_blocks_picks_count():
    picks = iter([(0, 1, 0), (1, 0, 0), (1, 0, 0)] * 2)
    options = {"n_blocks": 3, "gains": lambda *_: next(picks)}
    assert fitted(gamma=0.3, **options).weights_ == (1, 2.01)
    assert fitted(gamma=0.4, **options).weights_ == (1, 1)


@pytest.mark.parametrize("labels", [("common", "rare"), ("usual", "odd"), (True, False), (1, -1)])
def test_a_tied_vote_is_negative_in_labels_and_scores(labels):
    options = {"n_blocks": 2, "adaptive_weights": False, "random_state": 0}
    model = DDAEClassifier(**options).fit(X, np.array(labels)[y])
    shares, predicted = model.predict_proba(NEW), model.predict(NEW)
    tied = np.isclose(shares[:, 0], 0.5)
    assert tied.any() and (predicted[tied] == labels[0]).all()
    np.testing.assert_array_equal(predicted, model.classes_[shares.argmax(axis=1)])
    np.testing.assert_array_equal(predicted == model.classes_[1], model.decision_function(NEW) > 0)
    np.testing.assert_array_equal(
        predicted, np.array(labels)[DDAEClassifier(**options).fit(X, y).predict(NEW)]
    )


def test_equally_distant_points_share_the_last_places():
    points = np.array([[0.0, 1, 1, 1, 1]])  # Two positive, then three negative.
    assert neighbour_margins(np.zeros((1, 1)), points, 2, 3, False) == [1 + 2 * (1 - 3) / 4]
    left_out = neighbour_margins(points.T.copy(), points, 2, 3, True)
    assert left_out.tolist() == [-1.5, -3, -1, -1, -1]


@pytest.mark.parametrize("n_rare", [2, 3, 5, 60])
def test_few_or_many_rare_rows(n_rare):
    rows = np.random.default_rng(0).normal(size=(60 + n_rare, 3))
    rows[60:] += 8
    labels = np.arange(len(rows)) >= 60
    model = DDAEClassifier(random_state=0).fit(rows, labels)
    assert model.n_blocks_ == 60 // n_rare
    assert model.predict([[0, 0, 0], [8, 8, 8]]).tolist() == [False, True]


def test_counts_beyond_the_rows_are_cut_to_fit():
    model = fitted(n_blocks=10**6, n_neighbors=10**6, lmnn_iterations=1)
    assert model.n_blocks_ == (y == 0).sum()
    assert model.predict(NEW).all()  # Each block is every positive row and one negative.


def test_a_table_with_categories_holes_and_a_constant():
    table = pd.DataFrame({"kind": np.where(y, "b", "a"), "flag": X[:, 0] > 0, "one": 1.0})
    table["size"] = np.where(X[:, 1] > 1, np.nan, X[:, 2])
    model = DDAEClassifier(random_state=0).fit(table, y)
    assert model.score(table, y) > 0.95
    assert np.isfinite(model.predict_proba(table.assign(kind="unseen"))).all()


def test_a_row_scores_alike_in_any_chunk_and_from_a_memory_map(tmp_path):
    model = fitted()
    joblib.dump(model, tmp_path / "model")
    many = joblib.load(tmp_path / "model", mmap_mode="r").predict_proba(np.tile(NEW, (70, 1)))
    np.testing.assert_array_equal(many, np.tile(model.predict_proba(NEW), (70, 1)))


def test_no_seed_leaves_the_global_state_alone():
    before = np.random.get_state()
    DDAEClassifier().fit(X, y)
    np.testing.assert_equal(np.random.get_state(), before)


def test_more_classes_need_one_against_the_rest():
    flowers, species = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match=r"3 classes.*OneVsRestClassifier"):
        DDAEClassifier().fit(flowers, species)
    wrapped = OneVsRestClassifier(DDAEClassifier(random_state=0)).fit(flowers[::2], species[::2])
    assert wrapped.score(flowers[1::2], species[1::2]) > 0.9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_blocks", 0), ("n_neighbors", 2.5), ("push_weight", 0), ("lmnn_iterations", -1)],
        *[("tau", -1), ("gamma", np.nan), ("cost_ratio", 0), ("heavy_weight", np.inf)],
        *[("gains", "paper"), ("vote", "no"), ("positive", 7)],
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        fitted(**{name: value})


@parametrize_with_checks([DDAEClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
