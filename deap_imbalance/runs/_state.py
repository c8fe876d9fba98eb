"""The checkpoint file: the loop's state as plain data."""

import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from deap.base import Toolbox

from .._replacing import replacing
from ..base import Evaluation
from ..tools import Evolution, Generation, History, RandomStates, States, assign
from ._disk import FORMAT_VERSION
from ._fingerprint import differences

FILE_NAME = "checkpoint.npz"


@dataclass(frozen=True)
class Snapshot:
    """A whole generation. Fitnesses are copied out, since the next one rescores them in place."""

    individuals: list[Any]  # The archive, then any survivors that are not in it.
    fitnesses: list[tuple[tuple[float, ...], Evaluation | None, float | None]]
    population: list[int]
    archived: int
    history: History
    states: States


def write_state(
    folder: Path, snapshot: Snapshot, toolbox: Toolbox, fingerprints: dict[str, str], version: int
) -> None:
    """Replace the folder's checkpoint in one step."""
    encode = getattr(toolbox, "encode", list)
    history, individuals, outputs = snapshot.history, [], []
    for individual, (wvalues, evaluation, crowding) in zip(
        snapshot.individuals, snapshot.fitnesses, strict=True
    ):
        entry = {"genome": encode(individual), "wvalues": wvalues, "crowding": crowding}
        if evaluation is not None:
            entry |= {"values": evaluation, "details": evaluation.details}
            if evaluation.outputs is not None:
                array = np.asarray(evaluation.outputs)
                entry["outputs"] = {"dtype": array.dtype.str, "shape": array.shape}
                outputs.append(_packed(array))
        individuals.append(entry)
    state = {
        "format": version,
        "fingerprints": fingerprints,
        "objectives": history.objectives,
        "weights": history.weights,
        "generations": [[len(each.ranks), each.evaluations] for each in history],
        "individuals": individuals,
        "population": snapshot.population,
        "archived": snapshot.archived,
        "random": snapshot.states,
    }
    with replacing(folder / FILE_NAME) as temporary:
        np.savez(
            temporary,
            state=np.frombuffer(json.dumps(state, default=_plain).encode(), np.uint8),
            values=np.concatenate([generation.values for generation in history]),
            ranks=np.concatenate([generation.ranks for generation in history]),
            outputs=np.concatenate([np.empty(0, np.uint8), *outputs]),
        )


def read_state(
    folder: Path, toolbox: Toolbox, fingerprints: dict[str, str], states: RandomStates
) -> Evolution:
    """Return the saved run and set `states` to its own, unless a fingerprint differs."""
    state, arrays = _read(folder, "values", "ranks", "outputs")
    changed = differences(state["fingerprints"], fingerprints, toolbox)
    if changed:
        raise ValueError(
            f"cannot continue the run in {folder}, which had different "
            f"{', '.join(changed)}; supply the same again, or use another folder"
        )
    decode = getattr(toolbox, "decode", None)
    if decode is None:
        with states:
            decode = type(toolbox.population(n=1)[0])
    individuals, packed = [], arrays["outputs"]
    for entry in state["individuals"]:
        individuals.append(individual := decode(entry["genome"]))
        if "values" in entry:
            outputs = None
            if "outputs" in entry:
                outputs, packed = _unpacked(packed, **entry["outputs"])
            assign(individual, Evaluation(entry["values"], outputs, entry["details"]))
        individual.fitness.wvalues = tuple(entry["wvalues"])
        if entry["crowding"] is not None:
            individual.fitness.crowding_dist = entry["crowding"]
    (version, words, spare), numpy_state = state["random"]
    states.states = (version, tuple(words), spare), numpy_state
    return Evolution(
        population=[individuals[number] for number in state["population"]],
        archive=individuals[: state["archived"]],
        history=_history(state, arrays),
    )


def read_format(folder: Path) -> int:
    """Return the format of the folder's checkpoint, or that which a new one will have."""
    return _read(folder)[0]["format"] if (folder / FILE_NAME).exists() else FORMAT_VERSION


def read_history(folder: str | os.PathLike[str]) -> History:
    """Return the history in a run folder's checkpoint, even while the run is going.

    Parameters
    ----------
    folder : path

    Returns
    -------
    deap_imbalance.tools.History

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from deap_imbalance import MOGASampClassifier, data
    >>> with TemporaryDirectory() as folder:
    ...     _ = MOGASampClassifier(random_state=0).fit(*data.load("spect"), checkpoint=folder)
    ...     read_history(folder)
    <History of 21 generations on balanced_accuracy, pfc>
    """
    return _history(*_read(Path(folder), "values", "ranks"))


def _read(folder: Path, *names: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    path = folder / FILE_NAME
    if not path.exists():
        raise FileNotFoundError(f"{folder} holds no checkpoint: no generation has been saved there")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            state = json.loads(stored["state"].tobytes())
            if state["format"] <= FORMAT_VERSION:
                return state, {name: stored[name] for name in names}
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or is not a checkpoint") from error
    raise ValueError(f"{path} has format {state['format']}; upgrade deap_imbalance to open it")


def _history(state: dict[str, Any], arrays: dict[str, np.ndarray]) -> History:
    history, start = History((), state["objectives"], state["weights"]), 0
    for number, (size, evaluations) in enumerate(state["generations"]):
        rows = slice(start, start := start + size)
        history.append(
            Generation(number, arrays["values"][rows], arrays["ranks"][rows], evaluations)
        )
    return history


def _packed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a checkpoint stores outputs that are numbers, not {array.dtype}")
    return np.packbits(array) if array.dtype == bool else array.ravel().view(np.uint8)


def _unpacked(packed: np.ndarray, dtype: str, shape: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the first array in `packed`, and the bytes after it."""
    count, kind = int(np.prod(shape)), np.dtype(dtype)
    if kind.kind == "b":
        size = -(-count // 8)
        return np.unpackbits(packed[:size], count=count).view(bool).reshape(shape), packed[size:]
    size = count * kind.itemsize
    return packed[:size].copy().view(kind).reshape(shape), packed[size:]


def _plain(thing: Any) -> Any:
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    raise TypeError(
        f"a checkpoint holds plain data, not {type(thing).__name__}; "
        "register 'encode' and 'decode' on the toolbox"
    )
