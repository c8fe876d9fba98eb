"""Study folders that earlier releases wrote. Never write them again."""

import shutil
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from deap_imbalance import EvolvedEnsembleClassifier, study


def test_a_study_of_format_1_opens_and_keeps_its_cells(tmp_path):
    stored = Path(__file__).with_name("format-1")
    folder = shutil.copytree(stored, tmp_path / "study")
    written, columns = pd.read_csv(stored / "results.csv"), ["seed", "roc_auc", "fit_seconds"]
    pd.testing.assert_frame_equal(study.load(folder).table[columns], written[columns])
    ends = study.load(folder).intervals("roc_auc")
    # The table repeats rows, so today's splits would be others, and every cell would run again.
    for _ in range(2):
        again = study.run(["knn", "smote+knn"], ["yeast-me1"], out=folder, metrics=[])
        pd.testing.assert_frame_equal(again.table[columns], written[columns])
    pd.testing.assert_frame_equal(again.intervals("roc_auc").dropna(), ends, atol=1e-4)


def test_a_study_of_format_1_goes_on_with_that_formats_ensemble(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "study")
    small = partial(EvolvedEnsembleClassifier, population_size=3, generations=0)
    run = partial(study.run, data=["spect"], splits=StratifiedKFold(2), progress=False)
    study.run(["knn"], ["yeast-me1"], out=folder, metrics=[])  # The plan is now of version 2.
    continued = run({"ours": make_pipeline(small())}, out=folder)
    old = run({"ours": make_pipeline(small(edition=1, keep_copies=True))})
    assert continued.table["roc_auc"].tolist() == old.table["roc_auc"].tolist()
