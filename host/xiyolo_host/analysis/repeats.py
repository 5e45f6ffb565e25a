"""Loggers that poll faster than their sensor updates, and so write each reading several times."""

import numpy as np

from xiyolo_estimator.arrays import Indices
from xiyolo_host.analysis.trace import Trace

_FEWEST_POLLS = 1.4
_LEAST_ON_BEAT = 0.8


def fresh_samples(trace: Trace, fewest_changes: int) -> Indices | None:
    """The first sample after each update. None unless the values change only on a slow beat."""
    time_s, values = trace.time_s, trace.power_w
    is_changed = values[1:] != values[:-1]
    if not fewest_changes <= np.count_nonzero(is_changed) < len(values) / _FEWEST_POLLS:
        return None
    changes = np.flatnonzero(is_changed) + 1
    poll_s, holds_s = (time_s[-1] - time_s[0]) / (len(time_s) - 1), np.diff(time_s[changes])
    shortest_s = np.quantile(holds_s, 0.05)
    beat_s = holds_s[holds_s <= max(shortest_s + 1.5 * poll_s, 1.2 * shortest_s)].mean()
    # A coarse reading that flickers between two steps also repeats, but for any length of time.
    is_on_beat = np.abs(holds_s - beat_s) < max(poll_s, beat_s / 10)
    if beat_s < _FEWEST_POLLS * poll_s or is_on_beat.mean() < _LEAST_ON_BEAT:
        return None
    # An update that gave the same value again counts too, as do those before the first change.
    ends = np.unique(np.r_[0, changes, len(values) - 1])
    counts = np.append(0, np.cumsum(np.maximum(np.round(np.diff(time_s[ends]) / beat_s), 1)))
    return np.unique(np.interp(np.arange(counts[-1] + 1), counts, ends).round().astype(np.intp))
