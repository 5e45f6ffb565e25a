"""Reads a marks file, which says when the model ran."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.layout import Column, Layout, find_layout
from xiyolo_estimator.tables.named import find_column, read_strictly
from xiyolo_estimator.tables.units import words_of
from xiyolo_host.analysis.trace import Blocks
from xiyolo_host.traces.columns import holds_dates
from xiyolo_host.traces.dates import DAY_S, read_date_cells, seconds_of
from xiyolo_host.traces.log import Clock
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.times import unix_unit

_COUNTS = {"count", "n", "num", "frames", "iterations", "iters", "images", "runs", "reps", "calls"}
_OF_COUNTS = _COUNTS | {"inference", "infer", "frame", "iteration", "image", "number", "of"}
_FEWEST_NUMBERED = 4
_ROUNDING_S = 1e-6
_LONGEST_USUAL_INFERENCE_S = 1.0


@dataclass(frozen=True)
class Marks:
    blocks: Blocks
    """On the clock of the log's traces."""
    description: str
    warnings: tuple[str, ...] = ()


def share_out(start_s: Floats, end_s: Floats, inferences: float) -> Blocks:
    duration_s = end_s - start_s
    return Blocks(start_s, end_s, inferences * duration_s / duration_s.sum())


def read_marks(path: Path, clock: Clock, options: LogOptions) -> Marks:
    layout = find_layout(path)
    start = _find(layout, ("start", "begin", "from"))
    end = _find(layout, ("end", "stop", "finish", "to"))
    last = end or _find(layout, ("duration", "latency"))
    if not start or not last or start is last:
        raise XiyoloError(
            f"{path} needs the columns start_s, end_s and inferences (or the first two, with one "
            f"row an inference). It has {layout.listing() if layout.header else 'no header'}."
        )
    if (model := find_column(layout, "model")) and len(set(model.sample)) > 1:
        raise XiyoloError(f"{path} holds the marks of several models. Give each a file of its own.")
    counts = filter(_is_count, layout.columns)
    count = min(
        counts, key=lambda c: ("inferences" not in c.name.lower(), len(c.name)), default=None
    )
    columns = [start, last, count] if count and count not in (start, last) else [start, last]
    frame = read_strictly(layout, {c: "text" if holds_dates(c) else "number" for c in columns})
    frame[0] = _seconds(path, frame[0].to_numpy(), start, clock)
    frame[1] = _seconds(path, frame[1].to_numpy(), last, clock if end else Clock())
    rows = pd.DataFrame(
        {
            "start_s": frame[0] + options.offset_s,
            "end_s": frame[1] + (options.offset_s if end else frame[0] + options.offset_s),
            "inferences": frame.get(2, 1.0),
        }
    )
    blocks = _checked(path, rows)
    description = f"marks {', '.join(repr(column.name) for column in columns)} of {path.name}"
    total = blocks.inferences.sum()
    if len(columns) == 3:
        if options.inferences not in (None, total):
            raise XiyoloError(f"{path} counts {total:.0f} inferences. Leave out --inferences.")
        return Marks(blocks, description)
    if options.inferences and options.inferences != total:
        return Marks(share_out(blocks.start_s, blocks.end_s, options.inferences), description)
    if (
        not options.inferences
        and np.median(blocks.end_s - blocks.start_s) >= _LONGEST_USUAL_INFERENCE_S
    ):
        raise XiyoloError(
            f"{path} has no inferences column, and its rows are long enough to be blocks. Add the "
            f"column, or give the total with --inferences ({len(blocks)} if each row is one)."
        )
    return Marks(blocks, f"{description}, one row an inference")


def _checked(path: Path, rows: pd.DataFrame) -> Blocks:
    """The rows in which the model ran, in time order. Single inferences may overlap."""

    def refuse(is_bad: pd.Series, fault: str) -> None:
        if is_bad.any():
            raise XiyoloError(f"{path}, line {is_bad.idxmax()}: {fault}. Correct the line.")

    refuse(~(rows.start_s.abs() + rows.end_s.abs() < 1e18), "the time cannot be read")
    refuse(rows.end_s < rows.start_s, "the end is before the start")
    refuse((rows.inferences < 0) | (rows.inferences % 1 != 0), "the inferences are not a count")
    rows = rows[rows.inferences > 0].sort_values("start_s", kind="stable")
    if not (rows.end_s > rows.start_s).any():
        raise XiyoloError(f"{path} has no row with inferences that took any time.")
    if (rows.inferences > 1).any():
        refuse(rows.start_s < rows.end_s.shift() - _ROUNDING_S, "the block overlaps another")
    return Blocks(*(rows[name].to_numpy() for name in rows))


def _find(layout: Layout, names: Collection[str]) -> Column | None:
    """The column with the first of these words in its name."""
    for name in names:
        found = [column for column in layout.columns if name in words_of(column.name)]
        if found:
            return min(found, key=lambda column: len(column.name))
    return None


def _is_count(column: Column) -> bool:
    """Not `inferences_per_s`, nor `detection_count`, nor an `n` that numbers the rows."""
    words = set(words_of(column.name))
    if column.style.unit or not (
        "inferences" in words or (words & _COUNTS and words <= _OF_COUNTS)
    ):
        return False
    steps = np.diff(np.array([column.style.read(cell) for cell in column.sample], float))
    return len(steps) < _FEWEST_NUMBERED or np.mean(steps == 1) < 0.9


def _seconds(path: Path, cells: Floats, column: Column, clock: Clock) -> Floats:
    if not holds_dates(column):
        stated = column.style.unit
        unit = stated if stated and stated.quantity == "time" else unix_unit(cells)
        return cells * (unit.size if unit else 1) - clock.origin_s
    if clock.date_s is None:
        raise XiyoloError(f"{path} holds dates, but the log does not. Give the marks in seconds.")
    seconds, first_s = seconds_of(read_date_cells(np.array([cell.encode() for cell in cells])))
    lead_s = first_s - clock.date_s
    return seconds + (lead_s % DAY_S if min(first_s, clock.date_s) < DAY_S else lead_s)
