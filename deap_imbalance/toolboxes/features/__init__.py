"""Subsets of a table's columns."""

from ._toolbox import feature_subsets

__all__ = ["feature_subsets"]
