import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

from deap_imbalance.data import TableEncoder
from deap_imbalance.methods.scorecard._conditions import Conditions, _roundest
from deap_imbalance.methods.scorecard._evaluation import BinnedRows

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "income": np.where(rng.random(600) < 0.1, np.nan, rng.lognormal(10, 1, 600)),
        "plan": rng.choice(np.array(["a", "b", "c", None]), 600),
        "smoker": rng.random(600) < 0.3,
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 600), "D"),
    }
)
y = (rng.random(600) < expit(2 * X["smoker"] + (X["plan"] == "a") - 3)).to_numpy(int)
ENCODER = TableEncoder().fit(X)
COLUMNS = ENCODER.read(X)
CONDITIONS = Conditions(COLUMNS, ENCODER)
ROWS = BinnedRows(CONDITIONS, CONDITIONS.bins(COLUMNS), y, np.array([3.0, 1.0]), [1])
HOLDS = np.array([each.holds(COLUMNS[each.column]) for each in CONDITIONS.all])


def test_the_bins_and_the_wording_of_every_condition_agree():
    _, first, further = CONDITIONS.ranges.astype(np.uint8).T[:, :, None]
    assert ((ROWS.bins[CONDITIONS.ranges[:, 0]] - first <= further) == HOLDS).all()
    assert not (HOLDS[::2] & HOLDS[1::2]).any() and HOLDS.any(axis=1).all()


@pytest.mark.parametrize("seed", range(4))
def test_points_and_scores_are_scikit_learns(seed):
    draw = np.random.default_rng(seed).choice
    rules = [tuple(draw(len(HOLDS), 1 + n % 3, replace=False)) for n in range(3 + 5 * seed)]
    card, weights = ROWS.card(rules), ROWS.weights[y]
    held = np.transpose([HOLDS[[*map(CONDITIONS.all.index, r)]].all(axis=0) for r in card.rules])
    theirs = LogisticRegression(C=1 / 3, tol=1e-8).fit(held, y, sample_weight=weights).coef_[0]
    slope = card.sigmoids[0, 0]
    assert card.points[0] * slope == pytest.approx(theirs, abs=slope / 2 + 0.03)

    totals, weighted = card.totals(COLUMNS), {"sample_weight": weights}
    auc, precision = (f(y, totals, **weighted) for f in (roc_auc_score, average_precision_score))
    chance = log_loss(y, np.full(600, np.average(y, weights=weights)), **weighted)
    explained = 1 - log_loss(y, expit(card.log_odds(totals)), **weighted) / chance
    assert ROWS.scores(rules, ROWS)[0] == pytest.approx((explained, auc, precision), abs=1e-3)
    assert ROWS.merit(rules) < ROWS.merit(rules, ROWS)


@pytest.mark.parametrize(
    ("low", "high", "roundest"),
    [(0, 1, 1), (2, 3, 3), (-1, 1, 0), (131.2, 168, 150), (0.2741, 0.2862, 0.28), (-18, -13, -15)],
)
def test_a_threshold_is_the_roundest_number_in_its_gap(low, high, roundest):
    assert repr(_roundest(float(low), float(high))) == repr(roundest)


def test_a_condition_that_the_table_lacks_is_refused():
    with pytest.raises(ValueError, match="does not have"):
        ROWS.merit([(len(HOLDS),)])
