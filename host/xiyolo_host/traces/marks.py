"""Reads a marks file, which says when the model ran, and deals its blocks to a log's segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.layout import Column, Layout, find_layout
from xiyolo_estimator.tables.named import read_strictly
from xiyolo_estimator.tables.units import words_of
from xiyolo_host.analysis.trace import Blocks, Floats, Trace
from xiyolo_host.traces.columns import holds_dates
from xiyolo_host.traces.dates import DAY_S, read_date_cells, seconds_of
from xiyolo_host.traces.log import Clock
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.times import unix_unit

_COUNTS = ("inferences", "count", "frames", "iterations", "images", "n")
_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class Marks:
    blocks: Blocks
    """On the clock of the log's traces."""
    description: str
    latencies_s: Blocks | None = None
    """The rows as they stood, where each is one inference."""
    warning: str | None = None


def share_out(start_s: Floats, end_s: Floats, inferences: float) -> Blocks:
    duration_s = end_s - start_s
    return Blocks(start_s, end_s, inferences * duration_s / duration_s.sum())


def read_marks(path: Path, clock: Clock, options: LogOptions) -> Marks:
    layout = find_layout(path)
    start = _find(layout, ("start", "begin", "from"))
    end = _find(layout, ("end", "stop", "finish", "to"))
    last = end or _find(layout, ("duration", "latency"))
    count = _find(layout, _COUNTS)
    if not start or not last or start is last:
        raise XiyoloError(
            f"{path} needs the columns start_s, end_s and inferences (or start_s and end_s alone, "
            f"with one row an inference). It has {layout.listing() if layout.header else 'no header'}."
        )
    columns = [start, last, *([count] if count and count not in (start, last) else [])]
    frame = read_strictly(layout, {c: "text" if holds_dates(c) else "number" for c in columns})
    start_s = _seconds(path, frame[0].to_numpy(), start, clock) + options.offset_s
    if end:
        end_s = _seconds(path, frame[1].to_numpy(), end, clock) + options.offset_s
    else:
        end_s = start_s + _seconds(path, frame[1].to_numpy(), last, Clock())
    counts = frame[2].to_numpy() if len(columns) == 3 else np.ones(len(frame))

    def refuse(is_bad: Floats, fault: str) -> None:
        if is_bad.any():
            raise XiyoloError(f"{path}, line {frame.index[is_bad.argmax()]}: {fault}.")

    refuse(~(np.abs(start_s) + np.abs(end_s) < 1e18), "the time cannot be read")
    refuse(end_s <= start_s, "the end is not after the start")
    refuse(
        ~np.isin(counts, np.arange(1)) & ((counts < 1) | (counts % 1 != 0)),
        "the inferences are not a count",
    )
    if not counts.any():
        raise XiyoloError(f"{path} counts no inferences.")
    order = np.flatnonzero(counts)[np.argsort(start_s[counts > 0])]
    rows = Blocks(start_s[order], end_s[order], counts[order])
    description = f"marks {', '.join(repr(column.name) for column in columns)} of {path.name}"
    if len(columns) == 3 and options.inferences not in (None, counts.sum()):
        raise XiyoloError(f"{path} counts {counts.sum():.0f} inferences. Leave out --inferences.")
    if len(columns) == 2 and options.inferences not in (None, len(rows)):
        rows = share_out(rows.start_s, rows.end_s, options.inferences or 0)
    elif np.all(rows.inferences == 1):
        is_doubtful = len(columns) == 2 and np.median(end_s - start_s) >= 1
        warning = (
            f"{path.name} has no inferences column, so each row was taken as one inference. "
            "If its rows are blocks, give their total with --inferences."
        )
        return Marks(
            _join_runs(rows),
            f"{description}, one row an inference",
            rows,
            warning if is_doubtful and not options.inferences else None,
        )
    overlaps = np.zeros(len(frame), bool)
    overlaps[order[1:]] = rows.start_s[1:] < rows.end_s[:-1] - _ROUNDING_S
    refuse(overlaps, "the block starts before another has ended")
    return Marks(rows, description)


def _find(layout: Layout, names: Collection[str]) -> Column | None:
    """The column with the first of these words in its name."""
    for name in names:
        found = [column for column in layout.columns if name in words_of(column.name)]
        if name in _COUNTS:  # not `inferences_per_s`
            found = [column for column in found if column.style.unit is None]
        if found:
            return min(found, key=lambda column: len(column.name))
    return None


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


def _join_runs(rows: Blocks) -> Blocks:
    """Inferences that follow each other at once form one block: the board never idled."""
    reached_s = np.maximum.accumulate(rows.end_s)
    pause_s = rows.start_s[1:] - reached_s[:-1]
    firsts = np.append(0, np.flatnonzero(pause_s > np.median(rows.end_s - rows.start_s) / 4) + 1)
    ends = np.append(firsts[1:], len(rows))
    return Blocks(rows.start_s[firsts], reached_s[ends - 1], (ends - firsts).astype(float))


def blocks_within(blocks: Blocks, trace: Trace) -> Blocks:
    first_s, last_s = trace.time_s[[0, -1]]
    inside = (blocks.start_s >= first_s - _ROUNDING_S) & (blocks.end_s <= last_s + _ROUNDING_S)
    start_s, end_s = (np.clip(s[inside], first_s, last_s) for s in (blocks.start_s, blocks.end_s))
    return Blocks(start_s, end_s, blocks.inferences[inside])


def check_inside(path: Path, blocks: Blocks, traces: Sequence[Trace], clock: Clock) -> None:
    """Refuse blocks that do not each lie in exactly one of the log's segments."""
    held = sum(len(blocks_within(blocks, trace)) for trace in traces)
    if held == len(blocks):
        return
    if held > len(blocks):
        raise XiyoloError(
            f"The clock of {path} restarts, so the marks fit more than one of its segments. "
            "Choose one with --segment."
        )
    first_s, last_s = min(t.time_s[0] for t in traces), max(t.time_s[-1] for t in traces)
    if first_s <= blocks.start_s[0] and blocks.end_s[-1] <= last_s:
        raise XiyoloError(
            f"{len(blocks) - held} of the marks lie outside the segments of {path}: they cross a "
            "gap or a change of arming. Remove them, or allow a longer gap with --max-gap."
        )
    spans = np.array([blocks.start_s[0], blocks.end_s[-1], first_s, last_s]) + clock.origin_s
    raise XiyoloError(
        "The marks ({:.3f} to {:.3f} s) lie outside the trace of {path} ({:.3f} to {:.3f} s). "
        "If they are on another clock, give the seconds to add to them with --offset.".format(
            *spans, path=path
        )
    )
