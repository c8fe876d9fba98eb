import os

import numpy as np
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


@pytest.fixture(scope="session")
def naive_pfc():
    """PFC by the paper's definition, a pair at a time."""

    def credit(one, other):
        return np.sum(one != other) / max(one.sum() + other.sum(), 1)

    def of(failures, y):
        failures, classes = np.asarray(failures), [np.asarray(y) == label for label in set(y)]
        return [
            np.mean(
                [
                    credit(own[rows], other[rows])
                    for other in np.delete(failures, member, axis=0)
                    for rows in classes
                ]
            )
            for member, own in enumerate(failures)
        ]

    return of
