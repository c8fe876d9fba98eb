import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deap_imbalance.data import prepare

rng = np.random.default_rng(0)
SHOPS = [f"shop {number}" for number in rng.integers(150, size=3000)]
NOISE = rng.random(3000) < 0.2


def test_flags_and_date_parts_are_added_once_and_only_where_they_vary():
    gaps = np.where(np.arange(3000) % 10, rng.random(3000), np.nan)
    days = pd.Timestamp("2024-02-26") + pd.to_timedelta(np.arange(3000) % 7, "D")
    X = pd.DataFrame({"a": gaps, "b": gaps * 2, "day": days, "shop": SHOPS})
    training = prepare(X, NOISE, enrich=True)
    encoder = training.schema.encoder
    added = ["a: missing", "day: weekday", "day: day of year", "shop: rate of True"]
    assert encoder.get_feature_names_out().tolist() == ["a", "b", "day", *added]
    assert ((training.X[:, 3] > 0) == np.isnan(gaps)).all()
    assert (np.unique(training.X[:, 4], return_inverse=True)[1] == days.day_of_week).all()
    assert encoder.transform(X)[:, :-1] == pytest.approx(training.X[:, :-1])


@pytest.mark.parametrize("repeats", ["none", "copies", "groups"])
def test_a_rate_never_holds_the_label_of_its_row_its_copy_or_its_group(repeats):
    rows = np.arange(3000) if repeats == "none" else np.arange(1000).repeat(3)
    X = pd.DataFrame({"shop": SHOPS, "x": rng.random(3000)}).iloc[rows]
    if repeats == "groups":
        X["x"] = rng.random(3000)
    scores = []
    for y in np.random.default_rng(1).random((6, 3000))[:, rows] < 0.2:
        training = prepare(X, y, groups=rows if repeats == "groups" else None, enrich=True)
        tables = training.X, training.schema.encoder.transform(X)
        scores.append([roc_auc_score(y, table[:, -1]) for table in tables])
    out_of_fold, in_sample = np.mean(scores, axis=0)
    assert out_of_fold < 0.53 and in_sample > 0.6


def test_an_unseen_category_is_neutral_and_a_missing_one_has_its_own_rate():
    X = pd.DataFrame({"shop": SHOPS, "x": rng.random(3000)})
    X.loc[:499, "shop"] = None
    y = rng.random(3000) < np.where(X["shop"].isna(), 0.6, np.where(X["shop"] == "shop 7", 0, 0.2))
    encoder = prepare(X, y, enrich=True).schema.encoder
    with pytest.warns(UserWarning, match="not seen in training"):
        new = pd.DataFrame({"shop": ["shop 7", "SHOP 7", None, *["new"] * 90], "x": 0.5})
        safe, respelt, missing, unseen, *_ = encoder.transform(new)[:, -1]
    assert safe == respelt < unseen < missing


def test_each_of_three_classes_has_a_rate():
    y = np.array([int(shop[5:]) % 3 for shop in SHOPS])
    with pytest.warns(UserWarning, match="all but gives the label"):
        training = prepare(pd.DataFrame({"x": rng.random(3000), "shop": SHOPS}), y, enrich=True)
    assert (training.X[:, 1:].argmax(axis=1) == y).all()
