"""Turns a log's time stamps, whether numbers or dates, into seconds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.units import Unit, find_unit, symbols_of
from xiyolo_host.traces.dates import DAY_S, seconds_of
from xiyolo_host.traces.log import Clock
from xiyolo_host.traces.options import LogOptions

_UNIX_TIMES_S = (1e9, 2.5e9)  # the years 2001 to 2049
_LONGEST_USUAL_STEP_S = 3600
_IMPOSSIBLE_S = 1e11


@dataclass(frozen=True, eq=False)
class Times:
    seconds: Floats
    clock: Clock
    description: str
    warning: str | None = None


def unix_unit(stamps: Floats) -> Unit | None:
    """The unit in which these stamps are the Unix times of a log, if there is one."""
    stamps = stamps[np.isfinite(stamps)]
    if not len(stamps):
        return None
    step = np.median(np.abs(np.diff(stamps))) if len(stamps) > 1 else 0
    for unit in filter(None, map(find_unit, ("s", "ms", "us", "ns"))):
        if _UNIX_TIMES_S[0] < np.median(stamps) * unit.size < _UNIX_TIMES_S[1]:
            return unit if step * unit.size <= _LONGEST_USUAL_STEP_S else None
    return None


def times_at_interval(path: Path, count: int, options: LogOptions) -> Times:
    if options.interval_s is None:
        raise XiyoloError(
            f"{path} has no time stamps. Give the time between samples, such as --interval 250ms."
        )
    seconds = np.arange(count, dtype=np.float64) * options.interval_s
    return Times(seconds, Clock(), f"a sample every {options.interval_s:g} s (--interval)")


def times_of_dates(parts: Floats, name: str) -> Times:
    seconds, first_s = seconds_of(parts)
    if not np.nan_to_num(parts[:, 0]).any():
        _unwrap(seconds, DAY_S if np.nanmax(parts[:, 1], initial=0) > 3600 else 3600)
    return Times(seconds, Clock(date_s=first_s), f"{name} as dates")


def times_of_numbers(
    path: Path, stamps: Floats, name: str, stated: Unit | None, options: LogOptions
) -> Times:
    """Scales `stamps` in place."""
    head = stamps[:1000][np.isfinite(stamps[:1000])]
    first = float(head[0]) if len(head) else 0.0
    unit, unix, warning = options.unit("time") or stated, unix_unit(head), None
    flag = f"--time-unit ({symbols_of('time')})"
    if unit and abs(first) * unit.size > _IMPOSSIBLE_S:
        fault = f"{name} starts at {first:.0f}, which is impossible as a time in {unit.symbol}"
        if options.time_unit or not unix:
            raise XiyoloError(f"{path}: {fault}. Give its real unit with {flag}.")
        unit = unix
        warning = f"{fault}. It was read as Unix time; --time-unit {unix.symbol} confirms that."
    elif unit and unix and unit != unix and not options.time_unit:
        warning = (
            f"{name} was read in {unit.symbol}, as it says, but it looks like Unix time in "
            f"{unix.symbol}. --time-unit settles which it is."
        )
    if not (unit := unit or unix):
        raise XiyoloError(f"{path} does not give the unit of {name}. Give it with {flag}.")
    _unwrap(stamps, 2**32)
    origin = first if unit == unix else 0.0
    if origin:
        stamps -= origin
    if unit.size != 1:
        stamps *= unit.size
    clock = Clock(origin * unit.size, origin * unit.size or None)
    return Times(stamps, clock, f"{name} in {'Unix ' * bool(origin)}{unit.symbol}", warning)


def _unwrap(stamps: Floats, period: float) -> None:
    """Undo, in place, the wraps of a clock that returns to 0 after each period."""
    drops = np.flatnonzero(stamps[1:] < stamps[:-1]) + 1
    wraps = drops[np.abs(stamps[drops - 1] - stamps[drops] - 0.95 * period) <= 0.05 * period]
    if len(wraps):
        stamps += period * np.searchsorted(wraps, np.arange(len(stamps)), side="right")
