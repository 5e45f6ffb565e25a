"""Finds when a model ran from the power alone."""

from typing import NamedTuple

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.preparation import mean_interval_s
from xiyolo_host.analysis.scatter import spread
from xiyolo_host.analysis.trace import CounterTrace, Trace

_MOST_BINS = 100_000
_FEWEST_BINS = 40
_LEAST_CONTRAST = 5
"""The step from idle to busy, in standard deviations of the idle power."""
_NEARLY_AS_CLEAR = 0.03


class _Split(NamedTuple):
    start_s: Floats
    end_s: Floats
    clarity: float
    """The share of the power's variance that its two levels explain."""


def find_busy_spans(trace: Trace, *, most: int) -> tuple[Floats, Floats] | None:
    """The starts and ends of the spans of raised power, or None if it has no clear two levels.

    Averaging takes away a fast meter's noise but blurs short spans, so the finest averaging is
    used that shows the two levels about as clearly as any.
    """
    integral = Integral(trace)
    counts = [min(len(trace.time_s) - 1, _MOST_BINS)]
    while counts[-1] >= 2 * _FEWEST_BINS:
        counts.append(counts[-1] // 2)
    edges = (np.linspace(trace.time_s[0], trace.time_s[-1], count + 1) for count in counts)
    splits = [_split(integral.means(edges_s).power_w, edges_s) for edges_s in edges]
    usable = [split for split in splits if split and len(split.start_s) <= most]
    enough = max((split.clarity for split in usable), default=0) - _NEARLY_AS_CLEAR
    best = next((split for split in usable if split.clarity >= enough), None)
    if best is None:
        return None
    lasts_s, least_s = best.end_s - best.start_s, 0.0
    if isinstance(trace, CounterTrace):  # whose brief highs are energy that was counted late
        least_s = min(3 * mean_interval_s(trace), lasts_s.max() / 4)
    return best.start_s[lasts_s >= least_s], best.end_s[lasts_s >= least_s]


def _split(power_w: Floats, edges_s: Floats) -> _Split | None:
    if len(power_w) < 4 or np.ptp(power_w) <= 1e-6 * np.abs(power_w).max():
        return None
    # Otsu's method: the cut that leaves the least variance within the two groups.
    ordered = np.sort(power_w)
    below = np.arange(1, len(ordered))
    explained = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(ordered) - below))
    low, high = np.split(ordered, [np.argmax(explained) + 1])
    if len(high) < 3 or np.median(high) - np.median(low) < _LEAST_CONTRAST * spread(low):
        return None
    # The outer quartiles, as a slow sensor spends much of its time between the two levels.
    idle_w, busy_w = np.quantile(low, 0.25), np.quantile(high, 0.75)
    level = np.pad((power_w - idle_w) / (busy_w - idle_w), 1)
    time_s = np.r_[edges_s[0], (edges_s[1:] + edges_s[:-1]) / 2, edges_s[-1]]
    # Cut half way up, a span is shifted by a sensor's lag but keeps its length.
    before = np.flatnonzero(np.diff(level > 0.5))
    share = (0.5 - level[before]) / (level[before + 1] - level[before])
    crossing_s = time_s[before] + share * (time_s[before + 1] - time_s[before])
    return _Split(crossing_s[0::2], crossing_s[1::2], explained.max() / ordered.var())
