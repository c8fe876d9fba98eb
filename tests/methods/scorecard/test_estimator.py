import json
import pickle
import re
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, recall_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_imbalance import ScorecardClassifier, cli, load_model, plotting, toolboxes

small = partial(ScorecardClassifier, max_size=6, max_evaluations=1200, random_state=0)
PLAN = 'the "plan"; --'


def customers(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10, 1, rows)),
            PLAN: rng.choice(np.array(["it's basic", "plus", "größt", None]), rows),
            "calls": rng.poisson(2, rows),
            "smoker": rng.random(rows) < 0.3,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    odds = 3 * X["income"].isna() + 4 * ((X[PLAN] == "it's basic") & (X["calls"] >= 3)) - 3.5
    return X, np.where(rng.random(rows) < expit(odds), "left", "stayed"), expit(odds)


X, y, _ = customers(1500, 0)
NEW, NEW_Y, NEW_RISKS = customers(3000, 1)


@pytest.fixture(scope="module")
def model():
    return small(max_evaluations=3000).fit(X, y)


def in_sqlite(expression, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        return [total for (total,) in database.execute(f"SELECT {expression} FROM t")]


@pytest.mark.slow
@parametrize_with_checks([small(max_size=4, max_evaluations=120, population_size=12, folds=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_planted_rules_are_found_and_worded(model):
    assert re.findall(r"\+\d+  (.*)", model.pick(3).to_text()) == [
        f'{PLAN} is "it\'s basic" and calls >= 3',
        "income is missing",
    ]
    assert np.abs(model.predict_proba(NEW)[:, 0] - NEW_RISKS).mean() < 0.02


def test_the_text_alone_gives_each_rows_risk_and_label(model):
    text, totals = model.to_text(), model.totals(NEW)
    cut = int(re.search(r"Predict 'left' if the total is (-?\d+) or more", text)[1])
    assert ((totals >= cut) == (model.predict(NEW) == "left")).all()
    printed = {}
    for low, high, *risks in re.findall(r"(-?\d+)(?: to (-?\d+))?  (\S+)%(?: to (\S+)%)?", text):
        span = float(risks[0]) - 0.051, float(risks[1] or risks[0]) + 0.051
        printed |= dict.fromkeys(range(int(low), int(high or low) + 1), span)
    for total, risk in set(zip(totals, model.predict_proba(NEW)[:, 0], strict=True)):
        assert printed[total][0] < 100 * risk < printed[total][1]


@pytest.mark.filterwarnings("ignore:.*not seen in training")
def test_sqlite_gives_the_totals_for_every_kind_of_condition():
    toolbox, new = toolboxes.scorecards(X, y), NEW[:200].copy()
    new.loc[:9, PLAN], new.loc[5:14, ["calls", "joined"]] = "unseen", None
    conditions, kinds = toolbox.evaluate.func.rows.conditions.all, {}
    for number, (column, operator, value) in enumerate(conditions):
        kinds.setdefault((column, operator, value is None), []).append(number)
    assert len(kinds) == 13
    for numbers in kinds.values():
        card = toolbox.combine([[(numbers[len(numbers) // 2],) * 2]])
        assert in_sqlite(card.to_sql(), new) == card.totals(new).tolist()
        assert card.totals(new).any()


def test_pick_leaves_the_model_alone(model):
    before = model.to_text()
    for size in range(1, 8):
        assert model.pick(size).size_ == model.front_["size"][lambda s, n=size: s <= n].max()
    assert model.to_text() == before
    with pytest.raises(ValueError, match="size"):
        model.pick(0)


def test_the_stored_card_is_plain_data_without_rows(model):
    twin = ScorecardClassifier.from_dict(json.loads(json.dumps(model.to_dict())))
    respelt = NEW.assign(joined=NEW["joined"].astype(str), **{PLAN: NEW[PLAN].str.upper()})
    respelt[PLAN] = respelt[PLAN].where(NEW[PLAN] != "größt", "größt")
    assert (twin.decision_function(respelt) == model.decision_function(NEW)).all()
    assert twin.pick(2).to_text() == model.pick(2).to_text()
    assert X["income"].max().tobytes() not in pickle.dumps(model)


def test_on_noise_the_scores_are_honest_and_the_risks_flat():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(400, 20)), rng.random(400) < 0.2
    model = small(max_size=12).fit(noise, labels)
    assert model.front_["training_roc_auc"].max() > 0.63 > 0.58 > model.front_["roc_auc"].max()
    assert model.size_ <= 3 and np.ptp(model.predict_proba(noise)[:, 1]) < 0.1


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_and_groups_do_not_flatter_the_scores(grouped):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 5)
    noise = rng.normal(size=(60, 10))[subjects] + grouped * rng.normal(0, 1e-3, (300, 10))
    model = small().fit(noise, subjects < 15, groups=subjects if grouped else None)
    assert model.front_["roc_auc"].max() < 0.7


def test_evolution_beats_random_search_and_counts_every_card(model):
    calls = []

    def counting(toolbox):
        evaluate = toolbox.evaluate
        toolbox.register("evaluate", lambda card: calls.append(card) or evaluate(card))
        return toolbox

    assert small(max_evaluations=301, variant=counting).fit(X, y).evaluations_ == len(calls) == 300
    control = small(max_evaluations=3000, variant="random_search").fit(X, y)
    ours, theirs = (
        average_precision_score(NEW_Y == "left", each.pick(3).totals(NEW))
        for each in (model, control)
    )
    assert ours >= theirs
    assert model.history_[-1].values[:, 0].max() > control.history_[-1].values[:, 0].max()


def test_costs_move_the_threshold():
    quick = partial(small, max_evaluations=300)
    cautious, eager = (quick(cost_ratio=cost).fit(X, y) for cost in (1, 50))
    assert ((cautious.predict(NEW) == "left") == (cautious.predict_proba(NEW)[:, 0] > 0.5)).all()
    recalls = [recall_score(NEW_Y, m.predict(NEW), pos_label="left") for m in (cautious, eager)]
    assert recalls[0] < recalls[1]


def test_each_of_three_classes_has_a_card():
    labels = np.select([X["calls"] >= 4, X["smoker"]], ["a", "b"], "c")
    model = small(max_evaluations=600).fit(X, labels)
    assert model.score(X, labels) == 1 and model.to_text().count("Scorecard for") == 3
    totals = [in_sqlite(model.to_sql()[label], NEW) for label in "abc"]
    assert totals == model.totals(NEW).T.tolist()


def test_a_table_that_never_varies_is_refused():
    with pytest.raises(ValueError, match="no rule to make"):
        small().fit(np.ones((20, 2)), [0, 1] * 10)


def test_the_plot_shows_the_cross_validated_scores(model):
    lines = plotting.sizes(model.front_, model.size_).axes[0].lines
    assert list(lines[1].get_ydata()) == model.front_["roc_auc"].tolist()
    assert list(lines[2].get_xdata()) == [model.size_]


def test_the_command_prints_and_stores_a_card_that_needs_no_rows(tmp_path, capsys):
    X.assign(outcome=y).to_csv(table := tmp_path / "customers.csv", index=False)
    run = tmp_path / "run"
    options = ["--method", "scorecard", "--evaluations", "300", "--no-plots", "--out", str(run)]
    assert cli.main(["evolve", str(table), *options]) == 0
    text, scores = (run / "scorecard.txt").read_text("utf-8"), pd.read_csv(run / "scores.csv")
    assert text in capsys.readouterr().out
    (run / "rows.npz").unlink()
    stored = load_model(run)
    assert stored.to_text() == text.rstrip()
    assert stored.predict(X.iloc[scores["row"]]).tolist() == scores["predicted"].tolist()


def test_a_finished_card_says_nothing_twice_and_nothing_in_vain():
    toolbox = toolboxes.scorecards(X, y)
    number = toolbox.evaluate.func.rows.conditions.all.index
    two, three, few = (number((2, *test)) for test in [(">=", 2), (">=", 3), ("<", 2)])
    padded = toolbox.combine([[(two, three), (three,), (three ^ 1,), (few, three)]])
    assert padded.to_text() == toolbox.combine([[(three,)]]).to_text()
    assert padded.model.size == 1
