"""A simulated board, seen through the drone's Power Module and autopilot.

The chip averages for 35 ms. The autopilot polls it every 100 ms, filters with a 0.5 s lag, and
reports five times a second in steps of 10 mA at 12 V. Bursts have exponentially
distributed heights, lengths and gaps.
"""

import numpy as np
from scipy.signal import lfilter

from xiyolo_agent import schedule
from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.simulation.scenario import Noise

_CONVERSION_S = 0.0352
_POLL_S = 0.1
_REPORT_S = 0.2
_FILTER_TAU_S = 0.5
_STEP_W = 0.12
_SETTLING_S = 5.0


def random_latency_s(seed: int) -> float:
    return float(np.exp(np.random.default_rng([seed, 1]).uniform(np.log(0.035), np.log(0.7))))


def planned_blocks(seconds: float, seed: int, block_s: float = schedule.DEFAULT_BLOCK_S) -> Blocks:
    """The agent's schedule, in whole inferences, for as long as its tail fits in `seconds`."""
    latency_s = random_latency_s(seed)
    rows, start_s = [], schedule.LEAD_IDLE_S
    for load_s, idle_s in schedule.cycles(block_s, seed):
        inferences = np.ceil(load_s / latency_s)
        end_s = start_s + inferences * latency_s
        if end_s + schedule.TAIL_IDLE_S > seconds:
            break
        rows.append((start_s, end_s, inferences))
        start_s = end_s + idle_s
    return Blocks(*np.array(rows).T)


def simulate(noise: Noise, load_w: float, blocks: Blocks, seconds: float, seed: int) -> Trace:
    """What the agent would record while a load of `load_w` runs in these blocks."""
    random = np.random.default_rng([seed, 2])
    edges_s = np.arange(-_SETTLING_S - random.uniform(0, 1), seconds + 1, _CONVERSION_S)
    power_w = _background_w(noise, edges_s, random)
    power_w += load_w * _covered(blocks.start_s, blocks.end_s, edges_s)

    polls_s = np.arange(-_SETTLING_S + random.uniform(0.1, 0.2), seconds + 0.5, _POLL_S)
    polled_w = power_w[np.searchsorted(edges_s, polls_s) - 2]
    gain = _POLL_S / (_FILTER_TAU_S + _POLL_S)
    filtered_w = polled_w[0] + lfilter([gain], [1, gain - 1], polled_w - polled_w[0])

    # Reports run on a clock of their own, and are stamped when they arrive.
    period_s = _REPORT_S * random.uniform(0.999, 1.001)
    reports_s = np.arange(random.uniform(0, _REPORT_S), seconds, period_s)
    reported_w = filtered_w[np.searchsorted(polls_s, reports_s) - 1] // _STEP_W * _STEP_W
    return Trace(reports_s + random.uniform(0, 0.01, len(reports_s)), reported_w)


def _background_w(noise: Noise, edges_s: Floats, random: np.random.Generator) -> Floats:
    count = len(edges_s) - 1
    kept = np.exp(-_CONVERSION_S / noise.wander_s)
    kicks = random.normal(size=count) * np.append(1, np.full(count - 1, np.sqrt(1 - kept**2)))
    phase = 2 * np.pi * (edges_s[1:] / random.uniform(600, 1800) + random.uniform())
    power_w: Floats = (
        random.uniform(3.5, 7)
        + noise.white_w * random.normal(size=count)
        + noise.wander_w * lfilter([1], [1, -kept], kicks)
        + noise.drift_w * np.sin(phase)
    )
    for _ in range(random.poisson(np.ptp(edges_s) / noise.burst_every_s)):
        start_s = random.uniform(edges_s[0], edges_s[-1], 1)
        end_s = start_s + random.exponential(noise.burst_s)
        power_w += random.exponential(noise.burst_w) * _covered(start_s, end_s, edges_s)
    return power_w


def _covered(start_s: Floats, end_s: Floats, edges_s: Floats) -> Floats:
    """The share of each conversion that these spans cover."""
    after_s = np.cumsum(end_s - start_s)
    so_far_s = np.c_[after_s - (end_s - start_s), after_s].ravel()
    return np.diff(np.interp(edges_s, np.c_[start_s, end_s].ravel(), so_far_s)) / _CONVERSION_S
