import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from deap_imbalance import data, evolve, plotting, toolboxes
from deap_imbalance.metrics import METRICS
from deap_imbalance.runs import Checkpoint, read_history
from deap_imbalance.tools import Generation, History

pytestmark = pytest.mark.filterwarnings("error")

VALUES = np.array([[0.9, 0.1], [0.6, 0.2], [0.7, 0.5], [0.8, 0.3]])
RANKS = np.array([0, 1, 0, 0])


def history(generations=3, names=("balanced_accuracy", "pfc"), weights=None, size=4):
    values = np.tile(VALUES, 2)[:size, : len(names)]
    return History(
        [Generation(n, values + n / 100, RANKS[:size], size) for n in range(generations)],
        names,
        weights,
    )


def test_front_draws_the_front_in_order_over_the_dominated():
    [ax] = plotting.front(history(), 0).axes
    others, front = ax.lines
    assert others.get_xydata().tolist() == [[0.6, 0.2]]
    assert front.get_xydata().tolist() == [[0.7, 0.5], [0.8, 0.3], [0.9, 0.1]]
    assert ax.get_xlabel() == "Balanced accuracy, validation rows"
    assert ax.get_ylabel() == "Diversity (PFC), validation rows"


def test_chosen_and_minimised_objectives():
    run = history(names=("a", "b", "c"), weights=(1, -1, 1))
    [ax] = plotting.front(run, 0, objectives=["b", "a"]).axes
    assert ax.lines[1].get_xydata().tolist() == [[0.5, 0.7], [0.3, 0.8], [0.1, 0.9]]
    assert (ax.get_xlabel(), ax.lines[1].get_linestyle()) == ("b (minimised)", "None")


def test_fronts_draws_a_few_generations_in_steps_from_axis_to_axis():
    ax, scale = plotting.fronts(history(21)).axes
    assert [label.get_text() for label in scale.get_yticklabels()] == ["0", "2", "5", "12", "20"]
    (left, _), (bottom, _) = ax.get_xlim(), ax.get_ylim()
    first = [[left, 0.5], [0.7, 0.5], [0.8, 0.3], [0.9, 0.1], [0.9, bottom]]
    assert (ax.lines[0].get_xydata().tolist(), ax.lines[0].get_drawstyle()) == (first, "steps-pre")


def test_the_grid_of_a_long_run_keeps_both_ends_on_shared_axes():
    panels = plotting.front_grid(history(501)).axes
    assert [ax.get_title() for ax in panels] == [f"Generation {n}" for n in range(0, 501, 25)]
    [(low, high)] = {ax.get_xlim() for ax in panels}
    assert low < 0.6 and high > 5.9


def test_objectives_shows_the_best_by_its_weight_and_the_mean():
    first, second = plotting.objectives(history(2, weights=(1, -1))).axes
    np.testing.assert_allclose([n.get_ydata() for n in first.lines], [[0.9, 0.91], [0.75, 0.76]])
    np.testing.assert_allclose(second.lines[0].get_ydata(), [0.1, 0.11])


def test_the_animation_moves_the_front_on_fixed_axes(tmp_path):
    plotting.animate(history(), tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 3
        first = np.array(gif.convert("RGB"))
        gif.seek(2)
        last = np.array(gif.convert("RGB"))
    np.testing.assert_array_equal(first[-45:], last[-45:])
    assert first[0, 0].tolist() == [255, 255, 255]
    red = [np.argwhere((frame == (213, 94, 0)).all(axis=2)) for frame in (first, last)]
    assert red[1][:, 1].mean() > red[0][:, 1].mean() + 5


def with_infinity():
    run = history()
    run[0].values[1] = -np.inf
    return run


@pytest.mark.parametrize(
    "run",
    [
        history(1, size=1),
        history(2, names=["cost in $^$"], weights=[-1]),
        history(2, names=["$a_$", "_b", "c"]),
        with_infinity(),
    ],
    ids=["one individual", "one objective", "three objectives", "infinity"],
)
def test_odd_runs_render(run, tmp_path):
    for draw in (
        plotting.front,
        plotting.fronts,
        plotting.front_grid,
        plotting.objectives,
        plotting.hypervolume,
        plotting.parallel_coordinates,
    ):
        figure = draw(run)
        figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert np.isfinite(figure.axes[0].dataLim.get_points()).all()
    plotting.animate(run, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == len(run)


def test_drawing_on_the_callers_axes():
    figure = Figure()
    axes = figure.subfigures(1, 2)[0].subplots(4)
    assert plotting.front(history(), ax=axes[0]) is figure
    assert plotting.fronts(history(), ax=axes[1]) is figure
    assert plotting.objectives(history(), ax=axes[2:]) is figure
    assert all(ax.has_data() for ax in axes)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plotting.fronts(history(0)), "no generation to draw"),
        (lambda: plotting.front(history(), 3), "no generation 3"),
        (lambda: plotting.front(history(), objectives=["pcf"]), "unknown objective 'pcf'"),
        (lambda: plotting.front_grid(history(), generations=[]), "at least one"),
        (lambda: plotting.objectives(history(), ax=Figure().subplots()), "as many axes"),
        (lambda: plotting.animate(history(), "unwritten.gif", fps=0), "fps"),
    ],
)
def test_bad_requests(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_pyplot_and_the_global_style_are_left_alone():
    script = """
import sys, matplotlib
style = lambda: {k: matplotlib.rcParams[k] for k in matplotlib.rcParams if k != "backend"}
before = style()
from deap_imbalance import data, evolve, plotting, toolboxes
from deap_imbalance.runs import Checkpoint, read_history
assert plotting.confusion_matrix([0, 1], [0, 1])._repr_png_().startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules and before == style()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(METRICS))
def test_every_built_in_objective_has_a_title(name):
    [ax] = plotting.front(history(names=(name, "pfc")), 0).axes
    assert ax.get_xlabel()[0].isupper() and "_" not in ax.get_xlabel()


@pytest.mark.slow
@pytest.mark.parametrize("generations", [1, 6])
@pytest.mark.parametrize("draw", ["front", "fronts", "front_grid", "objectives"])
def test_long_titles_stay_inside_the_figure(draw, generations):
    figure = getattr(plotting, draw)(
        history(generations, ("roc_pr_auc", "a name of one's own " * 3))
    )
    figure.draw_without_rendering()
    titles = [axis.label for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)] + figure.texts
    boxes = [title.get_window_extent() for title in titles if title.get_text()]
    assert len(boxes) >= 2
    for box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        assert box.count_overlaps(boxes) == 1


@pytest.mark.parametrize(
    ("make", "rows"), [("balanced_samples", "all training"), ("block_partitions", "validation")]
)
def test_the_axis_of_pfc_names_the_rows_that_it_was_measured_on(make, rows, tmp_path):
    toolbox = getattr(toolboxes, make)(*data.load("spect"))
    run = evolve(toolbox, mu=3, ngen=0, random_state=0, checkpoint=Checkpoint(tmp_path))
    for history in run.history, read_history(tmp_path):
        assert plotting.front(history).axes[0].get_ylabel() == f"Diversity (PFC), {rows} rows"


def test_an_older_folder_does_not_know_those_rows():
    history = read_history(Path(__file__).parents[1] / "runs/format-2/mogasamp")
    assert plotting.front(history).axes[0].get_ylabel() == "Diversity (PFC)"
