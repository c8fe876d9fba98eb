"""The model file: a fitted model as arrays and JSON, with no code in it."""

from ._checks import require, require_array, require_indices
from ._file import NewerFormatError, NotStorableError, read_json_model, read_model, write_model
from ._kinds import is_storable, storable

__all__ = ["NotStorableError", "require_array", "require_indices", "storable"]
