"""Scoring a few of a table's columns, and classifying with them."""

from ._ridge import Labels, ranks
from ._rows import Rows, SubsetModel

__all__: list[str] = []
