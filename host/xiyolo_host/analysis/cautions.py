"""Findings that make a result less certain than its interval says. Each is worded here."""

import numpy as np

from xiyolo_host.analysis.trace import Blocks

NO_IDLE = (
    "Net energy is not known, as the trace holds too little idle time to tell load from idle. "
    "Record a few seconds of rest before and after the load."
)
FEW_SAMPLES = (
    "Net energy is not known, as too few power samples fall within the load. "
    "Run the model for longer, or sample faster."
)
NO_RISE = (
    "Net energy is not known, as power does not rise while the model runs. "
    "Check that the sensor feeds the processor, and that the marks are on its clock."
)
WITHIN_NOISE = (
    "Net energy cannot be told from zero, as the idle power varies as much as the load adds. "
    "Measure for longer, in more blocks."
)

_MOST_LATENCY_DRIFT = 0.15
_LONGEST_DELAY_S = 0.7


def of_delay(delay_s: float) -> list[str]:
    if abs(delay_s) < _LONGEST_DELAY_S:
        return []
    return [
        f"Power follows the marks by {delay_s:+.1f} s, which was allowed for. "
        "If the marks are on another clock, set --offset."
    ]


def of_pace(blocks: Blocks, interval_s: float) -> list[str]:
    """A pace shows as a whole number of inferences a second, the same in every block."""
    if np.median(blocks.inferences) > 1:
        rates_hz = blocks.inferences / np.maximum(blocks.end_s - blocks.start_s, 1e-9)
    elif len(blocks) > 10:
        rates_hz = 1 / np.maximum(np.diff(blocks.start_s), 1e-9)
    else:
        return []
    pace_hz = round(float(np.median(rates_hz)))
    is_paced = pace_hz <= 240 and np.mean(np.abs(rates_hz - pace_hz) < 0.02) > 0.7
    frames_a_sample = pace_hz * interval_s
    is_locked = abs(frames_a_sample - round(frames_a_sample)) < 0.005 * frames_a_sample
    if not (is_paced and is_locked):
        return []
    return [
        f"A pace of {pace_hz} a second is a multiple of the sensor's {1 / interval_s:.3g} Hz, so "
        "the sensor may see only one part of each frame, and be far off. "
        f"Use an uneven pace such as {pace_hz * 0.97:.3g}."
    ]


def of_latency(blocks: Blocks) -> list[str]:
    third = len(blocks) // 3
    if third < 2:
        return []
    counted = blocks.inferences > 0
    latency_ms = 1000 * (blocks.end_s - blocks.start_s)[counted] / blocks.inferences[counted]
    if len(latency_ms) < third:
        return []
    early_ms, late_ms = np.median(latency_ms[:third]), np.median(latency_ms[-third:])
    if abs(late_ms - early_ms) <= _MOST_LATENCY_DRIFT * early_ms:
        return []
    return [
        f"Latency drifted from {early_ms:.3g} to {late_ms:.3g} ms during the run, so the figures "
        "mix two states. Look for heat, or for other jobs on the board."
    ]
