"""Figures of runs and of their test results.

Each function but `animate` returns a matplotlib figure. None needs a display, and none touches
pyplot or the global style.
"""

from ._comparison import critical_difference, heat_map, quality_against_time
from ._fronts import animate, front, front_grid, fronts, held_out_front
from ._parallel import parallel_coordinates
from ._progress import objectives
from ._runs import attainment, attainment_difference, hypervolume
from ._scores import confusion_matrix, precision_recall_curve, roc_curve
from ._sizes import sizes

__all__ = [
    "animate",
    "attainment",
    "attainment_difference",
    "confusion_matrix",
    "front",
    "front_grid",
    "fronts",
    "held_out_front",
    "hypervolume",
    "objectives",
    "parallel_coordinates",
    "precision_recall_curve",
    "roc_curve",
    "sizes",
]
