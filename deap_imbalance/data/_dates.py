"""How people spell dates, and how an ARFF header declares their format."""

import re
import warnings
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ._source import shown

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:T|,? +)\d\d?:\d\d.*)?"
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{{4}}|\d\d)({_TIME})")
# pandas reads far more than these, such as "may" and "1.2.10", which are seldom dates.
_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:\d\d|Q[1-4])|\d{{4}}Q[1-4]"
    rf"|\d\d?[-/.] ?\d\d?[-/.] ?\d{{4}}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|(?:[a-z]+,? )?(?:(?:{_DAY}[- /]?)?{_MONTH}[- /]?|{_MONTH} {_DAY},? )\d{{4}}"
    rf"|{_DAY}[- /]{_MONTH}[- /]\d\d){_TIME}",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?")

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


def is_date(text: str) -> bool:
    """Tell whether a person would see a date here."""
    return bool(_DATE.fullmatch(text))


def dates(values: list[str], *, day_first: bool) -> np.ndarray:
    """Return the moments that texts spell, in UTC if they have a zone; NaT where there is none."""

    def year_first(text: str) -> str | None:
        if match := _YEAR_LAST.fullmatch(text):
            day, month = match.group(1, 2) if day_first else match.group(2, 1)
            year = match[3]
            if len(year) == 2:
                year = ("20" if year < "69" else "19") + year
            return f"{year}-{month:0>2}-{day:0>2}{match[4]}"
        if match := _COMPACT.fullmatch(text):
            return "-".join(match.groups())
        return text if is_date(text) else None

    moments = np.full(len(values), "NaT", "M8[us]")
    # The first reading is quick, and takes a column that a program wrote. "2024" is no date.
    texts = [text if text[4:5] == "-" and len(text) > 9 else year_first(text) for text in values]
    for style in "ISO8601", "mixed":
        left = np.flatnonzero(np.isnat(moments))
        rest = np.array(texts, dtype=object)[left]
        if style == "mixed":  # It would swap a month of 13 with the day.
            rest[[bool(re.match(r"\d{4}.(1[3-9]|[2-9]\d)", text or "")) for text in rest]] = None
        with warnings.catch_warnings(action="ignore"):
            parsed = pd.to_datetime(rest, format=style, utc=True, errors="coerce")
        moments[left] = parsed.tz_localize(None).to_numpy("M8[us]")
    return moments


def seconds(moments: pd.Series) -> np.ndarray:
    """Return dates as seconds since 1970."""
    since = pd.to_datetime(moments, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return since.dt.total_seconds().to_numpy(float, na_value=np.nan)


def strptime_format(java_format: str) -> str:
    """Translate a format of Java's. Its milliseconds become ``%L``, which `timestamp` knows."""

    def translated(match: re.Match[str]) -> str:
        if (part := match[0]).startswith("'"):
            return part[1:-1].replace("%", "%%") or "'"
        if part not in _STRPTIME:
            raise ValueError(f"{shown(part)} in a date format is not supported")
        return _STRPTIME[part]

    return _JAVA_DATE_PART.sub(translated, java_format)


def timestamp(text: str, style: str) -> float:
    """Return the seconds since 1970 of a date in a `strptime_format` or, with none, in ISO's."""

    def offset(zone: re.Match[str]) -> str:
        return zone[2] or (f"{_ZONES[zone[1]]:+03}00" if zone[1] in _ZONES else zone[0])

    if "%z" in style:
        text = re.sub(r"(?<![A-Z])([A-Z]{3,4})\b([-+][0-9:]{4,5})?", offset, text)
    if "%L" in style:  # Java counts milliseconds, so that ".5" is 5 of them.
        text = re.sub(r"(?<=:\d\d[.,:])\d\d?(?![\d.,:])", lambda ms: ms[0].zfill(3), text)
        style = style.replace("%L", "%f")
    moment = datetime.strptime(text, style) if style else datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
