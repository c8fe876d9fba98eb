"""The one loop."""

from ._loop import evolve
from ._settings import Limits, Settings, loop_settings

__all__ = ["evolve", "loop_settings"]
