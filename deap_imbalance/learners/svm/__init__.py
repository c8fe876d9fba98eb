"""Kernel SVMs in compiled code, fitted and applied a committee at a time."""

from ._committee import NO_KERNEL, Machines, SVMCommittee, SVMTrainer, single
from ._kernel import add_decisions
from ._rough import rough_sums
from ._smo import solve, solver_cache

__all__: list[str] = []
