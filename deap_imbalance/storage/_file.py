"""Writing and reading a model file. docs/model-file.md describes it."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from .._provenance import versions
from .._replacing import replacing
from ._checks import require
from ._kinds import KINDS, built, class_of, content_of, is_storable

FORMAT_VERSION = 1
_FORMAT = "deap-imbalance model"


class NotStorableError(ValueError):
    """Raised by ``save`` for a model that cannot be held as plain data.

    Examples
    --------
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> model = MOGASampClassifier("knn", generations=0).fit(*data.load("spect"))
    >>> model.save("model.npz")
    Traceback (most recent call last):
    deap_imbalance.storage._file.NotStorableError: the model cannot be saved as plain data...
    """

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the model cannot be saved as plain data, because {self.reason}"


class NewerFormatError(ValueError):
    """A whole file that needs a later release, or a plug-in."""


class _Packer:
    """Takes a model apart. What several parts share is stored once, and stays shared."""

    def __init__(self) -> None:
        self.parts: list[dict[str, Any]] = []  # Each after those that it refers to.
        self.arrays: dict[str, np.ndarray] = {}
        self.held_rows: set[Any] = set()
        self.n_rows = sys.maxsize  # Of the training table, as its encoder saw it.
        self._packed: dict[int, tuple[Any, dict[str, Any]]] = {}  # Kept alive, so ids stay theirs.

    def pack(self, value: Any) -> Any:
        match value:
            case np.generic():
                return self.pack(value.item())
            case None | bool() | int() | float() | str():
                return value
            case list() | tuple():
                return list(map(self.pack, value))
            case Mapping() if all(isinstance(name, str) for name in value):
                return {"dict": {name: self.pack(each) for name, each in value.items()}}
        if id(value) not in self._packed:
            self._packed[id(value)] = value, self._reference(value)
        return self._packed[id(value)][1]

    def _reference(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            name = str(len(self.arrays))
            self.arrays[name] = value
            return {"array": name}
        if not is_storable(value):
            reason = f"it holds a {type(value).__name__}, which has no stored form"
            raise getattr(value, "refusal", None) or NotStorableError(reason)
        content = {name: self.pack(each) for name, each in content_of(value).items()}
        self.parts.append({"kind": KINDS[type(value)], "content": content})
        self.held_rows.update(getattr(value, "held_rows", ()))
        self.n_rows = min(self.n_rows, getattr(value, "n_rows_seen_", None) or sys.maxsize)
        return {"part": len(self.parts) - 1}


def write_model(model: Any, path: str | os.PathLike[str]) -> int:
    """Write a model, and return how many training rows it holds."""
    packer = _Packer()
    packer.pack(model)
    held = min(len(packer.held_rows), packer.n_rows)  # A sampler may have made more.
    header = {"format": _FORMAT, "version": FORMAT_VERSION, "versions": versions()}
    header |= {"training_rows": held, "parts": packer.parts}
    arrays: Any = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **packer.arrays}
    # Through an open file, or NumPy would add .npz to the name.
    with replacing(path, private=held > 0) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)
    return held


def read_model(path: Path) -> Any:
    """Return the model in a file that `write_model` wrote."""
    with path.open("rb") as file, _reading(path), NpzFile(file, allow_pickle=False) as arrays:
        header = json.loads(arrays["header"].tobytes())
        require(header["format"] == _FORMAT, "it has another format")
        if header["version"] > FORMAT_VERSION:
            raise NewerFormatError(f"{path} has format {header['version']}; upgrade deap_imbalance")
        parts: list[Any] = []
        for part in header["parts"]:
            content = _unpacked({"dict": part["content"]}, arrays, parts)
            parts.append(built(_class(part["kind"], path), content))
        require(hasattr(parts[-1], "classes_"), "its last part is no classifier")
        return parts[-1]


def read_json_model(path: Path, kind: str) -> Any:
    """Return a model of a kind whose content is a JSON file of its own."""
    text = path.read_bytes()
    with _reading(path):
        return built(_class(kind, path), json.loads(text))


def _unpacked(value: Any, arrays: Any, parts: list[Any]) -> Any:
    match value:
        case list():
            return [_unpacked(each, arrays, parts) for each in value]
        case {"dict": entries}:
            return {name: _unpacked(each, arrays, parts) for name, each in entries.items()}
        case {"array": name}:
            return arrays[name]
        case {"part": number}:
            return parts[number]
    return value


def _class(kind: str, path: Path) -> Any:
    if (found := class_of(kind)) is None:
        raise NewerFormatError(
            f"{path} holds a part of the unknown kind {kind!r}; if it is a plug-in's, give "
            "--plugin FILE_OR_MODULE or import it, and otherwise upgrade deap_imbalance"
        )
    return found


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Name the file. Damage can surface as any error, from zlib's to a missing attribute."""
    try:
        yield
    except (NewerFormatError, ImportError):
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged or is not a model file ({cause})") from error
