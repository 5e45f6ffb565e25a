"""Finds when a model ran from the power alone."""

import numpy as np

from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.trace import Floats, Trace

_MOST_BINS = 2000
_LEAST_CONTRAST = 5
"""The step from idle to busy, in standard deviations of the idle power."""


def find_busy_spans(trace: Trace) -> tuple[Floats, Floats] | None:
    """The starts and ends of the spans of raised power, or None if it has no clear two levels."""
    bins = min(len(trace.time_s) - 1, _MOST_BINS)
    edges_s = np.linspace(trace.time_s[0], trace.time_s[-1], bins + 1)
    means = Integral(trace).means(edges_s)
    power_w = means.power_w
    if bins < 4 or np.ptp(power_w) <= 1e-9 * np.abs(power_w).max():
        return None
    is_low = power_w <= _best_threshold_w(power_w)
    idle_w, busy_w = np.median(power_w[is_low]), np.median(power_w[~is_low])
    noise_w = 1.4826 * np.median(np.abs(power_w[is_low] - idle_w))
    if busy_w - idle_w < _LEAST_CONTRAST * noise_w:
        return None
    level = np.pad((power_w - idle_w) / (busy_w - idle_w), 1)
    time_s = np.r_[edges_s[0], means.time_s, edges_s[-1]]
    # A span is power above the half-way level, so that a lagging sensor shifts it but keeps its length.
    before = np.flatnonzero(np.diff(level > 0.5))
    share = (0.5 - level[before]) / (level[before + 1] - level[before])
    crossing_s = time_s[before] + share * (time_s[before + 1] - time_s[before])
    return crossing_s[0::2], crossing_s[1::2]


def _best_threshold_w(power_w: Floats) -> float:
    """Otsu's threshold: the cut that leaves the least variance within the two groups."""
    ordered = np.sort(power_w)
    below = np.arange(1, len(ordered))
    excess = np.cumsum(ordered - ordered.mean())[:-1]
    return float(ordered[np.argmax(excess**2 / (below * (len(ordered) - below)))])
