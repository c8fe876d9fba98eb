"""A saved model is the fitted one, and a damaged file never reaches compiled code."""

import io
import json
import pickle
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import deap_imbalance as di
from deap_imbalance import load_model, toolboxes
from deap_imbalance.cli import main
from deap_imbalance.learners import WeightedMLPClassifier
from deap_imbalance.storage._kinds import KINDS

pytestmark = pytest.mark.filterwarnings("ignore:.*(training rows|left out|not seen|converged)")

TINY = {"population_size": 4, "generations": 1, "random_state": 0}
METHODS = {
    "mogasamp": di.MOGASampClassifier(**TINY),
    "ddae": di.EvolvedDDAEClassifier(di.DDAEClassifier(lmnn_iterations=3), **TINY),
    "plain ddae": di.DDAEClassifier(lmnn_iterations=3, random_state=0),
    "ensemble": di.EvolvedEnsembleClassifier(population_size=8, generations=0, random_state=0),
    "scorecard": di.ScorecardClassifier(8, max_evaluations=400, random_state=0),
    "features": di.EvolvedFeatureSelector(max_evaluations=120, folds=2, random_state=0),
    "sampler": di.sampler_search(samplers=["SMOTE", "SMOTENC"], cv=2, average_best=0.5, **TINY),
    "vote": di.sampler_search(samplers=["RandomUnderSampler"], cv=2, refit="vote", **TINY),
    "c45": di.C45Classifier(),
    "network": WeightedMLPClassifier(max_iter=20, random_state=0),
    "toolbox": di.ToolboxClassifier(toolboxes.balanced_samples, **TINY),
}
LABELS = [np.array(["well", "ill"]), np.array([False, True]), np.array([7, -1, 3], np.int8)]


def table(rows, seed):
    """Every kind of column, each with gaps and each with a say in the class."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)

    def noisy():
        return risk + rng.normal(size=rows)

    def bands(count):
        return np.clip((noisy() + 3) * count / 6, 0, count - 1).astype(int)

    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(bands(400), "D")
    X = pd.DataFrame(
        {
            "number": noisy(),
            "whole": pd.array(bands(9), "Int64"),
            "flag": pd.array(noisy() > 0, "boolean"),
            "word": np.array(["low", "mid", "hïgh's"])[bands(3)],
            "coded": pd.Categorical(bands(4)),
            "many": [f"shop {chr(65 + each)}" for each in rng.integers(18, size=rows)],
            "date": days,
            "zoned": days.tz_localize("Asia/Tokyo"),
            "written date": days.strftime("%d/%m/%Y"),
            "written number": noisy().round(2).astype(str),
            "duration": pd.to_timedelta(bands(50), "h"),
            "one or gap": np.where(noisy() > 1, 1.0, np.nan),
            "constant": 1.0,
            "email": [f"user{seed}.{row}@example.org" for row in range(rows)],
        }
    )
    return X.mask(rng.random(X.shape) < 0.04), np.digitize(risk, [0.6, 1.2])


NEW = table(60, 99)[0]


@cache
def fitted(name, seed=0):
    (X, codes), labels = table(200, seed), LABELS[seed]
    if name == "c45":  # It branches on rare categories too, and is then refused.
        X["many"] = X["word"]
    return clone(METHODS[name]).fit(X, labels[np.minimum(codes, len(labels) - 1)])


def assert_agree(loaded, model, X=NEW, given=None):
    given = X if given is None else given
    assert loaded.predict(given).dtype == model.predict(X).dtype
    assert (loaded.predict(given) == model.predict(X)).all()
    assert loaded.predict_proba(given) == pytest.approx(model.predict_proba(X), abs=1e-9)
    assert loaded.decision_function(given) == pytest.approx(model.decision_function(X), abs=1e-9)


def reloaded(model, folder):
    model.save(folder / "model")
    return load_model(folder / "model")


@pytest.mark.parametrize(
    ("name", "seed"), [(n, s) for n in METHODS for s in range(3) if s < 2 or "ddae" not in n]
)
def test_a_saved_model_predicts_picks_and_moves_its_threshold_as_the_fitted_one(
    name, seed, tmp_path
):
    model = fitted(name, seed)
    loaded = reloaded(model, tmp_path)
    assert type(loaded) is type(model)
    assert_agree(loaded, model)
    assert_agree(loaded, model, given=NEW.iloc[:, ::-1].drop(columns="email").assign(extra=1))
    assert_agree(pickle.loads(pickle.dumps(reloaded(loaded, tmp_path))), model)
    if hasattr(model, "pick"):
        pd.testing.assert_frame_equal(loaded.front_, model.front_)
        for choice in model.front_.get("size", ["pfc", "vote", "compromise"]):
            assert_agree(loaded.pick(choice), model.pick(choice))
    if hasattr(model, "with_threshold"):
        aims = ["g_mean", "f1", "accuracy", *([0.3, {"recall": 0.8}] if seed < 2 else [])]
        for aim in aims:
            assert_agree(loaded.with_threshold(aim), model.with_threshold(aim))
        costly = model.with_threshold(cost_ratio=np.float32(3))
        assert_agree(reloaded(costly, tmp_path), costly)


@pytest.mark.parametrize("name", METHODS)
def test_the_command_reads_a_file_as_the_fitted_model_reads_the_frame(name, tmp_path, capsys):
    model = fitted(name)
    model.save(tmp_path / "model.npz")
    NEW.assign(duration=NEW["duration"].dt.total_seconds()).to_csv(tmp_path / "new.csv")
    assert main(["predict", str(tmp_path / "model.npz"), str(tmp_path / "new.csv")]) == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert written.pop("predicted").tolist() == model.predict(NEW).tolist()
    assert written.to_numpy() == pytest.approx(model.predict_proba(NEW), abs=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["scorecard", "features", "vote"])
def test_a_model_of_an_array_goes_by_position(name, tmp_path, capsys):
    X = np.random.default_rng(0).normal(size=(120, 4))
    model = clone(METHODS[name]).fit(X, X[:, 1] + X[:, 2] > 1)
    with warnings.catch_warnings(action="ignore"):
        assert_agree(reloaded(model, tmp_path), model, X)
    np.savetxt(tmp_path / "new.csv", X, delimiter=",")
    assert main(["predict", str(tmp_path / "model"), str(tmp_path / "new.csv")]) == 0
    out, err = capsys.readouterr()
    assert (pd.read_csv(io.StringIO(out))["predicted"].tolist(), err) == (
        model.predict(X).tolist(),
        "",
    )


def test_columns_of_several_levels_are_found_again(tmp_path):
    X, y = di.data.load("spect")
    X.columns = pd.MultiIndex.from_product([["rest", "stress"], range(11)])
    model = clone(METHODS["mogasamp"]).fit(X, y)
    assert_agree(reloaded(model, tmp_path), model, X, X.iloc[:, ::-1])


@pytest.mark.parametrize(
    "damage",
    [
        lambda card: card["columns"]["unnamed"][0].__setitem__(1, None),
        lambda card: card["cards"][0]["rules"][0][0].update(value=[]),
        lambda card: card["cards"][0]["rules"][0][0].update(column=99),
        lambda card: card["cards"][0]["points"][0].append(1),
        lambda card: card.pop("rarity"),
    ],
)
def test_a_damaged_card_is_named(damage, tmp_path):
    damage(stored := fitted("scorecard").to_dict())
    (path := tmp_path / "scorecard.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=r"scorecard\.json is damaged"):
        load_model(path)


def test_only_the_columns_in_use_are_asked_for(tmp_path):
    selector, card = fitted("features").pick(2), fitted("scorecard").pick(2)
    in_rules = [name for name in NEW if f" {name} " in card.to_text().split("total")[0]]
    for model, used in (selector, list(selector.get_feature_names_out())), (card, in_rules):
        loaded = reloaded(model, tmp_path)
        assert_agree(loaded, model, given=NEW[used])
        with pytest.raises(ValueError, match="lacks the training data's"):
            loaded.predict(NEW.drop(columns=used))


def rows_inside(path, Z):
    """Count the training rows that some array holds, up to a factor for each feature."""
    found = np.zeros(len(Z), bool)
    with np.load(path) as arrays:
        for array in arrays.values():
            if array.ndim == 2 and array.shape[1] == Z.shape[1] and array.dtype.kind == "f":
                for point in array:
                    ratios = point / Z
                    found |= np.ptp(ratios, axis=1) < 1e-5 * np.abs(ratios).max(axis=1)
    return found.sum()


def test_saving_counts_the_rows_inside_and_an_option_leaves_none(tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 6))
    y, Z = (X[:, :2] ** 2).sum(axis=1) > 3.5, StandardScaler().fit_transform(X)
    path = tmp_path / "model.npz"
    with pytest.warns(UserWarning, match=r"holds \d+ of the training rows"):
        held = clone(METHODS["mogasamp"]).fit(X, y).save(path)
    assert 0 < held == rows_inside(path, Z) < len(X)
    assert path.stat().st_mode & 0o077 == 0

    ensemble = di.EvolvedEnsembleClassifier(generations=1, random_state=0).fit(X, y)
    assert ensemble.save(path) >= rows_inside(path, Z) > 0
    n_members = [part["kind"] for part in header_of(path)["parts"]].count("ensemble member")
    assert n_members == (ensemble.recipes_["weight"] > 0).sum() < len(ensemble.recipes_)

    ensemble.set_params(keep_rows=False).fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert ensemble.save(path) == rows_inside(path, Z) == 0
    with np.load(path) as arrays:
        assert not any(np.isin(Z, array).any() for array in arrays.values())


class Mine(di.MOGASampClassifier):
    pass


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (di.MOGASampClassifier("knn", **TINY), "KNeighborsClassifier"),
        (di.EvolvedFeatureSelector(KNeighborsClassifier(), max_evaluations=10), "KNeighbors"),
        (di.sampler_search("knn", ["SMOTE"], **TINY), "KNeighborsClassifier"),
        (di.ParetoSearchCV(make_pipeline(StandardScaler(), SMOTE(), SVC()), **TINY), "Scaler"),
        (di.ParetoSearchCV(make_pipeline(SMOTE(), SVC(kernel="poly")), **TINY), "SVC"),
        (di.MOGASampSampler(**TINY), "predicts nothing"),
        (Mine(**TINY), "Mine has no stored form"),
    ],
)
def test_what_is_no_data_is_refused_with_the_reason_and_nothing_is_lost(
    estimator, reason, tmp_path
):
    (path := tmp_path / "model.npz").write_text("earlier")
    with pytest.raises(ValueError, match=f"cannot be saved as plain data, because .*{reason}"):
        estimator.fit(*di.data.load("spect")).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_tree_that_knows_a_rare_category_is_refused(tmp_path):
    with pytest.raises(ValueError, match="names values of the column 'many' that only a few rows"):
        di.C45Classifier().fit(*table(200, 0)).save(tmp_path / "model.npz")


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(NotFittedError):
        di.ScorecardClassifier().save(tmp_path / "model.npz")


def header_of(path):
    with np.load(path) as arrays:
        return json.loads(arrays["header"].tobytes())


def rewritten(path, **changed):
    with np.load(path) as arrays:
        content = dict(arrays) | changed
    if isinstance(content["header"], dict):
        content["header"] = np.frombuffer(json.dumps(content["header"]).encode(), np.uint8)
    np.savez(other := path.with_name("other.npz"), **content)
    return other


def damages(array):
    yield array[..., :-1]
    yield array[None]
    yield array.astype(np.float16)
    if array.dtype.kind == "i":
        yield np.full_like(array, 10**6)
        yield np.full_like(array, -5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["mogasamp", "plain ddae", "ensemble", "features", "sampler", "c45", "network"]
)
@pytest.mark.thorough
def test_an_array_of_another_shape_or_range_is_refused_or_harmless(name, tmp_path):
    fitted(name).save(path := tmp_path / "model.npz")
    # One array for each field of each kind of part.
    keys = {}
    for part in header_of(path)["parts"]:
        for field, value in part["content"].items():
            for place, each in enumerate(value if isinstance(value, list) else [value]):
                if isinstance(each, dict) and "array" in each:
                    keys[part["kind"], field, place] = each["array"]
    harmless = set()
    for (kind, field, _), key in keys.items():
        with np.load(path) as arrays:
            array = arrays[key]
        for damaged in damages(array):
            try:
                load_model(rewritten(path, **{key: damaged})).predict(NEW)
                harmless.add((kind, field))
            except ValueError as error:
                assert "other.npz is damaged" in str(error)
    # Row numbers are only counted, a block may have any number of points, and NumPy does the rest.
    unread = {"rows", "signs", "known", "exponents"}
    allowed = {("ddae block", "points"), ("features ridge", "weights")}
    assert {each for each in harmless if each[1] not in unread} <= allowed


def test_a_cut_foreign_or_newer_file_gets_a_clear_error(tmp_path):
    fitted("mogasamp").save(path := tmp_path / "model.npz")
    content, header, other = path.read_bytes(), header_of(path), tmp_path / "other.npz"
    flipped = content[:300] + bytes([content[300] ^ 1]) + content[301:]
    for damaged in b"", b"a,b\n1,2\n", content[:-40], flipped, pickle.dumps(1):
        other.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"other\.npz is damaged or is not a model file"):
            load_model(other)
    with pytest.raises(ValueError, match="format 99; upgrade"):
        load_model(rewritten(path, header=header | {"version": 99}))
    header["parts"][0]["kind"] = "os.getcwd"
    with pytest.raises(ValueError, match=r"unknown kind 'os\.getcwd'.*--plugin"):
        load_model(rewritten(path, header=header))
    assert {"lightgbm", "scikit-learn", "deap-imbalance"} <= header["versions"].keys()


STORED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("file", sorted(STORED.glob("*.npz")), ids=lambda file: file.stem)
def test_a_stored_file_predicts_as_it_did(file, capsys):
    assert main(["predict", str(file), str(STORED / "new.csv")]) == 0
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(predicted, pd.read_csv(file.with_suffix(".csv")), atol=1e-6)


def test_the_stored_files_and_the_manual_have_every_kind_of_part():
    stored = {part["kind"] for file in STORED.glob("*.npz") for part in header_of(file)["parts"]}
    ours = {kind for cls, kind in KINDS.items() if cls.__module__.startswith("deap_imbalance.")}
    page = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text("utf-8")
    assert ours - {"example stump"} == stored
    assert all(f"`{kind}`" in page for kind in stored)
