"""The toolbox that evolves scorecards."""

from functools import partial
from typing import Any

from deap.base import Toolbox

from ..._checks import check_count
from ...data import prepare
from ...models import (
    WEIGHTS,
    Container,
    Threshold,
    add_models,
    check_threshold,
    data_inputs,
    individual_maker,
    sized_toolbox,
)
from ...tools import as_seed
from ._cards import Cards
from ._evaluation import BinnedRows, Evaluator
from ._operators import Operators
from ._points import MOST_RULES


def scorecards(
    X: Any,
    y: Any,
    *,
    max_size: int = 20,
    threshold: Threshold = "balanced_accuracy",
    cost_ratio: float | None = None,
    keep_copies: bool = False,
    groups: Any = None,
    positive: Any = None,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves scorecards, for a high merit at a small size.

    A genome is a list of rules, and a rule a tuple of one to three conditions' numbers. Points
    are fitted, not evolved. The merit is half McFadden's R² and a quarter each ROC AUC and
    average precision, on the training rows, less penalties for large points and joined conditions.

    Parameters
    ----------
    X, y, keep_copies, groups, positive, container
        As for `deap_imbalance.toolboxes.balanced_samples`. A group stays within one fold.
    max_size : int, default=20
        The most conditions in a card, up to 62.
    threshold, cost_ratio
        As for `deap_imbalance.EvolvedEnsembleClassifier`.
    random_state : int, default=0
        Deals the folds, and draws 10,000 rows of a class that has more.

    Returns
    -------
    deap.base.Toolbox
        ``combine(individuals)`` gives the best card among them, and ``describe(individuals)``
        their rules in words. ``folds(k)`` gives a toolbox for the rows outside each of `k` folds.
        From what is evolved with these, ``validate(front, found)`` returns the front's cards
        with calibrated risks, and their cross-validated scores.

    Examples
    --------
    >>> from deap_imbalance import data, evolve
    >>> toolbox = scorecards(*data.load("german"), max_size=1)
    >>> evolution = evolve(toolbox, mu=20, ngen=10, mutpb=1.0, random_state=0)
    >>> toolbox.describe(evolution.population[:1])
       size                             rules
    0     1  +3 checking_account is not "A14"
    """
    check_count("max_size", max_size, 1)
    if max_size > MOST_RULES:
        raise ValueError(f"`max_size=` can be at most {MOST_RULES}, not {max_size}")
    training = prepare(X, y, positive=positive, groups=groups, keep_copies=keep_copies)
    check_threshold(threshold, cost_ratio, len(training.schema.classes))
    cards = Cards(X, training, threshold, cost_ratio, as_seed(random_state))
    # The bins, since the data's digest does not tell a missing value from the median.
    inputs = data_inputs(training) | {"max_size": max_size, "rows": cards.rows.bins}
    container = partial(_individual, container=individual_maker(container, WEIGHTS))
    toolbox = _searching(cards.rows, max_size, container)
    add_models(toolbox, cards, inputs, "conditions")
    toolbox.register("folds", _folds, cards, max_size, container)
    return toolbox


def _searching(rows: BinnedRows, max_size: int, container: Container) -> Toolbox:
    operators = Operators(rows.conditions.families, rows.relevance(), max_size)
    loop_defaults = {"max_evaluations": 12_000, "archive": True, "lambda_": _children}
    toolbox = sized_toolbox(
        operators, container, evaluate=Evaluator(rows), loop_defaults=loop_defaults
    )
    toolbox.register("select_parents", operators.select_parents)
    return toolbox


def _folds(cards: Cards, max_size: int, container: Container, folds: int) -> list[Toolbox]:
    return [_searching(rows, max_size, container) for rows in cards.training_folds(folds)]


def _children(mu: int) -> int:
    return int(1.5 * mu)


def _individual(rules: Any = (), *, container: Container) -> Any:
    return container(map(tuple, rules))
