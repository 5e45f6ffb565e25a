"""Cuts a log into traces: at long gaps, at restarts of its clock or counter, and at arming."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.trace import Trace
from xiyolo_host.traces.counter import trace_of_counter
from xiyolo_host.traces.log import Log
from xiyolo_host.traces.spacing import find_gaps, find_restarts, spread_batches

MAX_SEGMENTS = 1000
_LARGEST_VALUE = 1e30


@dataclass(frozen=True)
class Segment:
    trace: Trace
    label: str | None
    counted_j: float | None = None
    """The rise of an energy counter."""


def split_log(path: Path, log: Log, max_gap_s: float | None) -> tuple[list[Segment], list[str]]:
    """The log's segments, and warnings about what was cut or left out."""
    warnings: list[str] = []
    time_s, readings = _usable_samples(path, log, warnings)
    segments, lone = [], 0
    for piece_s, piece in _pieces(path, time_s, readings, log.is_counter, max_gap_s, warnings):
        if piece_s[-1] == piece_s[0]:
            lone += len(piece_s)
            continue
        if (even_s := spread_batches(piece_s)) is not None:
            piece_s = even_s
            warnings.append("The samples were stamped in batches, so they were spaced evenly.")
        trace = trace_of_counter(piece_s, piece) if log.is_counter else Trace(piece_s, piece)
        segments.append(Segment(trace, None, piece[-1] - piece[0] if log.is_counter else None))
    if not segments:
        raise XiyoloError(
            f"{path} has no two samples at different times without a gap between them. "
            "Check --time-column, or give --interval or --max-gap."
        )
    if lone:
        warnings.append(f"{lone:,} samples stand alone between gaps, and were left out.")
    if not any(segment.trace.power_w.any() for segment in segments):
        raise XiyoloError(
            f"{path} reads 0 W throughout ({log.source}), so its sensor was not measuring."
        )
    return _labelled(segments, log.arming), list(dict.fromkeys(warnings))


def _usable_samples(path: Path, log: Log, warnings: list[str]) -> tuple[Floats, Floats]:
    time_s, readings = log.time_s, log.readings
    if not len(time_s):
        raise XiyoloError(f"{path} has no samples.")
    extremes = np.array([time_s.min(), time_s.max(), readings.min(), readings.max()])
    if not np.all(np.abs(extremes) < _LARGEST_VALUE):
        timed = np.abs(time_s) < _LARGEST_VALUE
        usable = timed & (np.abs(readings) < _LARGEST_VALUE)
        if not usable.any():
            lacks = "a measured value" if timed.any() else "a readable time (see --interval)"
            raise XiyoloError(f"{path} has no sample with {lacks}. It was read as {log.source}.")
        time_s, readings = time_s[usable], readings[usable]
        warnings.append(f"{np.sum(~usable):,} of {len(usable):,} samples lack a time or a value.")
    stride = len(time_s) // 1000 | 1
    steps = time_s[1::stride] - time_s[:-1:stride]
    if np.sum(steps < 0) > 3 * np.sum(steps > 0):  # newest first
        time_s, readings = time_s[::-1].copy(), readings[::-1].copy()
    if log.is_counter:
        if np.sum(np.sign(np.diff(readings))) < 0:
            readings = -readings
            warnings.append("The energy falls, so it was read as what is left in a battery.")
    elif not extremes[2] >= 0 and np.sum(readings) < 0:
        readings = -readings
        warnings.append("The power is negative, as a battery's is in use, so its sign was changed.")
    return time_s, readings


def _pieces(
    path: Path,
    time_s: Floats,
    readings: Floats,
    is_counter: bool,
    max_gap_s: float | None,
    warnings: list[str],
) -> Iterator[tuple[Floats, Floats]]:
    restarts, is_shuffled = find_restarts(time_s)
    if is_shuffled:
        order = np.lexsort((time_s, np.searchsorted(restarts, np.arange(len(time_s)), "right")))
        time_s, readings = time_s[order], readings[order]
    if len(restarts):
        warnings.append("The log was split where its clock goes back.")
    gaps = find_gaps(time_s, max_gap_s)
    if len(gaps):
        longest_s = np.max(time_s[gaps] - time_s[gaps - 1])
        warnings.append(
            f"The log was split at its gaps ({len(gaps)}, the longest {longest_s:,.1f} s), whose "
            "energy is not counted. --max-gap sets how long a gap must be."
        )
    cuts = np.union1d(restarts, gaps)
    if is_counter:
        falls = np.setdiff1d(np.flatnonzero(readings[1:] < readings[:-1]) + 1, cuts)
        if len(falls):
            cuts = np.union1d(cuts, falls)
            warnings.append(
                "The log was split where its energy counter falls. If it wraps, give the value at "
                "which it does with --counter-range."
            )
    if len(cuts) >= MAX_SEGMENTS:
        raise XiyoloError(
            f"{path} falls into more segments than the limit of {MAX_SEGMENTS:,}. "
            + " ".join(warnings)
        )
    return zip(np.split(time_s, cuts), np.split(readings, cuts), strict=True)


def _labelled(pieces: list[Segment], arming: list[tuple[float, bool]]) -> list[Segment]:
    if not arming:
        return [
            replace(piece, label=f"{number} of {len(pieces)}" if len(pieces) > 1 else None)
            for number, piece in enumerate(pieces, 1)
        ]
    changes = [next(same) for _, same in groupby(sorted(arming), key=lambda report: report[1])]
    change_s = np.array([time_s for time_s, _ in changes[1:]])
    segments, seen = [], Counter[str]()
    for trace in (piece.trace for piece in pieces):
        first_s, last_s = trace.time_s[[0, -1]]
        edges_s = np.unique([first_s, last_s, *np.clip(change_s, first_s, last_s)])
        for start_s, end_s in pairwise(edges_s):
            is_armed = changes[np.searchsorted(change_s, start_s, side="right")][1]
            state = "armed" if is_armed else "disarmed"
            seen[state] += 1
            segments.append(Segment(_between(trace, start_s, end_s), f"{state} {seen[state]}"))
    return segments


def _between(trace: Trace, start_s: float, end_s: float) -> Trace:
    """A part of a trace with a sample put at each end, so that the parts' energies add up."""
    inside = slice(*np.searchsorted(trace.time_s, [np.nextafter(start_s, np.inf), end_s]))
    start_w, end_w = np.interp([start_s, end_s], trace.time_s, trace.power_w)
    return Trace(
        np.r_[start_s, trace.time_s[inside], end_s], np.r_[start_w, trace.power_w[inside], end_w]
    )
