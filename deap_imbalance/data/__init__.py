"""Bundled problems, file readers, and turning a table into numbers."""

from ._bundled import NAMES, load
from ._copies import first_rows, originals, warn_of_split_copies, with_copies
from ._dates import seconds
from ._encoder import TableEncoder
from ._files import read, read_folds, read_keeping, read_rows
from ._folds import Split, fold_masks, group_folds, shuffled_folds, stratified_folds, turns
from ._labels import encode_groups, encode_labels
from ._naming import RULES, encoding_rules, numbers_subjects, value_counts, why_left_out
from ._new_rows import Reading
from ._opening import as_read, label_named, open_table
from ._source import listed
from ._split import split, split_by_time, take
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
