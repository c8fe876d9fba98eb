"""The short report that ends a run."""

from typing import Any

from ..data import listed
from ..metrics import METRICS
from ..models import holding

_SHOWN = (
    *("balanced_accuracy", "g_mean", "roc_auc", "average_precision"),
    *("recall", "specificity", "precision", "f_beta"),
)
_REASONS: dict[str | None, str] = {
    "target": "the method's target was reached",
    "evaluations": "the evaluations were spent",
    "exhausted": "no new individual was left",
    "time": "the time budget was spent",
    "callback": "the time budget was spent",
}
_WIDTH = 100


def report(
    summary: dict[str, Any],
    parameters: dict[str, Any],
    stopped: str | None,
    model: Any,
) -> str:
    """Lay out the content of metrics.json, and then the model's own sections."""
    classes, counts, test = summary["classes"], summary["training_rows"], summary["test"]
    positive = summary["positive"]
    limit = "" if parameters["generations"] is None else f" of {parameters['generations']}"
    variant = f" with {summary['variant']}" if summary["variant"] else ""
    reason = ""
    if is_early(summary, parameters):
        reason = f" ({_REASONS.get(stopped, 'the method stopped early')})"
    lines = [
        f"{summary['method']}{variant} on {summary['data']} "
        f"({summary['split']}, seed {summary['seed']})",
        *_data_lines(summary),
        f"Trained on {sum(counts):,} rows of {len(classes)} classes, "
        f"{counts[classes.index(positive)]:,} of them labelled {positive!r}",
        f"Generation {summary['generation']}{limit}{reason}: "
        f"{summary['evaluations']:,} evaluations, {summary['front_size']} on the Pareto front",
    ]
    if (volumes := summary["hypervolume"])["test"] is not None:
        lines.append(
            f"The front's hypervolume: {volumes['validation']:.3f} on "
            f"{model.history_.selecting_rows}, {volumes['test']:.3f} on test rows"
        )
    if summary["threshold"] is not None:
        lines.append(f"Predicts {positive!r} above a probability of {summary['threshold']:.3g}")
    if test is not None:
        tested = sum(map(sum, test["confusion_matrix"]))
        scope = f"positive class: {positive!r}" if len(classes) == 2 else "means over the classes"
        kind = "rows, each tested in its fold" if summary["folds"] else "test rows"
        lines += ["", f"Scores on {tested:,} {kind} ({scope}), with 95% intervals"]
        for key in _SHOWN:
            name = METRICS[key.replace("_beta", "1")].title or key
            figures = "undefined"
            if interval := summary["intervals"][key]:
                figures = "{:.3f}  ({:.3f} to {:.3f})".format(test[key], *interval)
            lines.append(f"  {name:<19}{figures}")
        if summary["better_than_chance"] is False:
            lines.append("On these rows the model is no better than chance, a ROC AUC of 0.5.")
        lines += ["", *_confusion(test["confusion_matrix"], classes)]
    for title, text in model.sections().items():
        lines += ["", title, text]
    lines += ["", _model_line(summary["model"])]
    return "\n".join(lines)


def is_early(summary: dict[str, Any], parameters: dict[str, Any]) -> bool:
    """Say whether a run ended before its limit."""
    if parameters["generations"] is None:
        return summary["evaluations"] < parameters["max_evaluations"]
    return summary["generation"] < parameters["generations"]


def _model_line(model: dict[str, Any]) -> str:
    if model["file"] is None:
        return f"There is no model file, because {model['reason']}. The folder still predicts."
    return f"{model['file']} {holding(model['training_rows'])}."


def _data_lines(summary: dict[str, Any]) -> list[str]:
    used, left_out, copies = summary["columns"], summary["left_out"], summary["copies"]
    lines = [
        f"Labels: column {summary['label']!r}",
        f"Columns used ({len(used):,}): {listed(used)}",
    ]
    if left_out:
        lines.append(f"Columns left out ({len(left_out):,}): {listed(left_out)}")
    if copies:
        lines.append(f"Repeated rows: {copies:,} are copies of an earlier row")
    return lines


def _confusion(matrix: list[list[int]], classes: list[Any]) -> list[str]:
    """Return the matrix's lines, with its columns numbered if their names are too wide."""
    names = [" ".join(str(label).split()) for label in classes]
    lines = _aligned(names, names, matrix)
    if len(lines[0]) > _WIDTH:
        numbers = [str(number + 1) for number in range(len(names))]
        numbered = [f"{number:>2} {name}" for number, name in zip(numbers, names, strict=True)]
        lines = _aligned(numbered, numbers, matrix)
    return lines


def _aligned(rows: list[str], columns: list[str], matrix: list[list[int]]) -> list[str]:
    table = [["true \\ predicted", *columns]]
    table += [[name, *map(str, counts)] for name, counts in zip(rows, matrix, strict=True)]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in table
    ]
