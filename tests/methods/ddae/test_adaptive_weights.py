import numpy as np
import pytest

from deap_imbalance.methods.ddae._adaptive_weights import (
    Confusion,
    cost_gains,
    heavy_weight,
    overall_weights,
    unstable_confusion,
)

# With a cost ratio of 2, the gains of (1, 1), (1, W) and (W, 1) are:
RIGHT = Confusion(tp=3, fn=0, fp=1, tn=4)  # 9, 1, -1
MISSES = Confusion(tp=1, fn=3, fp=1, tn=1)  # -4, 6, -6
ALARMS = Confusion(tp=0, fn=1, fp=5, tn=1)  # -6, -4, 4


def weights(blocks, gamma=0.2):
    return overall_weights(blocks, cost_ratio=2, gamma=gamma, heavy=heavy_weight(len(blocks)))


def test_worked_gains():
    gains = [cost_gains(*block, 2) for block in (RIGHT, MISSES, ALARMS)]
    assert gains == [(9, 1, -1), (-4, 6, -6), (-6, -4, 4)]


def test_only_unstable_rows_count():
    margins = np.array([3, 1, 1, -1, -3, 3, 1, -1, -1, -1, -3])
    assert unstable_confusion(margins, 5, tau=1) == (2, 1, 1, 3)
    assert unstable_confusion(margins, 5, tau=3) == (3, 2, 2, 4)
    assert unstable_confusion(margins, 5, tau=0) == (0, 0, 0, 0)


def test_evenly_split_neighbours_say_negative():
    assert unstable_confusion(np.array([0, 2, 0, -4]), 2, tau=2) == (1, 1, 0, 1)


@pytest.mark.parametrize("d", range(1, 30))
def test_heavy_weight_follows_the_formulas(d):
    even, odd = lambda: (d / 2 + 1) / (d / 2 - 1), lambda: (d // 2 + 1) / (d // 2)
    assert heavy_weight(d) == pytest.approx((1 if d <= 2 else odd() if d % 2 else even()) + 0.01)


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([RIGHT], (1, 1)),
        ([MISSES], (1, 1.01)),
        ([ALARMS], (1.01, 1)),
        ([RIGHT, ALARMS], (1.01, 1)),
        ([ALARMS, MISSES], (1, 1.01)),
        ([RIGHT, RIGHT, RIGHT], (1, 1)),
        ([RIGHT, RIGHT, MISSES], (1, 2.01)),
        ([MISSES, ALARMS, ALARMS], (2.01, 1)),
        ([ALARMS, RIGHT, MISSES], (1, 2.01)),
        ([RIGHT] * 4 + [MISSES], (1, 1.51)),  # Exactly gamma is not fewer than gamma.
        ([RIGHT] * 5 + [MISSES], (1, 1)),
    ],
)
def test_overall_pair(blocks, expected):
    assert weights(blocks) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (Confusion(0, 0, 0, 0), (1, 1)),  # 0, 0, 0
        (Confusion(2, 1, 0, 2), (1, 1)),  # 4, 4, -4
        (Confusion(1, 0, 2, 1), (1, 1)),  # 1, -1, 1
        (Confusion(0, 1, 2, 0), (1, 1.01)),  # -4, 0, 0
    ],
)
def test_tied_gains_go_in_order(block, expected):
    assert weights([block]) == pytest.approx(expected)


def test_gamma_at_its_limits():
    assert weights([RIGHT, RIGHT], gamma=0) == (1, 1)
    assert weights([RIGHT, MISSES], gamma=1) == (1, 1)
    assert weights([MISSES] * 7 + [RIGHT] * 93, gamma=0.07)[1] > 1  # 0.07 * 100 is above 7.
