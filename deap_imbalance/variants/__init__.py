"""Variants of the algorithm. Each takes any toolbox, and returns a new one for ``evolve``."""

from ._variants import VARIANTS, Variant, as_variant, nsga2, random_search

__all__ = ["VARIANTS", "nsga2", "random_search"]
