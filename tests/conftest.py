import os

import pytest

# The suite runs one process a core; BLAS threads on top of that only slow it.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def outside_any_allocation():
    """Run on a cluster, these tests must not spread over its nodes."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("SLURM", "PBS_", "PE_", "NSLOTS"))
        ]:
            patch.delenv(name)
        yield
