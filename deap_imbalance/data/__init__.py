"""Bundled problems, file readers, and turning a table into numbers."""

from ._bundled import NAMES, load
from ._copies import first_rows as first_rows
from ._copies import originals
from ._copies import warn_of_split_copies as warn_of_split_copies
from ._copies import with_copies as with_copies
from ._encoder import TableEncoder
from ._files import read, read_folds, read_rows
from ._split import split
from ._training import Schema, TrainingSet, prepare
from ._writing import write_csv

__all__ = [
    "NAMES",
    "Schema",
    "TableEncoder",
    "TrainingSet",
    "load",
    "originals",
    "prepare",
    "read",
    "read_folds",
    "read_rows",
    "split",
    "write_csv",
]
