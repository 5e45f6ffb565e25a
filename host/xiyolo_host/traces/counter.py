"""Energy counters: their wraps, and the power that they imply."""

import numpy as np

from xiyolo_estimator.arrays import Floats, Indices
from xiyolo_host.analysis.trace import CounterTrace

# A 32-bit register, and the ranges in microjoules of Intel's and AMD's RAPL counters.
_USUAL_RANGES = (2**32, 262_143_328_850, 65_712_999_613, 65_532_610_987)
_MOST_STEPS = 5
_FEWEST_TICKS = 8
_POLLS_A_STEP = 4
_STANDSTILL_HOLDS = 10


def is_per_row(values: Floats) -> bool:
    """Whether a column goes up and down, so that it holds each row's energy and no total."""
    steps = np.diff(values[np.isfinite(values)])
    rarer = min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0))
    return bool(rarer > 2 and rarer > np.count_nonzero(steps) / 4)


def blank_failed_reads(values: Floats) -> None:
    """A 0 or -1 is no reset if the counter then stands higher than it could have climbed."""
    good, doubtful = np.flatnonzero(values > 0), np.flatnonzero(values <= 0)
    largest_step = np.abs(np.diff(values[good])[np.diff(good) == 1]).max(initial=0)
    if largest_step:
        following = np.append(values[good], 0)[np.searchsorted(good, doubtful)]
        values[doubtful[following > _MOST_STEPS * largest_step]] = np.nan


def count_ticks(values: Floats) -> int:
    return int(np.count_nonzero(np.diff(values[np.isfinite(values)])))


def unwrap(values: Floats, counter_range: float | None) -> tuple[Floats, int]:
    """The counter with its wraps undone, and their count. Falls that fit no range stay."""
    known = np.flatnonzero(np.isfinite(values))
    steps = np.diff(values[known])
    falls = np.flatnonzero(steps < 0)
    added = np.zeros(len(values))
    for size in (counter_range,) if counter_range else _USUAL_RANGES:
        mended = steps[falls] + size
        fits = (mended >= 0) & (values[known[falls]] <= size)
        if not counter_range:
            fits &= mended <= 2 * steps.max(initial=0)
        added[known[falls[fits] + 1]] = size
    return values + np.cumsum(added), int(np.count_nonzero(added))


def trace_of_counter(time_s: Floats, energy_j: Floats) -> CounterTrace:
    """The mean power between each sample's neighbours. Its integral is the rise, to a tick."""
    last_at_stamp = np.append(time_s[1:] > time_s[:-1], True)
    first_j = energy_j[0]
    time_s, energy_j = time_s[last_at_stamp], energy_j[last_at_stamp]
    energy_j[0] = first_j

    if (ticks := _slow_ticks(energy_j)) is None:
        power_w = _across_neighbours(energy_j) / _across_neighbours(time_s)
        return CounterTrace(time_s, power_w, time_s, energy_j)
    # Such a counter is up to date only as it ticks, and that moment is known only to a poll.
    count = min(len(ticks), (ticks[-1] - ticks[0]) // _POLLS_A_STEP + 2)
    even_s = np.linspace(time_s[ticks[0]], time_s[ticks[-1]], count)
    even_j = np.interp(even_s, time_s[ticks], energy_j[ticks])
    power_w = np.pad(_across_neighbours(even_j) / _across_neighbours(even_s), 1, mode="edge")
    ticked_s = (time_s[ticks - 1] + time_s[ticks]) / 2
    return CounterTrace(np.r_[time_s[0], even_s, time_s[-1]], power_w, ticked_s, energy_j[ticks])


def _across_neighbours(values: Floats) -> Floats:
    padded = np.pad(values, 1, mode="edge")
    return padded[2:] - padded[:-2]


def _slow_ticks(energy_j: Floats) -> Indices | None:
    """The samples at which the counter moves, if it is polled more often than it can."""
    ticks = np.flatnonzero(np.diff(energy_j)) + 1
    if not _FEWEST_TICKS <= len(ticks) < 0.95 * len(energy_j):
        return None
    holds = np.diff(ticks, prepend=0, append=len(energy_j))
    # A far longer standstill is a time with no power.
    return ticks if holds.max() <= _STANDSTILL_HOLDS * np.median(holds) else None
