"""Variants of the algorithm. Each leaves a toolbox as it is, and returns a new one."""

from ..register import VARIANTS
from ._variants import (
    Variant,
    as_variant,
    islands,
    moead,
    nsga2,
    nsga3,
    random_search,
    sms_emoa,
    spea2,
)

__all__ = ["VARIANTS", "islands", "moead", "nsga2", "nsga3", "random_search", "sms_emoa", "spea2"]
