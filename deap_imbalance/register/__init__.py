"""Names for methods, variants, objectives and learners: ours, and those of a plug-in.

It imports no scientific library, so that the command's help need not wait for one.
"""

from ._decorators import learner, method, objective, variant
from ._method import Method
from ._plugins import load, load_installed
from ._tables import LEARNERS, METHODS, OBJECTIVES, TABLES, VARIANTS, method_named, plugins_for

__all__ = ["learner", "load", "method", "objective", "variant"]
