"""Dates and times of day in any common spelling, read by the million.

Cells are grouped by their shape (`0000-00-00 00:00:00`). One regular expression finds the fields
of each shape, and numpy reads those places in all of its cells at once.
"""

import calendar
import datetime
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xiyolo_estimator.arrays import Floats, Indices

DAY_S = 86400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAYS = [
    r"(?P<y>0000)[-/.]?(?P<m>00?)[-/.]?(?P<d>00?)",
    r"(?P<d>00?)[-/.](?P<m>00?)[-/.](?P<y>0000|00)(?P<any_order>)",
    rf"(?P<d>00?)\.?[- ]{_MONTH}[- ,]+(?P<y>0000|00)",
    rf"{_MONTH} +(?P<d>00?)(?:,? (?P<y>0000))?",
]
_TIME = (
    r"(?P<h>0{1,4}?)[-:_.]?(?P<min>00|(?<=:)0(?=:))"
    r"(?:[-:_.]?(?P<s>00|(?<=:)0)(?:[.,:_ ](?P<fraction>0+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:[a-z]{1,4} ?)?(?:(?P<sign>[+-])(?P<zone_h>00):?(?P<zone_min>00)?)?"
)
_SHAPES = [
    re.compile(r"(?P<min>00?):(?P<s>00)[.,](?P<fraction>0+)"),  # all that a spreadsheet keeps
    re.compile(rf"(?:(?P<days>0+) days?,? )?(?=0+:00?:0){_TIME}"),
    *(
        re.compile(rf"(?:[a-z]{{3,9}},? )?{day}(?:[t ,_-]+(?!0000$){_TIME})?(?: (?P<late_y>0000))?")
        for day in _DAYS
    ),
]


def read_date_cells(cells: NDArray[np.bytes_]) -> Floats:
    """For each cell, a code for its day (0 if it has none) and the seconds into it. Else NaN."""
    parts = np.full((len(cells), 2), np.nan)
    text = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), cells.itemsize)
    digits = text - np.uint8(ord("0"))
    shapes = text - digits * (digits < 10)
    for rows in _alike(shapes.view(cells.dtype)[:, 0]):
        shape = shapes[rows][0].tobytes().decode("ascii", "replace").lower()
        start, end = len(shape) - len(shape.lstrip("[ ")), len(shape.rstrip("\0] "))
        if match := next(filter(None, (s.fullmatch(shape, start, end) for s in _SHAPES)), None):
            parts[rows, 0], parts[rows, 1] = _read_fields(match, digits[rows])
    return parts


def _alike(shapes: NDArray[np.bytes_]) -> list[slice | Indices]:
    """The rows of each shape."""
    if not len(shapes):
        return []
    usual = shapes == shapes[len(shapes) // 2]
    if usual.all():
        return [slice(None)]
    others = np.flatnonzero(~usual)
    groups = pd.Series(others).groupby(shapes[others].astype(object)).indices.values()
    return [np.flatnonzero(usual), *(others[group] for group in groups)]


def _read_fields(match: re.Match[str], digits: NDArray[np.uint8]) -> tuple[Floats, Floats]:
    found = {name: text for name, text in match.groupdict().items() if text is not None}

    def field(name: str) -> Floats:
        value = np.zeros(len(digits) if name in found else 1)
        for place in range(*match.span(name)) if name in found else ():
            value *= 10
            value += digits[:, place]
        return value

    hour = field("h") % 12 + 12 * (found["half"] == "pm") if "half" in found else field("h")
    seconds = DAY_S * field("days") + 3600 * hour + 60 * field("min") + field("s")
    seconds = seconds + field("fraction") / 10 ** len(found.get("fraction", ""))
    if "sign" in found:
        seconds -= int(found["sign"] + "1") * (3600 * field("zone_h") + 60 * field("zone_min"))
    month = _MONTHS.index(found["name"]) + 1 if "name" in found else field("m")
    code = 10_000 * (field("y") + field("late_y")) + 100 * month + field("d")
    return -code if "any_order" in found else code, seconds


def seconds_of(parts: Floats) -> tuple[Floats, float]:
    """The seconds from the first readable cell, and that cell's seconds since 1970 or midnight."""
    rows, codes = pd.factorize(parts[:, 0], use_na_sentinel=False)
    days = _days_of(codes)
    readable = np.isfinite(days)
    if not readable.any():
        return np.full(len(parts), np.nan), np.nan
    first = int(np.argmax(readable[rows]))
    first_day, first_s = days[rows[first]], parts[first, 1]
    seconds = ((days - first_day) * DAY_S - first_s)[rows]
    seconds += parts[:, 1]
    return seconds, float(first_day * DAY_S + first_s)


def _days_of(codes: Floats) -> Floats:
    """Days since 1970. `01/02/2024` is read in the order that keeps a log's days together.

    A wrong order could change only the length of a gap of days, at which a log is split anyway.
    """
    readings = [
        np.array([_day_of(code, order) for code in codes]) for order in ("dmy", "mdy", "ymd")
    ]
    return min(
        readings,
        key=lambda days: (np.isnan(days).sum(), np.abs(np.diff(days[np.isfinite(days)])).sum()),
    )


def _day_of(code: float, order: str) -> float:
    if code == 0 or np.isnan(code):
        return code
    written = [int(abs(code)) % 100, int(abs(code)) // 100 % 100, int(abs(code)) // 10_000]
    day, month, year = (written[(order if code < 0 else "dmy").index(part)] for part in "dmy")
    try:
        date = datetime.date(year + 2000 * (year < 100), month, day)
    except ValueError:
        return np.nan
    return calendar.timegm(date.timetuple()) // DAY_S
