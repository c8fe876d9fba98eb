"""Selection, duplicates, objectives and history for any genome; operators for balanced samples."""

from ..metrics import Objective
from ._guarding import Guard, guard_selection, may_draw, rescored, unguarded
from ._held_out import WITHOUT_HELD_OUT, HeldOutScorer
from ._history import Evolution, Generation, History
from ._indicators import check_history, reference_point
from ._objectives import Objectives, PoolMeasure, assign, evaluation_of, rescore_of
from ._random import RandomStates, States, as_seed
from ._recording import Recorder, new_history, record
from ._samples import cxClassSegments, initBalancedSample, mutBalancedSegment
from ._selection import (
    crowding_distances,
    pareto_ranks,
    selNSGA2,
    selRankTournament,
    unique,
    unseen,
    weighted_values,
)

__all__ = [
    "Evolution",
    "Generation",
    "History",
    "Objective",
    "Objectives",
    "Recorder",
    "cxClassSegments",
    "guard_selection",
    "initBalancedSample",
    "mutBalancedSegment",
    "reference_point",
    "rescored",
    "selNSGA2",
    "selRankTournament",
    "unique",
]
