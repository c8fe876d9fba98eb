"""What a metric is, and the built-in ones."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from .. import register
from .._checks import check_choice
from . import _measures
from ._diversity import pfc


@dataclass(frozen=True)
class Objective:
    """A metric. It serves as an objective, in `report` and in a study.

    A bare function serves too, under its own name. It is given scores if its second argument's
    name holds ``score`` or ``prob``, as in scikit-learn, and otherwise labels. It is minimised if
    its name ends in ``_loss`` or ``_error``.

    Parameters
    ----------
    name : str
    function : callable
        Its arguments depend on `uses`. With two classes, the positive one is coded 1.
    uses : {"labels", "scores", "confusions", "failures", "genome"}, default="labels"
        ``"labels"``: ``function(y_true, y_pred)``.
        ``"scores"``: ``function(y_true, score)``; with more than two classes it is averaged over
        each against the rest.
        ``"confusions"``: ``function(counts, positive)`` gives a value for each member at once,
        from members x true x predicted counts and the positive class's code.
        ``"failures"``: ``function(failures, y)`` gives a value for each member of a pool, as
        `pfc` does, and is refreshed whenever the pool changes.
        ``"genome"``: ``function(individual)``. These last two are for objectives only.
    maximize : bool, default=True
        False if less is better. Values keep their own sign and units either way.
    title : str, optional
        For figures and reports; by default the name.
    needs : tuple of {"positive", "negative"}, default=("positive", "negative")
        The kinds of row without which a report leaves it undefined.

    Examples
    --------
    >>> from sklearn.metrics import matthews_corrcoef
    >>> from deap_imbalance.metrics import report
    >>> report([0, 0, 1], [0, 1, 1], metrics=[Objective("mcc", matthews_corrcoef)])["mcc"]
    0.5
    >>> Objective("rows", len, uses="genome", maximize=False).function([3, 7, 12])
    3
    """

    name: str
    function: Callable[..., Any]
    uses: Literal["labels", "scores", "confusions", "failures", "genome"] = "labels"
    _: KW_ONLY
    maximize: bool = True
    title: str | None = None
    needs: tuple[str, ...] = ("positive", "negative")

    def __post_init__(self) -> None:
        check_choice(
            "value of uses", self.uses, ["labels", "scores", "confusions", "failures", "genome"]
        )

    @property
    def usual_rows(self) -> str | None:
        """What a plot calls the rows that it is measured on, unless the toolbox says otherwise."""
        return None if self.uses == "genome" else "validation rows"

    def __getstate__(self) -> dict[str, Any]:
        # Without the options left at their defaults, so that a new one changes no fingerprint.
        defaults = vars(Objective) | {"uses": None}
        return {name: value for name, value in vars(self).items() if value != defaults.get(name)}


METRICS: dict[str, Objective] = {
    metric.name: metric
    for metric in [
        Objective(
            "balanced_accuracy",
            _measures.balanced_accuracy,
            "confusions",
            title="balanced accuracy",
        ),
        Objective("roc_auc", _measures.roc_auc, "scores", title="ROC AUC"),
        Objective(
            "average_precision", _measures.average_precision, "scores", title="average precision"
        ),
        Objective("g_mean", _measures.g_mean, "confusions", title="G-mean"),
        Objective("f_beta", _measures.f_beta, "confusions", title="F-beta", needs=("positive",)),
        Objective("recall", _measures.recall, "confusions", needs=("positive",)),
        Objective("specificity", _measures.specificity, "confusions", needs=("negative",)),
        Objective("precision", _measures.precision, "confusions", needs=()),
        Objective("accuracy", _measures.accuracy, "confusions", needs=()),
        Objective("f1", _measures.f_beta, "confusions", title="F1", needs=("positive",)),
        Objective(
            "roc_pr_auc",
            _measures.roc_pr_auc,
            "scores",
            title="mean of ROC AUC and average precision",
        ),
        Objective("pfc", pfc, "failures", title="diversity (PFC)"),
    ]
}
"""The built-in metrics by name. ``balanced_accuracy`` is the papers' "AUC"."""


def as_objective(metric: Any, kind: str = "objective") -> Objective:
    """Return what a name, an `Objective` or a bare function stands for."""
    if isinstance(metric, Objective):
        return metric
    if isinstance(metric, str):
        return register.OBJECTIVES.find(metric, kind)
    if not (inspect.isfunction(metric) and metric.__name__.isidentifier()):
        raise TypeError(
            f"each {kind} is a name, a function or Objective(name, function), not {metric!r}"
        )
    return named_objective(metric.__name__, metric)


def named_objective(name: str, metric: Any, **about: Any) -> Objective:
    """Return an objective of this name, and tell from a bare function what is not in `about`."""
    if isinstance(metric, Objective):
        return replace(metric, name=name, **about) if about or name != metric.name else metric
    answers = "".join(list(inspect.signature(metric).parameters)[1:2])
    own_name = getattr(metric, "__name__", "")
    # Some versions of scikit-learn's log_loss call its probabilities y_pred.
    takes_scores = "score" in answers or "prob" in answers or own_name == "log_loss"
    is_loss = any(each.endswith(("_loss", "_error")) for each in (name, own_name))
    told: Any = {"uses": "scores" if takes_scores else "labels", "maximize": not is_loss}
    return Objective(name, metric, **told | about)


for _metric in METRICS.values():
    register.objective(_metric.name)(_metric)
