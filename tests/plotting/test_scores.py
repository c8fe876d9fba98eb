import io

import matplotlib
import numpy as np
import pytest

from deap_imbalance import plotting

pytestmark = pytest.mark.filterwarnings("error")

TRUTH = ["ill", "well", "ill", "well", "well"]
ILL = np.array([0.9, 0.8, 0.7, 0.2, 0.1])
SCORES = np.column_stack([ILL, 1 - ILL])


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize("scores", [SCORES, -ILL], ids=["columns", "decision function"])
def test_roc_is_that_of_the_rare_class_though_it_sorts_first(scores):
    figure = plotting.roc_curve(TRUTH, scores)
    curve = [[0, 0], [0, 1 / 2], [1 / 3, 1 / 2], [1 / 3, 1], [1, 1]]
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xydata(), curve)
    assert legend(figure) == ["ill (AUC 0.833)", "Chance"]


def test_classes_and_positive_choose_the_column():
    figure = plotting.roc_curve(TRUTH, SCORES, classes=["well", "ill"], positive="well")
    assert legend(figure)[0] == "well (AUC 0.167)"


def test_the_area_under_the_drawn_steps_is_the_average_precision():
    figure = plotting.precision_recall_curve(TRUTH, SCORES)
    x, y = figure.axes[0].lines[0].get_path().vertices.T
    assert -np.trapezoid(y, x) == pytest.approx((1 + 2 / 3) / 2)
    assert legend(figure) == ["ill (AP 0.833)", "Chance (0.400)"]


def test_each_class_with_test_rows_gets_a_curve():
    figure = plotting.roc_curve([0, 0, 1, 3], np.eye(4)[[0, 0, 1, 3]], classes=range(4))
    assert legend(figure) == ["3 (AUC 1.000)", "1 (AUC 1.000)", "0 (AUC 1.000)", "Chance"]


def test_the_confusion_matrix_has_true_rows_shaded_by_share():
    guess = ["ill", "ill", "ill", "well", "well"]
    [ax] = plotting.confusion_matrix(TRUTH, guess, classes=["well", "ill", "unseen"]).axes
    cells = {text.get_position()[::-1]: text.get_text().split()[0] for text in ax.texts}
    assert [cells[0, 0], cells[0, 1], cells[1, 0], cells[1, 1]] == ["2", "1", "0", "2"]
    np.testing.assert_allclose(ax.images[0].get_array(), [[2 / 3, 1 / 3, 0], [0, 1, 0], [0, 0, 0]])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["well", "ill", "unseen"]


def all_three(labels):
    truth, scores = labels * 2, np.tile(np.eye(len(labels)), (2, 1))
    yield plotting.roc_curve(truth, scores, classes=labels)
    yield plotting.precision_recall_curve(truth, scores, classes=labels)
    yield plotting.confusion_matrix(truth, truth, classes=labels)


def test_labels_stay_text():
    labels = ["$5-$10", r"$\nothing^$", "_other"]
    for figure in all_three(labels):
        svg = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg, format="svg")
        assert all(f">{label}" in svg.getvalue() for label in labels)


def test_many_long_labels_leave_room_for_the_plot():
    for figure in all_three([f"a very long name for the class numbered {n}" for n in range(60)]):
        figure.draw_without_rendering()
        assert min(figure.axes[0].get_position().size) > 0.4


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plotting.roc_curve(["a", "a"], [0.1, 0.2]), "at least two classes"),
        (lambda: plotting.roc_curve(TRUTH, SCORES[:3]), "scores of shape"),
        (lambda: plotting.roc_curve(TRUTH, SCORES, positive="sick"), "'sick' is not among"),
        (lambda: plotting.confusion_matrix(TRUTH, TRUTH, classes=["ill"]), "'well' is not among"),
        (lambda: plotting.confusion_matrix(TRUTH, TRUTH[:2]), "one label for each row"),
    ],
)
def test_bad_requests(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


@pytest.mark.filterwarnings("error:Glyph")
def test_a_letter_that_the_usual_font_lacks_comes_from_another(tmp_path):
    # Of the fonts that come with matplotlib, only STIX has this one.
    figure = plotting.confusion_matrix(["a", "の"], ["a", "の"])
    figure.savefig(tmp_path / "matrix.png")
    assert [len(label.get_fontfamily()) for label in figure.axes[0].get_xticklabels()] == [1, 2]
