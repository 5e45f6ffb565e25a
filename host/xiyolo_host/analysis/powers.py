"""The watts under load and at idle, as far as a trace can tell them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from xiyolo_host.analysis import cautions
from xiyolo_host.analysis.fitting import fit_load
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.net_power import net_power, student_95
from xiyolo_host.analysis.preparation import at_resolution, mean_interval_s
from xiyolo_host.analysis.scatter import spread
from xiyolo_host.analysis.trace import Blocks, Trace

_FEWEST_SAMPLES = 3
_FEWEST_TO_FIT = 10
_FAST_METER_S = 0.015
_BATCHES = 8
_MOST_RATE_SPREAD = 0.05


class Watts(NamedTuple):
    value: float
    half_width: float


@dataclass(frozen=True)
class Powers:
    warnings: list[str]
    loaded: Watts | None
    """Idle included."""
    net: Watts | None = None
    idle_w: float | None = None
    fitted: Trace | None = None
    details: dict[str, Any] = field(default_factory=dict)


def powers_of(
    trace: Trace, integral: Integral, busy: Blocks, known_response: Mapping[str, Any] | None
) -> Powers:
    samples, load = at_resolution(trace, integral, busy)
    span = np.searchsorted(load.start_s, samples.time_s, side="right") - 1
    under_load = np.count_nonzero((span >= 0) & (samples.time_s <= load.end_s[span]))
    if under_load < _FEWEST_SAMPLES or len(span) < _FEWEST_TO_FIT:
        return Powers([cautions.FEW_SAMPLES], None)
    plain = _plain_mean(integral, busy)
    is_fast = mean_interval_s(trace) < _FAST_METER_S
    if len(span) - under_load < _FEWEST_SAMPLES:
        # Rests that are too short for the sensor to show would dilute the mean.
        return Powers([cautions.NO_IDLE], plain if is_fast or load.duty.min() > 0.9 else None)

    fit = fit_load(samples, load, known_response)
    net = net_power(fit, _is_uneven(busy))
    if net is None or net.watts <= 0:
        unlagged = Watts(fit.best.watts + fit.idle_w, plain.half_width)
        reason = cautions.NO_RISE if net else cautions.NO_IDLE
        return Powers([reason], plain if is_fast else unlagged)

    loaded = Watts(net.watts + net.idle_w, net.half_width_w)
    details: dict[str, Any] = {"method": net.method, "blocks": len(load)}
    if net.watts > net.half_width_w:
        details["sensor_response"] = fit.response.to_json()
        warnings = cautions.of_delay(fit.response.delay_s)
    else:
        warnings = [cautions.WITHIN_NOISE]
        loaded = plain if is_fast else loaded
    fitted = Trace(samples.time_s, net.baseline_w + net.watts * fit.best.shape)
    net_w = Watts(net.watts, net.half_width_w)
    return Powers(warnings, loaded, net_w, net.idle_w, fitted, details)


def _is_uneven(busy: Blocks) -> bool:
    """Blocks that ran at different speeds drew different power, and the higher are no bursts."""
    rates_hz = busy.inferences / (busy.end_s - busy.start_s)
    is_spread = spread(rates_hz) > _MOST_RATE_SPREAD * np.median(rates_hz)
    return bool(is_spread and np.median(busy.inferences) > 1)


def _plain_mean(integral: Integral, busy: Blocks) -> Watts:
    """The mean power within the blocks, with an interval from equal batches of their time."""
    before_j, after_j = integral.up_to_j(busy.start_s), integral.up_to_j(busy.end_s)
    busy_s, energy_j = np.cumsum(busy.end_s - busy.start_s), np.cumsum(after_j - before_j)
    cuts_s = np.linspace(0, busy_s[-1], _BATCHES + 1)
    block = np.searchsorted(busy_s, cuts_s)
    cut_j = integral.up_to_j(busy.end_s[block] - (busy_s[block] - cuts_s))
    batches_w = np.diff(energy_j[block] - (after_j[block] - cut_j)) / np.diff(cuts_s)
    error_w = np.std(batches_w, ddof=1) / np.sqrt(_BATCHES)
    return Watts(float(batches_w.mean()), student_95(_BATCHES - 1) * float(error_w))
