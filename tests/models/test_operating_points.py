import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from deap_imbalance import EvolvedEnsembleClassifier, ScorecardClassifier, data
from deap_imbalance.cli import main
from deap_imbalance.models import class_weights

X, y = (part.iloc[:400] for part in data.load("german"))
RARE = y.value_counts().idxmin()
SMALL = {
    "ensemble": EvolvedEnsembleClassifier(population_size=3, generations=0, random_state=0),
    "scorecard": ScorecardClassifier(max_evaluations=200, random_state=0),
}


@pytest.fixture(scope="module", params=SMALL)
def model(request):
    return clone(SMALL[request.param]).fit(X, y)


def cut(threshold, counts=(6, 4)):
    risks = np.array([0.9, 0.8, 0.7, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05])
    is_rare = np.array([0, 1, 1, 1, 0, 0, 1, 0, 0, 0])
    probabilities = np.column_stack([1 - risks, risks])
    evidence = {"probabilities": probabilities, "y": is_rare, "counts": np.array(counts)}
    return class_weights(evidence, 1, threshold, None)[0]


def test_worked_targets():
    assert cut({"recall": 0.75}) == cut({"recall": 0.5}) == pytest.approx(0.6)
    assert cut({"recall": 1}) == pytest.approx(0.25)
    with pytest.warns(UserWarning, match="only 5 alerts"):
        assert cut({"precision": 0.6}) == pytest.approx(0.45)
    assert cut({"alert_rate": 0.3}) == pytest.approx(0.75)
    # In the whole table each common row stands for ten.
    assert cut({"alert_rate": 0.3}, counts=(60, 4)) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("target", "nearest", "expected"),
    [({"precision": 0.9}, "0.75", 0.6), ({"alert_rate": 0.01}, "0.1", 0.85)],
)
def test_a_target_out_of_reach_is_said_so(target, nearest, expected):
    with pytest.warns(UserWarning, match=f"cannot be reached.* nearest, {nearest}$"):
        assert cut(target) == pytest.approx(expected)


@pytest.mark.parametrize(
    "bad", [0, 1.5, True, None, {}, {"recal": 0.9}, {"recall": 90}, {"recall": 1, "precision": 1}]
)
def test_a_bad_threshold_is_refused(bad):
    with pytest.raises(ValueError, match=r"threshold|target"):
        cut(bad)


def test_a_target_needs_two_classes_and_no_cost(model):
    with pytest.raises(ValueError, match="two classes"):
        clone(model).set_params(threshold=0.2).fit(X, np.arange(400) % 3)
    with pytest.raises(ValueError, match="not both"):
        model.with_threshold(0.2, cost_ratio=3)


@pytest.mark.parametrize("aim", [0.2, "f1", {"recall": 0.6}, {"alert_rate": 0.3}])
def test_moving_the_point_equals_fitting_for_it(model, aim):
    before, moved = model.predict(X), model.with_threshold(aim)
    assert moved.threshold_ == clone(moved).fit(X, y).threshold_ != model.threshold_
    risks = model.predict_proba(X)[:, list(model.classes_).index(RARE)]
    assert ((moved.predict(X) == RARE) == (risks > moved.threshold_)).all()
    assert (model.predict(X) == before).all()


def test_an_ensembles_recall_is_met_out_of_fold():
    model = clone(SMALL["ensemble"]).set_params(threshold={"recall": 0.9}).fit(X, y)
    risks = model.out_of_fold_probabilities_[:, list(model.classes_).index(RARE)]
    assert 0.9 <= (risks[y == RARE] > model.threshold_).mean() < 0.91


def test_a_card_keeps_its_target_when_picked_and_stored():
    model = clone(SMALL["scorecard"]).fit(X, y).with_threshold({"recall": 0.7})
    assert model.out_of_fold_probabilities_.sum(axis=1) == pytest.approx(np.ones(400))
    stored = ScorecardClassifier.from_dict(json.loads(json.dumps(model.to_dict())))
    assert stored.to_text() == model.to_text()
    assert (stored.pick(20).predict(X)[y == RARE] == RARE).mean() >= 0.7


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ensemble --evaluations 3", "scorecard --evaluations 200"])
def test_predict_moves_the_point_as_evolve_sets_it(method, tmp_path, monkeypatch, capsys):
    def run(line):
        assert main(line.split()) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    X.assign(label=y).to_csv("x.csv", index=False)
    run(f"evolve x.csv --no-plots --method {method} --out plain")
    run(f"evolve x.csv --no-plots --method {method} --out aimed --threshold recall=0.3")
    moved = run("predict plain x.csv --threshold recall=0.3")
    assert moved == run("predict aimed x.csv") != run("predict plain x.csv")
    table = pd.read_csv(io.StringIO(run("predict aimed x.csv --threshold 0.25")))
    assert ((table["predicted"] == RARE) == (table[f"score_{RARE}"] > 0.25)).all()
