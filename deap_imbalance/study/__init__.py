"""Many methods or GA variants on many data sets: running, statistics and reports."""

from ..baselines import ENSEMBLES, LEARNERS, SAMPLERS, baseline
from ._datasets import Dataset
from ._estimators import run
from ._file import read_file, run_file
from ._fitting import METRICS
from ._results import Results
from ._runner import load
from ._statistics import Comparison, compare
from ._variant_results import VariantResults
from ._variants import run_variants

__all__ = [
    "ENSEMBLES",
    "LEARNERS",
    "METRICS",
    "SAMPLERS",
    "Comparison",
    "Dataset",
    "Results",
    "VariantResults",
    "baseline",
    "compare",
    "load",
    "run",
    "run_file",
    "run_variants",
]
