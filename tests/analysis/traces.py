"""Traces with a known truth, from sensors other than the drone's, built on a 1 ms grid."""

import numpy as np
from scipy.signal import lfilter

from xiyolo_host.analysis.trace import Blocks, Trace

GRID_S = 0.001
IDLE_W = 100.0
LOAD_W = 50.0


def blocks_of(spans_s, latency_s=0.0137):
    start_s, end_s = np.array(spans_s, dtype=float).T
    return Blocks(start_s, end_s, (end_s - start_s) / latency_s)


def jittered(count, block_s, seed=0):
    lengths_s = np.random.default_rng(seed).uniform(0.7 * block_s, 1.3 * block_s, 2 * count)
    return blocks_of((2 + np.cumsum(lengths_s)).reshape(-1, 2))


def recorded(blocks, interval_s=0.2, *, seconds=None, unrest=0.0, noise_w=0.1, seed=0, **sensor):
    """The trace, and the true mean watts that the load added. `unrest` is the load's own wobble."""
    random = np.random.default_rng(seed)
    grid_s = np.arange(0, seconds or blocks.end_s[-1] + 5, GRID_S)
    is_on = np.searchsorted(blocks.start_s, grid_s) > np.searchsorted(blocks.end_s, grid_s)
    wobble = lfilter([0.045], [1, -0.999], random.normal(size=len(grid_s)))
    load_w = LOAD_W * is_on * (1 + unrest * wobble)
    time_s = np.arange(interval_s / 3, grid_s[-1], interval_s)
    power_w = IDLE_W + sensed(time_s, grid_s, load_w, **sensor)
    return Trace(time_s, power_w + random.normal(0, noise_w, len(time_s))), load_w[is_on].mean()


def sensed(time_s, grid_s, load_w, window_s=GRID_S, tau_s=GRID_S / 100, delay_s=0.0):
    kept = np.exp(-GRID_S / tau_s)
    energy_j = np.cumsum(lfilter([1 - kept], [1, -kept], load_w)) * GRID_S
    now_j, before_j = (np.interp(time_s - delay_s - s, grid_s, energy_j) for s in (0, window_s))
    return (now_j - before_j) / window_s


def watts_interval(result):
    return result.net_mj_low / result.latency_ms, result.net_mj_high / result.latency_ms
