"""Many methods on many data sets: running, statistics and reports."""

from ._baselines import ENSEMBLES, LEARNERS, SAMPLERS, baseline
from ._cell import METRICS
from ._datasets import Dataset
from ._file import read_file, run_file
from ._results import Results, load
from ._runner import run
from ._statistics import Comparison, compare

__all__ = [
    "ENSEMBLES",
    "LEARNERS",
    "METRICS",
    "SAMPLERS",
    "Comparison",
    "Dataset",
    "Results",
    "baseline",
    "compare",
    "load",
    "run",
    "run_file",
]
