"""What earlier releases stored, turned into what today's code expects."""

from ._fingerprints import matches_release
from ._settings import follow_format, objective_rows, split_options
