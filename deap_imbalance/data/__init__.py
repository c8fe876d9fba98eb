"""Bundled problems, file readers, and turning a table into numbers."""

from ._bundled import NAMES, load
from ._copies import first_rows, originals, warn_of_split_copies, with_copies
from ._dates import seconds
from ._encoder import TableEncoder
from ._files import read, read_folds, read_keeping, read_rows
from ._folds import Split
from ._source import listed
from ._split import split, take
from ._training import Schema, TrainingSet, encode_groups, encode_labels, prepare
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
