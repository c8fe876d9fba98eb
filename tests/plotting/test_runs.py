import moocore
import numpy as np
import pytest

from deap_imbalance import plotting
from deap_imbalance.tools import Generation, History

pytestmark = pytest.mark.filterwarnings("error")


def run(*fronts, spent=10, names=("recall", "size"), weights=(1, -1)):
    """A history whose first objective is half as good on held-out rows."""
    halved = [0.5, *[1] * (len(names) - 1)]
    generations = [
        Generation(n, np.array(front), np.zeros(len(front)), spent, np.multiply(front, halved))
        for n, front in enumerate(fronts)
    ]
    return History(generations, names, weights)


def test_hypervolume_is_the_median_of_what_each_run_had_by_then():
    paces = (0.4, 10), (0.6, 20), (0.8, 10)
    runs = [run([[0.2, 1]], [[last, 1]], spent=spent) for last, spent in paces]
    seen, unseen = plotting.hypervolume({"a": runs}, reference=[0, 3]).axes
    np.testing.assert_allclose(seen.lines[0].get_xydata(), [[20, 0.8], [40, 1.2]])
    np.testing.assert_allclose(unseen.lines[0].get_ydata(), [0.4, 0.6])
    assert (seen.get_ylabel(), unseen.get_ylabel()) == tuple(
        f"Hypervolume, {rows} rows" for rows in ("validation", "held-out")
    )


def test_the_attainment_surface_is_what_two_of_three_runs_reach():
    runs = [run([[0.9, 5.0]]), run([[0.5, 2.0]]), run([[0.7, 3.0]])]
    seen, unseen = plotting.attainment(runs).axes
    assert seen.lines[0].get_xydata()[1:-1].tolist() == [[0.5, 3], [0.7, 5]]
    assert unseen.lines[0].get_xydata()[1:-1].tolist() == [[0.25, 3], [0.35, 5]]
    assert (unseen.get_xlabel(), unseen.get_ylabel()) == (
        "Recall, held-out rows",
        "size (minimised)",
    )


def test_the_difference_agrees_with_moocores():
    fronts = np.random.default_rng(0).random((2, 3, 4, 2))
    runs = {name: [run(front) for front in each] for name, each in zip("ab", fronts, strict=True)}
    [image] = plotting.attainment_difference(runs, held_out=False).axes[0].images
    (left, right, bottom, top), shades = image.get_extent(), image.get_array()
    seeds = np.repeat([1, 2, 3], 4)
    sides = (np.column_stack([each.reshape(-1, 2) * [-1, 1], seeds]) for each in fronts)
    boxes = moocore.eafdiff(*sides, rectangles=True)
    boxes = boxes[
        np.isfinite(boxes).all(axis=1) & (boxes[:, 2:4] - boxes[:, :2] > 0.02).all(axis=1)
    ]
    x, y = (boxes[:, :2] + boxes[:, 2:4]).T / [[-2], [2]]
    rows, columns = len(shades) * np.array(
        [(y - bottom) / (top - bottom), (x - left) / (right - left)]
    )
    assert len(set(boxes[:, 4])) > 1
    np.testing.assert_allclose(3 * shades[rows.astype(int), columns.astype(int)], boxes[:, 4])


def test_each_individual_is_joined_to_its_own_held_out_values():
    [ax] = plotting.held_out_front(run([[0.8, 5.0], [0.4, 2.0]])).axes
    joined = [line.tolist() for line in ax.collections[0].get_segments()]
    assert joined == [[[0.8, 5], [0.4, 5]], [[0.4, 2], [0.2, 2]]]


def test_parallel_coordinates_put_the_best_at_the_top():
    three = run([[0.8, 5, 1], [0.4, 2, 1]], names=("recall", "size", "same"), weights=(1, -1, 1))
    heights = [line.get_ydata() for line in plotting.parallel_coordinates(three).axes[0].lines]
    expected = [[1, 0, 0.5], [1 / 3, 1, 0.5], [1 / 3, 0, 0.5], [0, 1, 0.5]]
    np.testing.assert_allclose(heights, expected)


PLAIN = History([Generation(0, np.ones((1, 2)), np.zeros(1), 1)], ["a", "b"])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plotting.hypervolume({"a": []}), "must be histories"),
        (lambda: plotting.hypervolume([PLAIN, run([[1, 1]])]), "same objectives"),
        (lambda: plotting.attainment(PLAIN, held_out=True), "no held-out rows"),
        (lambda: plotting.attainment(PLAIN, objectives=["a"]), "two objectives"),
        (lambda: plotting.attainment_difference({"a": PLAIN}), "two variants"),
        (lambda: plotting.held_out_front(PLAIN), "no held-out rows"),
    ],
)
def test_bad_requests(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
