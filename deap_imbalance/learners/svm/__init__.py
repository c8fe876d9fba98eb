"""Kernel SVMs in compiled code, fitted and applied a committee at a time."""

from ._committee import NO_KERNEL, SVMCommittee, SVMTrainer, single, solver_cache
from ._kernel import add_decisions
from ._smo import solve

__all__: list[str] = []
