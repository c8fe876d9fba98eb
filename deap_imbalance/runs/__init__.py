"""The run folder and checkpoints."""

from ._checkpoint import Checkpoint
from ._disk import locked
from ._files import CHECKPOINT, MODEL, PAGE
from ._folder import RunFolder
from ._rows import Rows
from ._scores import Scores
from ._settings import Settings
from ._state import read_evolution, read_history

__all__ = ["Checkpoint", "locked", "read_history"]
