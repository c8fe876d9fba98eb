"""Kernel SVMs in compiled code, fitted and applied a committee at a time."""

from ._committee import SVMCommittee
from ._kernel import add_decisions
from ._machines import NO_KERNEL, Machines, single
from ._rough import rough_sums
from ._smo import solve, solver_cache
from ._trainer import SVMTrainer

__all__: list[str] = []
