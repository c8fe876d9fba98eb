"""The one table of metrics, each an objective, a line of a report and a column of a study."""

from ._diversity import class_masks, pair_credits, pfc, pfc_within
from ._intervals import intervals
from ._measures import count_confusions
from ._report import by_rarity, report
from ._table import METRICS, Objective, as_objective

__all__ = ["METRICS", "Objective", "intervals", "pfc", "report"]
