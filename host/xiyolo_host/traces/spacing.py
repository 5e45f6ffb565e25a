"""What the spacing of a log's time stamps shows: gaps, restarts, and batches of samples."""

import numpy as np

from xiyolo_estimator.arrays import Floats, Indices

GAP_STEPS = 10
SHORTEST_GAP_S = 2.0
_SHORTEST_RESTART_S = 0.1
_SAMPLE = 20_000
_MOST_DEVICES = 16


def usual_step_s(time_s: Floats) -> float:
    """The median step between different stamps, from a sample of them."""
    stride = len(time_s) // _SAMPLE | 1
    steps = np.abs(time_s[1::stride] - time_s[:-1:stride])
    if not (steps > 0).any():
        steps = np.abs(np.diff(time_s))
    return float(np.quantile(steps[steps > 0], 0.5, method="lower")) if (steps > 0).any() else 0.0


def find_restarts(time_s: Floats) -> tuple[Indices, bool]:
    """The samples at which the clock starts again, and whether others are a little out of order."""
    falls = np.flatnonzero(time_s[1:] < time_s[:-1]) + 1
    if not len(falls):
        return falls, False
    limit_s = max(_SHORTEST_RESTART_S, GAP_STEPS * usual_step_s(time_s))
    is_restart = time_s[falls - 1] - time_s[falls] > limit_s
    is_restart |= (time_s[falls] <= time_s[0]) & (falls > 2)
    return falls[is_restart], not is_restart.all()


def find_gaps(time_s: Floats, max_gap_s: float | None) -> Indices:
    """The samples that follow a long gap. A stretch that is sampled more slowly has none."""
    limit_s = max_gap_s or max(SHORTEST_GAP_S, GAP_STEPS * usual_step_s(time_s))
    long = np.concatenate(
        [  # in pieces, as fresh memory costs more than the arithmetic
            start + np.flatnonzero(np.diff(time_s[start : start + _SAMPLE + 1]) > limit_s)
            for start in range(0, len(time_s), _SAMPLE)
        ]
    )
    if max_gap_s or not len(long):
        return long + 1
    last = len(time_s) - 2
    # The three steps on either side, mirrored at the log's ends.
    around = np.abs(last - np.abs(last - np.abs(long[:, None] + np.arange(-3, 4)))).clip(0, last)
    steps = time_s[around + 1] - time_s[around]
    return long[steps[:, 3] > GAP_STEPS * np.median(steps, axis=1)] + 1


def rows_a_turn(time_s: Floats) -> int:
    """How many rows come together at each tick, where that is always the same few; else 1."""
    head = time_s[:2000]
    firsts = _batch_starts(head[np.isfinite(head)])
    sizes = set() if firsts is None else set(np.diff(firsts))
    return int(sizes.pop()) if len(sizes) == 1 and max(sizes) <= _MOST_DEVICES else 1


def spread_batches(time_s: Floats) -> Floats | None:
    """Even times for samples that were stamped in batches or by a coarse clock; else None."""
    if _batch_starts(time_s[:_SAMPLE]) is None or (firsts := _batch_starts(time_s)) is None:
        return None
    even_s = np.linspace(time_s[0], time_s[-1], len(time_s))
    if np.abs(even_s[firsts] - time_s[firsts]).max() < 2 * np.median(np.diff(time_s[firsts])):
        return even_s
    anchors = np.append(firsts[:-1], len(time_s) - 1)
    return np.interp(np.arange(len(time_s)), anchors, time_s[anchors])


def _batch_starts(time_s: Floats) -> Indices | None:
    """The first sample of each batch, if nearly all lie in tight batches that come regularly."""
    steps = np.diff(time_s)
    if len(steps) < 5:
        return None
    pauses = np.flatnonzero(steps > steps.mean())
    if len(pauses) < 2:
        return None
    shortest_s, longest_s = np.quantile(steps[pauses], [0.1, 0.9])
    is_tight = steps[pauses].sum() > 0.75 * steps.sum()
    if is_tight and longest_s < 1.5 * shortest_s and np.quantile(np.diff(pauses), 0.1) >= 2:
        return np.append(0, pauses + 1)
    return None
