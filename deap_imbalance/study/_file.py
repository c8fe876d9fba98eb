"""The study file: TOML, checked whole before any work starts."""

import os
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

from .._checks import check_choice, check_count, check_positive
from ._baselines import ALL_SAMPLERS, LEARNERS, baseline
from ._cell import parts
from ._datasets import Dataset, default_name, open_source
from ._results import DEFAULT_METRICS, Results, checked_metrics
from ._runner import run
from ._splits import Folds, HoldOuts
from ._statistics import check_alpha

# Each table's keys, with the types that they take.
Types = dict[str, tuple[type, ...]]
_NUMBER = (int, float)
_TOP: Types = {
    "seed": (int,),
    "keep_copies": (bool,),
    "data": (list,),
    "methods": (list,),
    "grid": (dict,),
    "splits": (dict,),
    "report": (dict,),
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
    "hold-outs": {"test_share": _NUMBER, "repeats": (int,)},
    "given": {},
}
_REPORT: Types = {"metrics": (list,), "alpha": _NUMBER, "beta": _NUMBER}
_TYPE_NAMES = {int: "a whole number", float: "a fraction", str: "text", bool: "true or false"}
_TYPE_NAMES |= {list: "a list", dict: "a table"}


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
    return run(**read_file(path, data_folder), out=out, n_jobs=n_jobs, map=map, progress=progress)


def read_file(
    path: str | os.PathLike[str], data_folder: str | os.PathLike[str] | None
) -> dict[str, Any]:
    """Return the arguments of `run` that a study file stands for."""
    folder = Path(path).parent if data_folder is None else Path(data_folder)
    content = Path(path).read_bytes()
    if not folder.is_dir():
        raise NotADirectoryError(f"the data folder {folder} is not a folder")
    try:
        study = tomllib.loads(content.decode("utf-8-sig"))
        _check_table("", study, _TOP)
        with _key("seed"):
            check_count("it", study.get("seed", 0), 0)
        return {
            "random_state": study.get("seed", 0),
            "keep_copies": study.get("keep_copies", False),
            "splits": _splits(study["splits"]) if "splits" in study else None,
            **_report(study.get("report", {})),
            "methods": _methods(study),
            "data": _data(study.get("data", []), folder),
        }
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@contextmanager
def _key(key: str) -> Iterator[None]:
    """Put a key in front of any complaint about its value."""
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        raise ValueError(f"{key}: {error}") from None


def _check_table(prefix: str, table: dict[str, Any], types: Types) -> None:
    for key, value in table.items():
        with _key(prefix + key):
            if prefix and key in _TOP:
                raise ValueError("this key belongs at the top, above the first [table]")
            check_choice("key", key, types)
            if type(value) not in types[key]:
                expected = " or ".join(_TYPE_NAMES[kind] for kind in types[key])
                raise ValueError(f"expected {expected}, not {value!r}")


def _entries(key: str, entries: list[Any], main: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each entry's key and table. A bare name stands for a table with only `main`."""
    for number, entry in enumerate(entries):
        place = f"{key}[{number}]"
        table = {main: entry} if isinstance(entry, str) else entry
        if not isinstance(table, dict):
            raise ValueError(f"{place}: expected a name or a table, not {entry!r}")
        if main not in table:
            for near in get_close_matches(main, table, n=1):
                raise ValueError(f"{place}.{near}: unknown key {near!r}; did you mean {main!r}?")
            raise ValueError(f"{place}: the key {main!r} is missing")
        named = {name: table[name] for name in (main, "name") if name in table}
        _check_table(f"{place}.", named, dict.fromkeys(named, (str,)))
        yield place, dict(table)


def _splits(table: dict[str, Any]) -> Folds | HoldOuts | str:
    kind = table.pop("kind", "hold-outs" if "test_share" in table else "folds")
    with _key("splits.kind"):
        check_choice("kind", kind, _SPLITS)
    _check_table("splits.", table, {"kind": (str,), **_SPLITS[kind]})
    for key, least in ("folds", 2), ("repeats", 1):
        with _key(f"splits.{key}"):
            check_count("it", table.get(key, least), least)
    if not 0 < table.get("test_share", 0.5) < 1:
        raise ValueError(f"splits.test_share: it must lie between 0 and 1: {table['test_share']}")
    return kind if kind == "given" else Folds(**table) if kind == "folds" else HoldOuts(**table)


def _report(table: dict[str, Any]) -> dict[str, Any]:
    _check_table("report.", table, _REPORT)
    with _key("report.metrics"):
        checked_metrics([str(name) for name in table.get("metrics", [])])
    with _key("report.alpha"):
        check_alpha(table.get("alpha", 0.05))
    with _key("report.beta"):
        check_positive("it", table.get("beta", 1))
    return {"metrics": DEFAULT_METRICS} | table


def _methods(study: dict[str, Any]) -> dict[str, Any]:
    entries = [
        (place, _label(entry, "baseline"), entry)
        for place, entry in _entries("methods", study.get("methods", []), "baseline")
    ]
    if "grid" in study:
        entries += _grid(study["grid"])
    methods: dict[str, Any] = {}
    for place, name, parameters in entries:
        with _key(place):
            _add(methods, name, baseline(parameters.pop("baseline"), **parameters))
            for part in parts(methods[name]):
                # scikit-learn has no public way to check values short of fitting.
                if hasattr(part, "_parameter_constraints"):
                    part._validate_params()
    if not methods:
        raise ValueError("methods: there are none; list some, or give a [grid]")
    return methods


def _label(entry: dict[str, Any], main: str) -> str:
    """Take an entry's own name out of it, or make one from its settings."""
    if "name" in entry:
        return entry.pop("name")
    settings = ", ".join(f"{key}={value}" for key, value in entry.items() if key != main)
    return f"{entry[main]}({settings})" if settings else entry[main]


def _grid(grid: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    _check_table("grid.", grid, _GRID)
    axes = []
    for kind, known in ("sampler", ["none", *ALL_SAMPLERS]), ("learner", list(LEARNERS)):
        axis = []
        for place, entry in _entries(f"grid.{kind}s", grid.get(f"{kind}s", []), "baseline"):
            with _key(place):
                check_choice(kind, entry["baseline"], known)
            axis.append((place, _label(entry, "baseline"), entry))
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
    for place, entry in _entries("data", entries, "source"):
        _check_table(f"{place}.", entry, _DATA)
        for key in entry.keys() & {"missing", "categorical", "drop"}:
            entry[key] = list(map(str, entry[key]))  # A missing-value code is often a bare -999.
        name, source = entry.pop("name", None), entry.pop("source")
        with _key(place):
            for match in _matches(source, folder):
                _add(data, name or default_name(match), open_source(match, folder, **entry))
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


def _add(named: dict[str, Any], name: str, value: Any) -> None:
    if name in named:
        raise ValueError(f"the name {name!r} is taken; give this entry another with name = ...")
    named[name] = value
