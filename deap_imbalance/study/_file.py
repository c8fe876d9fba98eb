"""The study file: TOML, checked whole before any work starts."""

import os
import shlex
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from .._checks import check_choice
from ..baselines import ALL_SAMPLERS, LEARNERS, baseline
from ..register import plugins_for
from ._cell import parts
from ._datasets import Dataset, default_name, open_source
from ._entries import NUMBER, Types, add_named, check_table, entries_of, label, under_key
from ._estimators import run
from ._results import Results, checked_metrics
from ._runner import COMMAND
from ._splits import Folds, HoldOuts
from ._variant_file import read_variants
from ._variants import run_variants

_TOP: Types = {
    "seed": (int,),
    "keep_copies": (bool,),
    **dict.fromkeys(["data", "methods"], (list,)),
    **dict.fromkeys(["grid", "splits", "report"], (dict,)),
}
_DATA: Types = {
    **dict.fromkeys(["source", "name", "target", "groups"], (str,)),
    "positive": (str, int, float, bool),
    **dict.fromkeys(["encoding", "delimiter", "decimal"], (str,)),
    "header": (bool,),
    "skip": (int,),
    **dict.fromkeys(["missing", "categorical", "drop"], (list,)),
}
_GRID: Types = {"samplers": (list,), "learners": (list,)}
_SPLITS: dict[str, Types] = {
    "folds": {"folds": (int,), "repeats": (int,)},
    "hold-outs": {"test_share": NUMBER, "repeats": (int,)},
    "given": {},
}
_REPORT: Types = {"metrics": (list,), "alpha": NUMBER, "beta": NUMBER}


def run_file(
    path: str | os.PathLike[str],
    *,
    data_folder: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    map: Callable[..., Iterable[Any]] | None = None,
    progress: bool | None = None,
) -> Results:
    """Run the study that a TOML file describes, as ``deap-imbalance study`` does.

    Parameters
    ----------
    path : path
    data_folder : path, optional
        Where the file's relative paths start. By default, the file's own folder.
    out, n_jobs, map, progress
        As for `run`.

    Raises
    ------
    ValueError
        For a mistake in the file, with its key and the nearest valid name.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "study.toml"
    >>> _ = file.write_text('''
    ... data = ["spect"]
    ... grid = { samplers = ["none", "smote"], learners = ["knn"] }
    ... ''')
    >>> run_file(file, progress=False).means().columns.tolist()
    ['knn', 'smote+knn']
    """
    return read_file(path, data_folder)(out=out, n_jobs=n_jobs, map=map, progress=progress)


def read_file(
    path: str | os.PathLike[str], data_folder: str | os.PathLike[str] | None
) -> Callable[..., Results]:
    """Return `run` or `run_variants`, with the arguments that a study file stands for."""
    folder = Path(path).parent if data_folder is None else Path(data_folder)
    content = Path(path).read_bytes()
    if not folder.is_dir():
        raise NotADirectoryError(f"the data folder {folder} is not a folder")
    try:
        study = tomllib.loads(content.decode("utf-8-sig"))
        runner: Callable[..., Results] = run_variants if "variants" in study else run
        arguments = read_variants(study) if "variants" in study else _read_methods(study)
        data = _data(study.get("data", []), folder)
        options = [f"--plugin={each}" for each in plugins_for(content.decode())]
        if data_folder is not None:
            options.append(f"--data-folder={folder}")
        context = copy_context()
        context.run(COMMAND.set, shlex.join(["deap-imbalance", "study", str(path), *options]))
        seed = study.get("seed", 0)
        return partial(context.run, runner, **arguments, data=data, random_state=seed)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_methods(study: dict[str, Any]) -> dict[str, Any]:
    check_table("", study, _TOP)
    check_table("report.", report := study.get("report", {}), _REPORT, _TOP)
    with under_key("report.metrics"):
        checked_metrics([str(name) for name in report.get("metrics", [])])
    return {
        "keep_copies": study.get("keep_copies", False),
        "splits": _splits(study["splits"]) if "splits" in study else None,
        **report,
        "methods": _methods(study),
    }


def _splits(table: dict[str, Any]) -> Folds | HoldOuts | str:
    kind = table.pop("kind", "hold-outs" if "test_share" in table else "folds")
    with under_key("splits.kind"):
        check_choice("kind", kind, _SPLITS)
    check_table("splits.", table, {"kind": (str,), **_SPLITS[kind]}, _TOP)
    return kind if kind == "given" else Folds(**table) if kind == "folds" else HoldOuts(**table)


def _methods(study: dict[str, Any]) -> dict[str, Any]:
    entries = [
        (place, label(entry, "baseline"), entry)
        for place, entry in entries_of("methods", study.get("methods", []), "baseline")
    ]
    if "grid" in study:
        entries += _grid(study["grid"])
    methods: dict[str, Any] = {}
    for place, name, parameters in entries:
        with under_key(place):
            add_named(methods, name, baseline(parameters.pop("baseline"), **parameters))
            for part in parts(methods[name]):
                # scikit-learn has no public way to check values short of fitting.
                if hasattr(part, "_parameter_constraints"):
                    part._validate_params()
    if not methods:
        raise ValueError("methods: there are none; list some, or give a [grid]")
    return methods


def _grid(grid: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    check_table("grid.", grid, _GRID, _TOP)
    axes = []
    for kind in "sampler", "learner":
        axis = []
        for place, entry in entries_of(f"grid.{kind}s", grid.get(f"{kind}s", []), "baseline"):
            with under_key(place):
                if kind == "learner":
                    LEARNERS.find(entry["baseline"])
                else:
                    check_choice(kind, entry["baseline"], ["none", *ALL_SAMPLERS])
            axis.append((place, label(entry, "baseline"), entry))
        if not axis:
            raise ValueError(f"grid.{kind}s: a grid needs at least one {kind}")
        axes.append(axis)
    for (row, sampler, first), (column, learner, second) in product(*axes):
        place, parameters = f"{row} with {column}", first | second
        if shared := sorted(first.keys() & second.keys() - {"baseline"}):
            raise ValueError(f"{place}: both set {shared[0]!r}")
        if first["baseline"] != "none":
            parameters["baseline"] = f"{first['baseline']}+{second['baseline']}"
        yield place, learner if sampler == "none" else f"{sampler}+{learner}", parameters


def _data(entries: list[Any], folder: Path) -> dict[str, Dataset]:
    data: dict[str, Dataset] = {}
    for place, entry in entries_of("data", entries, "source"):
        check_table(f"{place}.", entry, _DATA, _TOP)
        for key in entry.keys() & {"missing", "categorical", "drop"}:
            entry[key] = list(map(str, entry[key]))  # A missing-value code is often a bare -999.
        name, source = entry.pop("name", None), entry.pop("source")
        with under_key(place):
            for match in _matches(source, folder):
                add_named(data, name or default_name(match), open_source(match, folder, **entry))
    if not data:
        raise ValueError("data: there is none; list bundled names, files or fold folders")
    return data


def _matches(source: str, folder: Path) -> list[str] | list[Path]:
    """Expand a ``*`` in a path's last part, passing over hidden files."""
    path = folder / Path(source).expanduser()
    if "*" not in path.name:
        return [source]
    found = sorted(match for match in path.parent.glob(path.name) if match.name[0] != ".")
    if not found:
        raise ValueError(f"nothing matches {path.absolute()}")
    return [match.absolute() for match in found]
