"""The checkpoint file: the loop's state as plain data."""

import json
import os
import zipfile
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from deap.base import Toolbox

from .._replacing import replacing
from ..base import Evaluation
from ..tools import Evolution, Generation, History, RandomStates, States, assign, evaluation_of
from ._disk import FORMAT_VERSION
from ._fingerprint import differences

FILE_NAME = "checkpoint.npz"
HELD_OUT = "held-out rows"
# Starts the names of the state from before a generation that was cut short.
_PREVIOUS = "previous_"


@dataclass(frozen=True)
class Snapshot:
    """A whole generation. Fitnesses are copied out, since the next one rescores them in place."""

    individuals: list[Any]  # The archive, then any survivors that are not in it, then the hall.
    fitnesses: list[tuple[tuple[float, ...], Evaluation | None, float | None]]
    population: list[int]
    archived: int
    hall: list[int]
    history: History
    states: States
    cut_short: bool = False
    previous: "Snapshot | None" = None

    @classmethod
    def of(cls, run: Evolution, hall: Any, states: RandomStates) -> Self:
        """Take note of where a run stands."""
        entries = list(hall or ())
        distinct = {id(each): each for each in run.archive + run.population + entries}
        position = {identity: number for number, identity in enumerate(distinct)}
        return cls(
            individuals=list(distinct.values()),
            fitnesses=[
                (i.fitness.wvalues, evaluation_of(i), getattr(i.fitness, "crowding_dist", None))
                for i in distinct.values()
            ],
            population=[position[id(survivor)] for survivor in run.population],
            archived=len(run.archive),
            hall=[position[id(entry)] for entry in entries],
            history=copy(run.history),
            states=states.states,
        )


def write_state(
    folder: Path, toolbox: Toolbox, fingerprints: dict[str, str], version: int, snapshot: Snapshot
) -> None:
    """Replace the folder's checkpoint in one step."""
    header = {"format": version, "fingerprints": fingerprints}
    arrays = _arrays(snapshot, toolbox, header)
    if snapshot.previous:
        earlier = _arrays(snapshot.previous, toolbox, header)
        arrays |= {_PREVIOUS + name: array for name, array in earlier.items()}
    with replacing(folder / FILE_NAME) as temporary:
        np.savez(temporary, **arrays)


def _arrays(snapshot: Snapshot, toolbox: Toolbox, header: dict[str, Any]) -> dict[str, Any]:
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
    state = header | {
        "objectives": history.objectives,
        "weights": history.weights,
        "rows": history.rows,
        "generations": [[len(each.ranks), each.evaluations] for each in history],
        "held_out": [each.held_out for each in history],
        "stats": json.dumps([each.stats for each in history], default=_marked),
        "individuals": individuals,
        "population": snapshot.population,
        "archived": snapshot.archived,
        "hall": snapshot.hall,
        "cut_short": snapshot.cut_short,
        "random": snapshot.states,
    }
    return {
        "state": np.frombuffer(json.dumps(state, default=_plain).encode(), np.uint8),
        "values": np.concatenate([generation.values for generation in history]),
        "ranks": np.concatenate([generation.ranks for generation in history]),
        "outputs": np.concatenate([np.empty(0, np.uint8), *outputs]),
    }


def read_state(
    folder: Path,
    toolbox: Toolbox,
    fingerprints: dict[str, str],
    states: RandomStates,
    hall: Any,
    budget: float = 0,
) -> Evolution:
    """Return the saved run and set `states` and `hall` to its own, unless a fingerprint differs."""
    state, arrays = _read(folder, "values", "ranks", "outputs")
    if HELD_OUT in state["fingerprints"]:  # A run may go on without them, but not with others.
        fingerprints.setdefault(HELD_OUT, state["fingerprints"][HELD_OUT])
    changed = differences(state["fingerprints"], fingerprints, toolbox)
    if changed:
        raise ValueError(
            f"cannot continue the run in {folder}, which had different "
            f"{', '.join(changed)}; supply the same again, or use another folder"
        )
    if state.get("cut_short") and budget > sum(spent for _, spent in state["generations"]):
        if len(state["generations"]) == 1:
            return Evolution()
        state, arrays = _read(folder, "values", "ranks", "outputs", prefix=_PREVIOUS)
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
    if hall is not None and state.get("hall"):
        hall.clear()
        for number in reversed(state["hall"]):  # An entry goes in ahead of its equals.
            hall.insert(individuals[number])
    (version, words, spare), numpy_state = state["random"]
    states.restore(((version, tuple(words), spare), numpy_state))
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


def read_genomes(folder: Path, generations: int) -> tuple[list[Any], np.ndarray, list[int], int]:
    """Return the saved genomes, their objectives, the survivors' places, and the archive's size.

    No survivor is named if the run has meanwhile gone past so many `generations`.
    """
    state = _read(folder)[0]
    saved = state["individuals"]
    values = np.array([each["wvalues"] for each in saved]) / state["weights"]
    survivors = state["population"] if len(state["generations"]) == generations else []
    return [each["genome"] for each in saved], values, survivors, state["archived"]


def _read(
    folder: Path, *names: str, prefix: str = ""
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    path = folder / FILE_NAME
    if not path.exists():
        raise FileNotFoundError(f"{folder} holds no checkpoint: no generation has been saved there")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            state = json.loads(stored[prefix + "state"].tobytes())
            if state["format"] <= FORMAT_VERSION:
                return state, {name: stored[prefix + name] for name in names}
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or is not a checkpoint") from error
    raise ValueError(f"{path} has format {state['format']}; upgrade deap_imbalance to open it")


def _history(state: dict[str, Any], arrays: dict[str, np.ndarray]) -> History:
    history, start = History._stored(state), 0
    absent = [None] * len(state["generations"])
    fronts = [front and np.array(front, dtype=float) for front in state.get("held_out", absent)]
    stats = json.loads(state.get("stats", "null"), object_hook=_unmarked) or absent
    for number, (size, evaluations) in enumerate(state["generations"]):
        rows = slice(start, start := start + size)
        values, ranks = arrays["values"][rows], arrays["ranks"][rows]
        held_out = fronts[number]
        history.append(Generation(number, values, ranks, evaluations, held_out, stats[number]))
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


def _marked(statistic: Any) -> Any:
    """Store an array so that it comes back as one."""
    if not isinstance(statistic, np.ndarray | np.generic):
        raise TypeError(
            f"a checkpoint stores stats that are numbers, not {type(statistic).__name__}"
        )
    return {"__array__": statistic.tolist()} if statistic.ndim else statistic.item()


def _unmarked(stored: dict[str, Any]) -> Any:
    return np.array(stored["__array__"]) if "__array__" in stored else stored


def _plain(thing: Any) -> Any:
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    raise TypeError(
        f"a checkpoint holds plain data, not {type(thing).__name__}; "
        "register 'encode' and 'decode' on the toolbox"
    )
