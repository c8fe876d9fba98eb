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
from ..migrations import objective_rows
from ..tools import Evolution, History, RandomStates, States, assign, evaluation_of
from ._disk import FORMAT_VERSION
from ._generators import OwnGenerators
from ._individuals import Codec
from ._plain import from_plain, to_plain

FILE_NAME = "checkpoint.npz"
# Starts the names of the state from before a generation that was cut short.
_PREVIOUS = "previous_"


@dataclass(frozen=True)
class Snapshot:
    """A whole generation. What the next one may change in place is copied out."""

    individuals: list[Any]  # The archive, then any survivors that are not in it, then the hall.
    fitnesses: list[tuple[tuple[float, ...], Evaluation | None, float | None]]
    attributes: dict[int, dict[str, Any]]  # Of the survivors, by their ids.
    population: list[int]
    archived: int
    hall: list[int]
    history: History
    states: States
    generators: dict[str, Any]
    cut_short: bool = False
    previous: "Snapshot | None" = None

    @classmethod
    def of(
        cls, run: Evolution, codec: Codec, hall: Any, states: RandomStates, own: OwnGenerators
    ) -> Self:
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
            attributes={id(each): codec.attributes(each) for each in run.population},
            population=[position[id(survivor)] for survivor in run.population],
            archived=len(run.archive),
            hall=[position[id(entry)] for entry in entries],
            history=copy(run.history),
            states=states.states,
            generators=own.states(),
        )


def write_state(folder: Path, codec: Codec, header: dict[str, Any], snapshot: Snapshot) -> None:
    """Replace the folder's checkpoint in one step."""
    arrays = _arrays(snapshot, codec, header)
    if snapshot.previous:
        earlier = _arrays(snapshot.previous, codec, header)
        arrays |= {_PREVIOUS + name: array for name, array in earlier.items()}
    with replacing(folder / FILE_NAME) as temporary:
        np.savez(temporary, **arrays)


def _arrays(snapshot: Snapshot, codec: Codec, header: dict[str, Any]) -> dict[str, Any]:
    individuals, outputs = [], []
    for individual, (wvalues, evaluation, crowding) in zip(
        snapshot.individuals, snapshot.fitnesses, strict=True
    ):
        entry = {"genome": codec.genome(individual), "wvalues": wvalues, "crowding": crowding}
        if (attributes := snapshot.attributes.get(id(individual))) is None:
            attributes = codec.attributes(individual)
        if attributes:
            entry["attributes"] = attributes
        if evaluation is not None:
            entry |= {"values": evaluation, "details": evaluation.details}
            if evaluation.outputs is not None:
                array = np.asarray(evaluation.outputs)
                entry["outputs"] = {"dtype": array.dtype.str, "shape": array.shape}
                outputs.append(_packed(array))
        individuals.append(entry)
    history = snapshot.history.to_dict()
    generations = history.pop("generations")
    state = header | history
    state |= {
        "generations": [[len(each["ranks"]), each["evaluations"]] for each in generations],
        "held_out": [each["held_out"] for each in generations],
        "stats": _stats_text(snapshot.history),
        "individuals": individuals,
        "population": snapshot.population,
        "archived": snapshot.archived,
        "hall": snapshot.hall,
        "cut_short": snapshot.cut_short,
        "random": snapshot.states,
        "generators": snapshot.generators,
    }
    return {
        "state": np.frombuffer(json.dumps(state, default=_as_list).encode(), np.uint8),
        "values": np.concatenate([each["values"] for each in generations]),
        "ranks": np.concatenate([each["ranks"] for each in generations]),
        "outputs": np.concatenate([np.empty(0, np.uint8), *outputs]),
    }


def read_header(folder: Path) -> dict[str, Any]:
    """Return the checkpoint's state, less its arrays."""
    return _read(folder)[0]


def read_state(
    folder: Path,
    codec: Codec,
    states: RandomStates,
    own: OwnGenerators,
    hall: Any,
    budget: float = 0,
) -> Evolution:
    """Return the saved run, and set `states`, the user's `own` and `hall` to its own."""
    state, arrays = _read(folder, "values", "ranks", "outputs")
    if state.get("cut_short") and budget > sum(spent for _, spent in state["generations"]):
        if len(state["generations"]) == 1:
            return Evolution()
        state, arrays = _read(folder, "values", "ranks", "outputs", prefix=_PREVIOUS)
    individuals, packed = [], arrays["outputs"]
    for entry in state["individuals"]:
        individual = codec.individual(entry["genome"], entry.get("attributes", {}))
        individuals.append(individual)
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
    own.restore(state.get("generators", {}))
    return Evolution(
        population=[individuals[number] for number in state["population"]],
        archive=individuals[: state["archived"]],
        history=_history(state, arrays),
    )


def read_evolution(folder: Path, toolbox: Toolbox) -> Evolution:
    """Return the saved run with its evaluated individuals, whatever its fingerprints."""
    return read_state(folder, Codec(toolbox), RandomStates(0), OwnGenerators({}), None)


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
    sizes, evaluations = zip(*state["generations"], strict=True)
    ends, absent = np.cumsum(sizes)[:-1], [None] * len(sizes)
    columns = {
        "values": np.split(arrays["values"], ends),
        "ranks": np.split(arrays["ranks"], ends),
        "evaluations": evaluations,
        "held_out": state.get("held_out", absent),
        "stats": from_plain(json.loads(state.get("stats", "null"))) or absent,
    }
    generations = [{name: each[n] for name, each in columns.items()} for n in range(len(sizes))]
    rows = state.get("rows") or objective_rows(state["objectives"])
    return History.from_dict(state | {"rows": rows, "generations": generations})


def _stats_text(history: History) -> str:
    try:
        return json.dumps(to_plain([generation.stats for generation in history]))
    except TypeError as error:
        raise TypeError(f"a checkpoint stores stats that are numbers, and {error}") from None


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


def _as_list(thing: Any) -> Any:
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    raise TypeError(
        f"a checkpoint holds plain data, not {type(thing).__name__}; "
        "register 'encode' and 'decode' on the toolbox"
    )
