"""What fits any genome: selection, duplicates, objectives and history."""

from ..metrics import Objective
from ._history import Evolution, Generation, History
from ._objectives import Objectives, assign, evaluation_of
from ._random import RandomStates, States, as_seed
from ._selection import (
    pareto_ranks,
    rescored,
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
    "rescored",
    "selNSGA2",
    "selRankTournament",
    "unique",
]
