"""Reads chosen columns of a table, a run of lines at a time and on several cores."""

import csv
import io
import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.cells import is_ambiguous, is_missing, is_value
from xiyolo_estimator.tables.layout import Column, Layout
from xiyolo_estimator.tables.source import read_whole_lines
from xiyolo_estimator.tables.tail import without_cut_off_line, without_summary

MAX_ROWS = 50_000_000
_THREADS = min(4, os.cpu_count() or 1)
_BYTES = "S48"

Array = NDArray[Any]
Kind = Literal["number", "text"] | Callable[[NDArray[np.bytes_]], Array]
"""How to read a column. A function gets the cells as bytes, which is quick for dates."""


@dataclass
class Rows:
    """A run of rows. A number that is missing or unreadable is NaN."""

    values: dict[Column, Array]
    lines: Sequence[int]
    faults: list[tuple[int, str]] = field(default_factory=list)
    """Each line that could not be read, and what is wrong with it."""


def read_rows(
    layout: Layout, kinds: Mapping[Column, Kind], *, is_log: bool = False
) -> Iterator[Rows]:
    """The table in runs of rows. A log may end in mid-line, and its `lines` skip blank ones."""
    count = 0
    for parsing in _start_parsing(layout, kinds, is_log):
        try:
            rows = parsing.result()
        except csv.Error as error:
            raise XiyoloError(f"{layout.path} has a quote that is never closed.") from error
        if (count := count + len(rows.lines)) > MAX_ROWS:
            raise XiyoloError(f"{layout.path} is over the limit of {MAX_ROWS:,} rows. Split it.")
        yield rows


def _start_parsing(
    layout: Layout, kinds: Mapping[Column, Kind], is_log: bool
) -> Iterator[Future[Rows]]:
    def parse(lines: bytes, span: range, is_last: bool) -> Rows:
        lines = layout.dialect.tidy(lines)
        if is_last and is_log:
            lines = without_cut_off_line(lines, layout.dialect.separator)
        rows = None if is_last else _parse_regular(lines, span, layout, kinds)
        if rows and (is_log or len(rows.lines) == len(span)):
            return rows
        return _parse_row_by_row(lines, span, layout, kinds, is_last)

    # Once glibc has seen so large a block freed, it keeps the buffers that pandas frees after
    # each run of lines, where it would map them afresh. That halves the time to parse.
    np.empty(31 * 2**20, np.uint8)
    started: deque[Future[Rows]] = deque()
    line = layout.lines_above + 1
    with ThreadPoolExecutor(_THREADS) as pool:
        for lines, is_last in read_whole_lines(layout.path, layout.bytes_above):
            span = range(line, line + (_count(lines, "\n") or _count(lines, "\r")))
            started.append(pool.submit(parse, lines, span, is_last))
            line = span.stop
            if len(started) > _THREADS:
                yield started.popleft()
        yield from started


def _count(lines: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord(character)))


def _parse_regular(
    lines: bytes, span: range, layout: Layout, kinds: Mapping[Column, Kind]
) -> Rows | None:
    """The quick way, through pandas. None if any row is not a plain row of data."""
    separator = layout.dialect.separator
    numbers = [column for column, kind in kinds.items() if kind == "number"]
    decimal = "," if any(column.style.decimal == "," for column in numbers) else "."
    plain = [
        column
        for column in numbers
        if column.style.decimal in (decimal, None) and not any(c[-1] > "9" for c in column.sample)
    ]
    types = {c.index: _BYTES if callable(kind) else "category" for c, kind in kinds.items()}
    try:
        frame = pd.read_csv(
            io.BytesIO(lines),
            sep=separator,
            header=None,
            usecols=[column.index for column in kinds],
            dtype={i: kind for i, kind in types.items() if i not in {c.index for c in plain}},
            decimal=decimal,
            skipinitialspace=f"{separator} ".encode() in lines[:1000],
            keep_default_na=False,
            na_values={column.index: ["", "nan", "NaN"] for column in plain},
            encoding_errors="replace",
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return None
    if _count(lines, separator) != len(frame) * (layout.width - 1):
        return None
    values = {}
    for column, kind in kinds.items():
        read = frame[column.index]
        if callable(kind):
            values[column] = kind(read.to_numpy(_BYTES))
        elif read.dtype.kind in "iuf":
            values[column] = read.to_numpy(np.float64)
        else:
            codes, distinct = pd.factorize(read, use_na_sentinel=False)
            converted, unreadable = _convert(list(map(str, distinct)), column, kind)
            if unreadable:
                return None
            values[column] = converted[codes]
    return Rows(values, span[: len(frame)])


def _parse_row_by_row(
    lines: bytes, span: range, layout: Layout, kinds: Mapping[Column, Kind], is_last: bool
) -> Rows:
    def is_data(cells: list[str]) -> bool:
        if not "".join(cells).strip("-=:") or cells == layout.header:
            return False
        if cells[0].startswith(("#", "```")):  # a comment, unless it is a name such as `#1`
            return cells[0][1:2].strip() != "" and any(map(is_value, cells[1:]))
        return True

    numbered = [(span.start + n - 1, c) for n, c in layout.dialect.rows(lines) if is_data(c)]
    if lines.count(b'"') % 2 and any("\n" in cell for _, cells in numbered for cell in cells):
        raise csv.Error
    if is_last:
        numbered = without_summary(numbered, layout)
    width = max(layout.width, len(layout.columns))
    too_long = {line for line, cells in numbered if any(cells[width:])}
    numbered = [(line, cells) for line, cells in numbered if line not in too_long]
    rows = Rows({}, [line for line, _ in numbered])
    rows.faults += [(line, "it has more cells than the header") for line in too_long]
    for column, kind in kinds.items():
        texts = [cells[column.index] if column.index < len(cells) else "" for _, cells in numbered]
        if callable(kind):
            rows.values[column] = kind(np.array([text.encode() for text in texts], _BYTES))
            continue
        rows.values[column], unreadable = _convert(texts, column, kind)
        rows.faults += [(rows.lines[i], _fault_of(texts[i], column)) for i in unreadable]
    return rows


def _fault_of(cell: str, column: Column) -> str:
    fault = "has a comma that may mark decimals or thousands" if is_ambiguous(cell) else None
    return f"{cell[:40]!r} in column {column.name!r} {fault or 'is not a number'}"


def _convert(texts: list[str], column: Column, kind: Kind) -> tuple[Array, list[int]]:
    """The cells' values, and the places of those that should be numbers but are not."""
    if kind == "text":
        return np.array([unicodedata.normalize("NFC", t.strip()) for t in texts], object), []
    numbers = np.full(len(texts), np.nan)
    if column.style.decimal != ",":
        numbers[:] = pd.to_numeric(np.array(texts, object), errors="coerce")
    for index in np.flatnonzero(np.isnan(numbers)):
        numbers[index] = column.style.read(texts[index])
    return numbers, [int(i) for i in np.flatnonzero(np.isnan(numbers)) if not is_missing(texts[i])]
