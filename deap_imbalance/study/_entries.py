"""Checks on the tables and lists of a study file, with errors that name the key."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any

from .._checks import check_choice, check_count, check_positive
from ._statistics import check_fraction

# A table's keys, with the types that they take.
Types = dict[str, tuple[type, ...]]
NUMBER = (int, float)
_TYPE_NAMES = {int: "a whole number", float: "a fraction", str: "text", bool: "true or false"}
_TYPE_NAMES |= {list: "a list", dict: "a table"}
# The range of each number, in whichever table it stands.
_RANGES: dict[str, Callable[[str, Any], None]] = {
    "seed": partial(check_count, least=0),
    "folds": partial(check_count, least=2),
    **dict.fromkeys(["repeats", "seeds", "max_evaluations"], partial(check_count, least=1)),
    **dict.fromkeys(["test_share", "alpha"], check_fraction),
    "beta": check_positive,
}


@contextmanager
def under_key(key: str) -> Iterator[None]:
    """Put a key in front of any complaint about its value."""
    try:
        yield
    except (ValueError, TypeError, OSError) as error:
        raise ValueError(f"{key}: {error}") from None


def check_table(prefix: str, table: dict[str, Any], types: Types, top: Container[str] = ()) -> None:
    """Refuse an unknown key, a value of another type or range, or a key that belongs at `top`."""
    for key, value in table.items():
        with under_key(prefix + key):
            if key in top:
                raise ValueError("this key belongs at the top, above the first [table]")
            check_choice("key", key, types)
            if type(value) not in types[key]:
                expected = " or ".join(_TYPE_NAMES[kind] for kind in types[key])
                raise ValueError(f"expected {expected}, not {value!r}")
            if key in _RANGES:
                _RANGES[key]("it", value)


def entries_of(key: str, entries: list[Any], main: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each entry's key and table. A bare name stands for a table with only `main`."""
    for number, entry in enumerate(entries):
        place = f"{key}[{number}]"
        table = {main: entry} if isinstance(entry, str) else entry
        if not isinstance(table, dict):
            raise ValueError(f"{place}: expected a name or a table, not {entry!r}")
        if main not in table:
            for near in get_close_matches(main, table, n=1):
                raise ValueError(f"{place}.{near}: unknown key {near!r}; did you mean {main!r}?")
            raise ValueError(
                f"{place}: the key {main!r} is missing; use it to say which one this is, "
                f'as in {{ {main} = "..." }}'
            )
        named = {name: table[name] for name in (main, "name") if name in table}
        check_table(f"{place}.", named, dict.fromkeys(named, (str,)))
        yield place, dict(table)


def label(entry: dict[str, Any], main: str) -> str:
    """Take an entry's own name out of it, or make one from its settings."""
    if "name" in entry:
        return entry.pop("name")
    settings = ", ".join(f"{key}={value}" for key, value in entry.items() if key != main)
    return f"{entry[main]}({settings})" if settings else entry[main]


def add_named(named: dict[str, Any], name: str, value: Any) -> None:
    """Add an entry under a name that no other has."""
    if name in named:
        raise ValueError(f"the name {name!r} is taken; give this entry another with name = ...")
    named[name] = value
