"""A parser for Weka's ARFF and for KEEL's dialect of it."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ._column import Column
from ._dates import strptime_format, timestamp
from ._source import check_size, fault, listed, shown
from ._spellings import MISSING, number
from ._table import Declared, Table

# Possessive quantifiers keep matching linear in the length of a line, whatever it holds.
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%{{}}]*+)\s*+""")
_WORD = re.compile(rf"""\s*+({_QUOTED}|[^\s'"%{{}}][^\s%{{}}]*+)\s*+""")
_INDEX = re.compile(r"\s*+([0-9]{1,9})\s")
_KEYWORD = re.compile(r"@([a-zA-Z]+)\s*(.*)")
_NUMERIC = re.compile(r"(?:numeric|real|integer)\s*+(?:[\[(][^\])]*+[\])])?\s*+(?:%.*)?", re.I)
_WEIGHT = re.compile(r",?\s*+\{([^{}]*+)\}\s*+")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"} | {c: c for c in "\\'\"%"}


@dataclass
class _Header:
    types: dict[str, Declared] = field(default_factory=dict)
    spaced: dict[str, str] = field(default_factory=dict)  # {a b} may be one value, or two.
    date_formats: dict[str, str] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


def is_arff(lines: Iterable[str]) -> bool:
    """Tell whether the lines open as ARFF and KEEL files do."""
    _, first = next(_statements(lines), (0, ""))
    return bool(re.match(r"@(relation|attribute)\b", first, re.IGNORECASE))


def parse_arff(path: Path, lines: list[str]) -> Table:
    """Parse the lines of an ARFF or KEEL file."""
    statements = _statements(lines)
    header = _parse_header(path, statements)
    body = list(statements)
    if not body:
        raise ValueError(f"{path}: no rows after @data")
    check_size(path, len(body), len(header.types))

    zeros = [_zero(kind) for kind in header.types.values()]
    grid = np.empty((len(body), len(zeros)), dtype=object)
    weighted = []
    for row, (line, text) in enumerate(body):
        try:
            grid[row], weight = _parse_row(text, zeros)
        except ValueError as error:
            raise fault(path, line, str(error)) from None
        if weight != 1:
            weighted.append(line)
    if weighted:
        message = f"{path}, line {weighted[0]}: row weights are ignored; every row counts once"
        warnings.warn(message, stacklevel=2)

    columns = dict(zip(header.types, map(Column.of, grid.T), strict=True))
    table = Table(path, list(columns), np.array([line for line, _ in body]), columns.__getitem__)
    table.declared, table.inputs, table.outputs = header.types, header.inputs, header.outputs
    for name, whole in header.spaced.items():
        if whole in columns[name].values:
            table.declared[name] = [whole]
    for name, kind in table.declared.items():
        if isinstance(kind, list) and (undeclared := set(columns[name].values) - set(kind)):
            value = next(value for value in columns[name].values if value in undeclared)
            message = f"{shown(value)} is not declared for {shown(name)}, which has "
            raise table.fault(name, value, message + (listed(kind) or "no values"))
    for name, date_format in header.date_formats.items():
        columns[name] = _seconds(table, name, date_format)
    return table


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
        except ValueError as error:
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
            raise ValueError(f"@{keyword} names {listed(unknown)}, which no @attribute declares")
        (header.inputs if keyword.startswith("in") else header.outputs).extend(names)
    elif keyword != "relation":
        raise ValueError(f"unknown keyword {shown('@' + keyword)}")


def _declare_attribute(header: _Header, text: str) -> None:
    match = _WORD.match(text)
    if not match:
        raise ValueError("@attribute needs a name and a type")
    name, kind = _unquote(match[1]), text[match.end() :]
    if name in header.types:
        raise ValueError(f"two attributes are named {shown(name)}; rename one")
    if kind.startswith("{"):
        tokens, rest = _split(kind[1:])
        if not rest.startswith("}"):  # As in {'a b' 'c d'}.
            tokens, rest = _split_at_spaces(kind[1:])
        if not rest.startswith("}"):
            raise ValueError(f"the categories of {shown(name)} do not end with '}}'")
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
        header.types[name] = "date"
        header.date_formats[name] = strptime_format(_unquote(date[1].strip()))
    else:
        raise ValueError(
            f"attribute {shown(name)} has the type {shown(kind)}; the types read are numeric, "
            "real, integer, string, date and {a, b}, and a name with spaces needs quotes"
        )


def _zero(kind: Declared) -> str | None:
    """Return what a sparse row leaves out, which for a category is the first one declared."""
    if kind in ("number", "date"):
        return "0"
    return kind[0] if isinstance(kind, list) and kind else None


def _parse_row(text: str, zeros: list[str | None]) -> tuple[list[str | None], float]:
    """Return a row's values and its weight."""
    if text.startswith("{"):
        values, rest = _parse_sparse(text, zeros)
    else:
        tokens, rest = _split(text) if "," in text or len(zeros) == 1 else _split_at_spaces(text)
        if len(tokens) == len(zeros) + 1 and not tokens[-1]:  # a comma before a weight or the end
            tokens.pop()
        if len(tokens) != len(zeros):
            raise ValueError(f"{len(tokens)} values, but {len(zeros)} attributes are declared")
        values = [None if token in MISSING else _unquote(token) for token in tokens]
    weight: float | None = 1.0
    if rest and (match := _WEIGHT.match(rest)):
        weight, rest = number(match[1].strip()), rest[match.end() :]
    if weight is None:
        raise ValueError("the weight in braces is not a number")
    _expect_end(rest)
    return values, weight


def _parse_sparse(text: str, zeros: list[str | None]) -> tuple[list[str | None], str]:
    values, seen, position = zeros.copy(), set(), 1
    while (index := _INDEX.match(text, position)) and (value := _VALUE.match(text, index.end())):
        column, token = int(index[1]), value[1].strip()
        if column >= len(zeros):
            raise ValueError(f"index {column}, but the attributes run from 0 to {len(zeros) - 1}")
        if column in seen:
            raise ValueError(f"index {column} is given twice")
        seen.add(column)
        values[column] = None if token in MISSING else _unquote(token)
        position = value.end()
        if not text.startswith(",", position):
            break
        position += 1
    rest = text[position:].lstrip()
    if not rest.startswith("}"):
        raise ValueError("a sparse row must read {index value, index value, ...}")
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
    raise ValueError("a quote is opened and never closed")


def _split_at_spaces(text: str) -> tuple[list[str], str]:
    tokens, position = [], 0
    while match := _WORD.match(text, position):
        tokens.append(match[1])
        position = match.end()
    return tokens, text[position:]


def _expect_end(rest: str) -> None:
    if (rest := rest.strip()) and not rest.startswith("%"):
        raise ValueError(f"unexpected {shown(rest)}")


def _unquote(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    text = _ESCAPE.sub(_unescaped, token[1:-1])
    # Java escapes a character past U+FFFF as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else _ESCAPED.get(match[2], match[0])


def _seconds(table: Table, name: str, date_format: str) -> Column:
    """Turn a column of dates into seconds since 1970: to a learner, a date is a number."""
    column, seconds = table.text(name), []
    for text in column.values:
        try:  # "0" is what a sparse row leaves out.
            seconds.append(0.0 if text == "0" else timestamp(text, date_format))
        except (ValueError, re.error):
            message = f"{shown(text)} is not a date in the format declared for {shown(name)}"
            raise table.fault(name, text, message) from None
    return Column.of(np.array([*seconds, np.nan])[column.codes])
