"""Figures of a run and of its test results.

Each function but `animate` returns a matplotlib figure. None needs a display, and none touches
pyplot or the global style.
"""

from ._comparison import critical_difference, heat_map, quality_against_time
from ._fronts import animate, front, front_grid, fronts
from ._progress import objectives
from ._scores import confusion_matrix, precision_recall_curve, roc_curve

__all__ = [
    "animate",
    "confusion_matrix",
    "front",
    "front_grid",
    "fronts",
    "objectives",
    "precision_recall_curve",
    "roc_curve",
]
