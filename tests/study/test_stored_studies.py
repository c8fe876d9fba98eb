"""Study folders that earlier releases wrote. Never write them again."""

import shutil
from pathlib import Path

import pandas as pd

from deap_imbalance import study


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
