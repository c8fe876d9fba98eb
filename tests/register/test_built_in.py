"""A metric or a method is one entry, and works everywhere."""

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import deap_imbalance
from deap_imbalance import data, estimators, evolve, study, toolboxes
from deap_imbalance.metrics import METRICS, Objective, report
from deap_imbalance.tools import Objectives

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 2))
y = (X[:, 0] + rng.normal(size=120) > 1).astype(int)
TRAIN, TEST = np.arange(0, 120, 2), np.arange(1, 120, 2)
FOLDS = {"toy": study.Dataset(X, y, folds=[(TRAIN, TEST)])}
MODEL = LogisticRegression().fit(X[TRAIN], y[TRAIN])
labels, probabilities = MODEL.predict(X[TEST]), MODEL.predict_proba(X[TEST])


def mean_alarm(y_true, y_prob):
    return y_prob.mean()


@pytest.mark.parametrize(
    ("metric", "name", "expected"),
    [
        ("f1", "f1", sk.f1_score(y[TEST], labels)),
        ("accuracy", "accuracy", sk.accuracy_score(y[TEST], labels)),
        (sk.cohen_kappa_score, "cohen_kappa_score", sk.cohen_kappa_score(y[TEST], labels)),
        (sk.roc_auc_score, "roc_auc_score", sk.roc_auc_score(y[TEST], probabilities[:, 1])),
        (mean_alarm, "mean_alarm", probabilities[:, 1].mean()),
        (Objective("mcc", sk.matthews_corrcoef), "mcc", sk.matthews_corrcoef(y[TEST], labels)),
    ],
)
def test_a_metric_is_an_objective_a_line_of_a_report_and_a_column_of_a_study(
    metric, name, expected
):
    objective = Objectives([metric], y[TEST]).evaluate([labels], [probabilities])[0][0]
    reported = report(y[TEST], labels, probabilities, metrics=[metric])[name]
    studied = study.run({"model": MODEL}, FOLDS, metrics=[metric]).means(name).iloc[0, 0]
    assert [objective, reported, studied] == pytest.approx([expected] * 3)


def test_a_stored_study_computes_a_metric_that_is_new_or_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr("deap_imbalance.study._report._files", lambda *_: {})
    study.run({"model": MODEL}, FOLDS, out=tmp_path, metrics=[])
    for function in sk.f1_score, sk.recall_score:
        study.run({"model": MODEL}, FOLDS, out=tmp_path, metrics=[Objective("mine", function)])
        assert study.load(tmp_path).means("mine").iloc[0, 0] == function(y[TEST], labels)


def test_every_built_in_metric_is_an_objective_and_all_but_pfc_are_a_studys():
    toolbox = toolboxes.balanced_samples(*data.load("spect"), objectives=list(METRICS))
    assert evolve(toolbox, 3, 0).history.objectives == tuple(METRICS)
    assert set(METRICS) - set(study.METRICS) == {"pfc"}


@pytest.mark.parametrize("name", estimators.METHODS)
def test_a_study_knows_each_method_of_the_command(name):
    method = estimators.METHODS[name]
    assert type(study.baseline(method.study_name or name)) is type(method.build())
    expected = deap_imbalance.DDAEClassifier if name == "ddae" else type(method.build())
    assert type(study.baseline(name)) is expected
