"""A parser for Weka's ARFF and for KEEL's dialect of it."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ._cells import Cells, Declared, Text, check_size, fault, listed, shown
from ._numbers import number

# Possessive quantifiers keep matching linear in the length of a line, whatever it holds.
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%{{}}]*+)\s*+""")
_WORD = re.compile(rf"""\s*+({_QUOTED}|[^\s'"%{{}}][^\s%{{}}]*+)\s*+""")
_INDEX = re.compile(r"\s*+([0-9]{1,9})\s")
_KEYWORD = re.compile(r"@([a-zA-Z]+)\s*(.*)")
_NUMERIC = re.compile(r"(?:numeric|real|integer)\s*+(?:[\[(][^\])]*+[\])])?\s*+(?:%.*)?", re.I)
_WEIGHT = re.compile(r",?\s*+\{([^{}]*+)\}\s*+")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"} | {c: c for c in "\\'\"%"}
_MISSING = {"?", "<null>", ""}
_JAVA_DATE_PART = re.compile(r"'[^']*'|([a-zA-Z])\1*|%")
_STRPTIME = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I"},
    **{"mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "a": "%p", "%": "%%", "E": "%a", "y": "%Y"},
    **{letter * count: "%z" for letter in "zZX" for count in range(1, 5)},
    **{"S" * count: "%L" if count < 3 else "%f" for count in range(1, 7)},
}
# The zones of RFC 822 and their European kin, as hours from UTC. Others, like IST, are ambiguous.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONES |= {"EEST": 3, "JST": 9, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONES |= {"PST": -8, "PDT": -7}


class _Malformed(Exception):
    """A fault in the line being parsed; the caller knows which line that is."""


@dataclass
class _Header:
    types: dict[str, Declared] = field(default_factory=dict)
    spaced: dict[str, str] = field(default_factory=dict)  # {a b} may be one value, or two.
    date_formats: dict[str, str | None] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


def is_arff(lines: Iterable[str]) -> bool:
    """Tell whether the lines open as ARFF and KEEL files do."""
    _, first = next(_statements(lines), (0, ""))
    return bool(re.match(r"@(relation|attribute)\b", first, re.IGNORECASE))


def parse_arff(path: Path, lines: list[str]) -> Cells:
    """Parse the lines of an ARFF or KEEL file."""
    statements = _statements(lines)
    header = _parse_header(path, statements)
    body = list(statements)
    if not body:
        raise ValueError(f"{path}: no rows after @data")
    check_size(path, len(body), len(header.types))

    # What a sparse row leaves out is zero, which for a category is the first one declared.
    zeros = [
        kind[0] if isinstance(kind, list) and kind else "0" if kind == "number" else None
        for kind in header.types.values()
    ]
    grid = np.empty((len(body), len(zeros)), dtype=object)
    weighted = []
    for row, (line, text) in enumerate(body):
        try:
            grid[row], weight = _parse_row(text, zeros)
        except _Malformed as error:
            raise fault(path, line, str(error)) from None
        if weight != 1:
            weighted.append(line)
    if weighted:
        message = f"{path}, line {weighted[0]}: row weights are ignored; every row counts once"
        warnings.warn(message, stacklevel=2)

    cells = Cells(
        path,
        dict(zip(header.types, map(Text.of, grid.T), strict=True)),
        np.array([line for line, _ in body]),
        markers=(),  # In quotes, a question mark is a value.
        declared=header.types,
        inputs=header.inputs,
        outputs=header.outputs,
    )
    for name, whole in header.spaced.items():
        if whole in cells.text(name).values:
            cells.declared[name] = [whole]
    _check_categories(cells)
    for name, date_format in header.date_formats.items():
        cells.columns[name] = _seconds(cells, name, date_format)
    return cells


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(lines, 1):
        if (text := text.strip()) and not text.startswith("%"):
            yield line, text


def _parse_header(path: Path, statements: Iterator[tuple[int, str]]) -> _Header:
    # A long list may run on over several lines.
    declarations: list[tuple[int, str, list[str]]] = []
    for line, text in statements:
        if match := _KEYWORD.fullmatch(text):
            if match[1].lower() == "data":
                if match[2] and not match[2].startswith("%"):
                    raise fault(path, line, "rows must start on the line after @data")
                break
            declarations.append((line, match[1].lower(), [match[2]]))
        elif declarations and (declarations[-1][2][-1].endswith((",", "{")) or text[0] in ",{}"):
            declarations[-1][2].append(text)
        else:
            raise fault(path, line, f"expected @attribute or @data, found {shown(text)}")
    else:
        raise ValueError(f"{path}: no @data line")

    header = _Header()
    # Attributes first, since @inputs and @outputs refer to them.
    for line, keyword, parts in sorted(declarations, key=lambda item: item[1] != "attribute"):
        try:
            _declare(header, keyword, " ".join(parts))
        except _Malformed as error:
            raise fault(path, line, str(error)) from None
        check_size(path, 0, len(header.types))
    if not header.types:
        raise ValueError(f"{path}: no @attribute line before @data")
    return header


def _declare(header: _Header, keyword: str, text: str) -> None:
    if keyword == "attribute":
        _declare_attribute(header, text)
    elif keyword in ("input", "inputs", "output", "outputs"):
        tokens, rest = _split(text)
        _expect_end(rest)
        names = [_unquote(token) for token in tokens if token]
        if unknown := [name for name in names if name not in header.types]:
            raise _Malformed(f"@{keyword} names {listed(unknown)}, which no @attribute declares")
        (header.inputs if keyword.startswith("in") else header.outputs).extend(names)
    elif keyword != "relation":
        raise _Malformed(f"unknown keyword {shown('@' + keyword)}")


def _declare_attribute(header: _Header, text: str) -> None:
    match = _WORD.match(text)
    if not match:
        raise _Malformed("@attribute needs a name and a type")
    name, kind = _unquote(match[1]), text[match.end() :]
    if name in header.types:
        raise _Malformed(f"two attributes are named {shown(name)}; rename one")
    if kind.startswith("{"):
        tokens, rest = _split(kind[1:])
        if not rest.startswith("}"):  # As in {'a b' 'c d'}.
            tokens, rest = _split_at_spaces(kind[1:])
        if not rest.startswith("}"):
            raise _Malformed(f"the categories of {shown(name)} do not end with '}}'")
        _expect_end(rest[1:])
        if len(tokens) == 1 and not (words := _split_at_spaces(tokens[0]))[1]:
            header.spaced[name] = _unquote(tokens[0])
            tokens = words[0]
        header.types[name] = list(dict.fromkeys(_unquote(token) for token in tokens if token))
    elif _NUMERIC.fullmatch(kind):
        header.types[name] = "number"
    elif re.fullmatch(r"string\s*(%.*)?", kind, re.IGNORECASE):
        header.types[name] = "text"
    elif date := re.fullmatch(rf"date\b\s*+({_QUOTED}|[^%]*+)\s*+(?:%.*)?", kind, re.IGNORECASE):
        header.types[name] = "number"
        java_format = _unquote(date[1].strip())
        header.date_formats[name] = _JAVA_DATE_PART.sub(_strptime_part, java_format) or None
    else:
        raise _Malformed(
            f"attribute {shown(name)} has the type {shown(kind)}; the types read are numeric, "
            "real, integer, string, date and {a, b}, and a name with spaces needs quotes"
        )


def _strptime_part(match: re.Match[str]) -> str:
    part = match[0]
    if part.startswith("'"):
        return part[1:-1].replace("%", "%%") or "'"
    if part not in _STRPTIME:
        raise _Malformed(f"{shown(part)} in a date format is not supported")
    return _STRPTIME[part]


def _parse_row(text: str, zeros: list[str | None]) -> tuple[list[str | None], float]:
    """Return a row's values and its weight."""
    if text.startswith("{"):
        values, rest = _parse_sparse(text, zeros)
    else:
        tokens, rest = _split(text) if "," in text or len(zeros) == 1 else _split_at_spaces(text)
        if len(tokens) == len(zeros) + 1 and not tokens[-1]:  # a comma before a weight or the end
            tokens.pop()
        if len(tokens) != len(zeros):
            raise _Malformed(f"{len(tokens)} values, but {len(zeros)} attributes are declared")
        values = [None if token in _MISSING else _unquote(token) for token in tokens]
    weight: float | None = 1.0
    if rest and (match := _WEIGHT.match(rest)):
        weight, rest = number(match[1].strip()), rest[match.end() :]
    if weight is None:
        raise _Malformed("the weight in braces is not a number")
    _expect_end(rest)
    return values, weight


def _parse_sparse(text: str, zeros: list[str | None]) -> tuple[list[str | None], str]:
    values, seen, position = zeros.copy(), set(), 1
    while (index := _INDEX.match(text, position)) and (value := _VALUE.match(text, index.end())):
        column, token = int(index[1]), value[1].strip()
        if column >= len(zeros):
            raise _Malformed(f"index {column}, but the attributes run from 0 to {len(zeros) - 1}")
        if column in seen:
            raise _Malformed(f"index {column} is given twice")
        seen.add(column)
        values[column] = None if token in _MISSING else _unquote(token)
        position = value.end()
        if not text.startswith(",", position):
            break
        position += 1
    rest = text[position:].lstrip()
    if not rest.startswith("}"):
        raise _Malformed("a sparse row must read {index value, index value, ...}")
    return values, rest[1:].lstrip()


def _split(text: str) -> tuple[list[str], str]:
    """Return the comma-separated tokens that open ``text``, and whatever follows them."""
    if not _SPECIAL.search(text):
        return [token.strip() for token in text.split(",")], ""
    tokens, position = [], 0
    while match := _VALUE.match(text, position):
        tokens.append(match[1].strip())
        if not text.startswith(",", match.end()):
            return tokens, text[match.end() :]
        position = match.end() + 1
    raise _Malformed("a quote is opened and never closed")


def _split_at_spaces(text: str) -> tuple[list[str], str]:
    tokens, position = [], 0
    while match := _WORD.match(text, position):
        tokens.append(match[1])
        position = match.end()
    return tokens, text[position:]


def _expect_end(rest: str) -> None:
    if (rest := rest.strip()) and not rest.startswith("%"):
        raise _Malformed(f"unexpected {shown(rest)}")


def _unquote(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    text = _ESCAPE.sub(
        lambda match: (
            chr(int(match[1][1:], 16)) if match[1][1:] else _ESCAPED.get(match[1], match[0])
        ),
        token[1:-1],
    )
    # Java escapes a character past U+FFFF as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _check_categories(cells: Cells) -> None:
    for name, categories in cells.declared.items():
        if isinstance(categories, list):
            allowed = set(categories)
            for value in cells.text(name).values:
                if value not in allowed:
                    message = f"{shown(value)} is not declared for {shown(name)}, which has "
                    raise cells.fault(name, value, message + (listed(categories) or "no values"))


def _seconds(cells: Cells, name: str, date_format: str | None) -> np.ndarray:
    """Turn a column of dates into seconds since 1970: to a learner, a date is a number."""

    def offset(zone: re.Match[str]) -> str:
        return zone[2] or (f"{_ZONES[zone[1]]:+03}00" if zone[1] in _ZONES else zone[0])

    def parse(text: str) -> datetime:
        if not date_format:
            return datetime.fromisoformat(text)
        if "%z" in date_format:
            text = re.sub(r"(?<![A-Z])([A-Z]{3,4})\b([-+][0-9:]{4,5})?", offset, text)
        if "%L" in date_format:  # Java counts milliseconds, so that ".5" is 5 of them.
            text = re.sub(r"(?<=:\d\d[.,:])\d\d?(?![\d.,:])", lambda ms: ms[0].zfill(3), text)
        return datetime.strptime(text, date_format.replace("%L", "%f"))

    column, seconds = cells.text(name), []
    for text in column.values:
        try:  # "0" is what a sparse row leaves out.
            moment = datetime.fromtimestamp(0, UTC) if text == "0" else parse(text)
        except (ValueError, re.error):
            message = f"{shown(text)} is not a date in the format declared for {shown(name)}"
            raise cells.fault(name, text, message) from None
        seconds.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return np.array([*seconds, np.nan])[column.codes]
