"""The run folder and checkpoints."""

from ._checkpoint import Checkpoint
from ._disk import locked
from ._folder import CHECKPOINT, PAGE, RunFolder, Settings
from ._rows import Rows
from ._scores import Scores
from ._state import read_evolution, read_history

__all__ = ["Checkpoint", "locked", "read_history"]
