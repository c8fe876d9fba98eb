"""What the command says of repeated rows, leaking columns and the columns that it chose."""

import numpy as np
import pandas as pd
import pytest

RUN = "evolve noise.csv --out run --generations 2 --no-plots --quiet"


@pytest.fixture
def noise():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 12))).add_prefix("x")
    return frame.assign(state=np.where(frame.index < 100, "ill", "well"))


@pytest.mark.parametrize("method", ["mogasamp", "ensemble"])
def test_noise_written_twice_scores_chance_and_its_repeats_are_counted(evolve, noise, method):
    pd.concat([noise, noise]).to_csv("noise.csv", index=False)
    summary = evolve(f"--method {method}", data="noise.csv")
    assert summary["copies"] == 400
    assert abs(summary["test"]["roc_auc"] - 0.5) < 0.12


def test_a_test_file_that_repeats_training_rows_gets_a_warning(command, noise):
    noise.to_csv("noise.csv", index=False)
    noise[::4].to_csv("test.csv", index=False)
    said = command(f"{RUN} --test test.csv")
    assert "100 of 100 test rows are copies of training rows" in said.err
    assert "Repeated rows: 100 " in said.out


def test_a_row_number_in_a_sorted_file_is_named_with_the_remedy(command, noise):
    noise.to_csv("noise.csv", index_label="case")
    warning = command(RUN).err
    assert "column 'case' alone all but gives the label" in warning and "--drop" in warning
    assert command(f"{RUN} --overwrite --drop case").err == ""


def test_the_report_names_the_label_and_the_columns(command, noise):
    names = [f"case {n}" for n in noise.index]
    table = noise[["x0", "x1", "x2", "state"]].assign(name=names, checked=noise.index % 3 == 0)
    table.to_csv("noise.csv", index=False)
    assert command(f"{RUN} --drop x2").out.splitlines()[1:4] == [
        "Labels: column 'checked'",
        "Columns used (3): 'x0', 'x1', 'state'",
        "Columns left out (2): 'x2', 'name'",
    ]
