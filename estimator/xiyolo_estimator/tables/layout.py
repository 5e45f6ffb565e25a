"""Finds a table in the first lines of a file: its separator, header and styles of number."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables import cells
from xiyolo_estimator.tables.dialect import SEPARATORS, Dialect, find_joints
from xiyolo_estimator.tables.source import read_head
from xiyolo_estimator.tables.units import find_unit, unit_in_name

_HEAD_BYTES = 2**18
_HEAD_LINES = 400
_HEAD_CELLS = 8000
Row = list[str]
HeaderTest = Callable[[Row], bool]


class NotATableError(XiyoloError):
    """The file holds something else, or nothing."""


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    name: str
    style: cells.NumberStyle
    sample: list[str]
    """Its first cells that are not missing."""


@dataclass(frozen=True, eq=False)
class Layout:
    path: Path
    dialect: Dialect
    columns: list[Column]
    header: Row | None
    """None where the file has none. The columns are then named by number, from 1."""
    width: int
    """The usual count of cells in a row, empty ones at its end included."""
    lines_above: int
    bytes_above: int
    expected_rows: int
    """A guess from the size of the file and of its first lines."""

    def listing(self) -> str:
        names = [
            repr(column.name[:40]) + ("" if column.sample else " (empty)")
            for column in self.columns
            if column.name
        ]
        return ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")


@dataclass(frozen=True)
class _Reading:
    """The head of a file as one separator would have it."""

    dialect: Dialect
    header: Row | None
    units: Row
    lines_above: int
    body: list[Row]

    @property
    def merit(self) -> tuple[bool, bool, float]:
        filled = [cell for row in self.body[:20] for cell in row if cell]
        divided = len(self.header or _usual_row(self.body)) > 1
        share = sum(map(cells.is_value, filled)) / max(1, len(filled))
        if self.dialect.separator == " ":  # spaces also stand inside cells, so they come last
            return divided and share > 0.5, False, share
        return divided, divided and self.header is not None, share + 1


def find_layout(path: Path, is_header: HeaderTest | None = None) -> Layout:
    """Lay out the table in `path`. Without `is_header`, the header is found by the rows' shapes."""
    head = read_head(path, _HEAD_BYTES)
    lines = head.splitlines(keepends=True)
    lines = (lines[:-1] if len(head) == _HEAD_BYTES else lines)[:_HEAD_LINES]
    text = b"".join(lines).removeprefix(b"\xef\xbb\xbf")
    if not head.strip():
        raise NotATableError(f"{path} is empty.")
    if head.count(0) > len(head) / 50 or not lines:
        raise NotATableError(f"{path} is not a table in UTF-8 text. Save it as CSV UTF-8.")
    present = [s for s in SEPARATORS if s.encode() in text] or [","]
    readings = [r for s in present if (r := _read_with(Dialect(s), text, is_header))]
    if not any(reading.merit[0] for reading in readings):
        single = _read_with(Dialect(";"), text, is_header)
        readings = [single] if single else []
    if not readings:
        raise NotATableError(f"{path} has no rows of numbers.")
    reading = max(readings, key=lambda reading: reading.merit)
    dialect, body = _mend_split_cells(reading, path)
    return Layout(
        path,
        dialect,
        _columns(reading, body),
        reading.header,
        len(_usual_row(body)),
        reading.lines_above,
        len(b"".join(lines[: reading.lines_above])) or len(b"".join(lines)) - len(text),
        path.stat().st_size * len(lines) // len(text),
    )


def _read_with(dialect: Dialect, text: bytes, is_header: HeaderTest | None) -> _Reading | None:
    try:
        numbered = [(line, row) for line, row in dialect.rows(dialect.tidy(text)) if any(row)]
    except csv.Error:
        return None
    rows = [row for _, row in numbered]
    names = [dialect.names(row) for row in rows]
    at = next((i for i, row in enumerate(names) if is_header and is_header(row)), None)
    if at is None:
        start = _first_data_row(rows)
        if start is None:
            return None
        at = _header_above(names[:start], len(rows[start]))
        if at is None:
            return _Reading(dialect, None, [], numbered[start][0] - 1, rows[start:])
    has_units = at + 2 < len(rows) and _is_units(names[at + 1])
    if has_units:  # and not a row about a model named `s`, whose figures are missing
        pairs = zip(names[at + 1], rows[at + 2], strict=False)
        has_units = any(find_unit(unit) and cells.is_value(below) for unit, below in pairs)
    last = at + has_units
    body = [row for row in rows[last + 1 :] if any(map(cells.is_value, row))]
    return _Reading(dialect, names[at], names[last] if has_units else [], numbered[last][0], body)


def _first_data_row(rows: list[Row]) -> int | None:
    """The first of three rows running that have values where most rows have them."""
    some = rows[:: max(1, sum(map(len, rows)) * 8 // _HEAD_CELLS)][::-1]
    shapes = Counter(tuple(i for i, cell in enumerate(row) if cells.is_value(cell)) for row in some)
    del shapes[()]
    if not shapes:
        return None
    usual = shapes.most_common(1)[0][0]

    def fits(row: Row) -> bool:
        found = [row[i] for i in usual if i < len(row) and not cells.is_missing(row[i])]
        return len(row) > usual[-1] and bool(found) and all(map(cells.is_value, found))

    for run in (3, 1):
        for start in range(len(rows) - run + 1):
            if all(map(fits, rows[start : start + run])):
                return start
    return None


def _header_above(rows: list[Row], width: int) -> int | None:
    """The fullest row of names, and of two such the nearer to the data."""

    def is_name(cell: str) -> bool:
        return bool(re.search(r"[^\W\d_]", cell)) and not cells.is_missing(cell)

    candidates = [
        (min(sum(map(is_name, row)), width), not _is_units(row), index)
        for index, row in enumerate(rows)
        if not any(cells.is_value(cell) and not cell.endswith("V") for cell in row)  # `5V`, a rail
    ]
    count, _, index = max(candidates, default=(0, False, 0))
    return index if count >= min(2, width) else None


def _is_units(row: Row) -> bool:
    filled = [cell for cell in row if not cells.is_missing(cell)]
    units = sum(find_unit(cell) is not None for cell in filled)
    terse = all(len(cell) <= 5 for cell in filled)
    return units > 0 and (terse or 2 * units >= len(filled)) and not any(map(cells.is_value, row))


def _usual_row(body: list[Row]) -> Row:
    widths = Counter(map(len, body))
    return max(body, key=lambda row: (widths[len(row)], len(row)), default=[])


def _mend_split_cells(reading: _Reading, path: Path) -> tuple[Dialect, list[Row]]:
    """Where rows have more cells than the header, find the separators that lie inside cells."""
    separator, row = reading.dialect.separator, _usual_row(reading.body)
    named = len(_without_empty_end(reading.header or row))
    surplus = len(_without_empty_end(row)) - named
    if surplus == 0 or (surplus < 0 and separator != " ") or not row:
        return reading.dialect, reading.body
    body = [other for other in reading.body if len(other) == len(row)]
    dialect = Dialect(
        separator, find_joints(separator, body[: min(100, len(body) - 1) or 1]), len(row) - 1
    )
    if len(dialect.joints) != surplus:
        is_prose = separator == " " or surplus > named
        raise (NotATableError if is_prose else XiyoloError)(
            f"{path} has {named} column names but {named + surplus} cells a row, so its columns "
            "cannot be told apart. Give each column one name, and if there are decimal commas, "
            "save it with semicolons between cells."
        )
    lines = "\n".join(separator.join(other) for other in body).encode()
    return dialect, [other for _, other in dialect.rows(dialect.tidy(lines))]


def _without_empty_end(row: Row) -> Row:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _columns(reading: _Reading, body: list[Row]) -> list[Column]:
    names = reading.header or [str(i + 1) for i in range(len(_usual_row(body)))]
    body = body[: max(20, _HEAD_CELLS // max(1, len(names)))]
    samples = [
        [row[i] for row in body if i < len(row) and not cells.is_missing(row[i])]
        for i in range(len(names))
    ]
    marks = [cells.decimal_marks(set(sample)) for sample in samples]
    marks_of_file = set().union(*marks)
    if not marks_of_file and reading.dialect.separator == ";":
        # Semicolons are chosen where the comma is the decimal mark.
        marks_of_file = {"," for sample in samples if any(map(cells.is_ambiguous, sample))}
    columns = []
    for index, (name, sample) in enumerate(zip(names, samples, strict=True)):
        proven = marks[index] or marks_of_file
        stated = find_unit(reading.units[index]) if index < len(reading.units) else None
        beside = (parts[1] for cell in sample[:5] if (parts := cells.split_number(cell)))
        unit = stated or unit_in_name(name) or next(filter(None, beside), None)
        style = cells.NumberStyle(min(proven) if len(proven) == 1 else None, unit)
        columns.append(Column(index, name, style, sample))
    return columns
