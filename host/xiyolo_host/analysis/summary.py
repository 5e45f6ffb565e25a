"""One trace and its blocks, summed up as a result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis import cautions
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.preparation import busy_spans, mean_interval_s
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.results import Evidence, Result


def summarise(
    model: str,
    trace: Trace,
    blocks: Blocks | None,
    *,
    known_response: Mapping[str, Any] | None = None,
    dithered: bool = False,
) -> Result:
    """Every energy, power and latency figure that the trace and its blocks can tell.

    `known_response` is `details["sensor_response"]` of an earlier result from the same sensor.
    It narrows the interval, and is passed over if this trace contradicts it.
    `dithered` says that frames came at random moments, so that their pace cannot alias.
    """
    if len(trace.time_s) != len(trace.power_w) or np.any(trace.time_s[1:] < trace.time_s[:-1]):
        raise XiyoloError("The trace needs one time for each power, in rising order. Sort it.")
    if len(trace.time_s) < 2 or trace.time_s[-1] <= trace.time_s[0]:
        raise XiyoloError("The trace needs power samples at two or more different times.")
    integral = Integral(trace)
    if not np.isfinite(integral.whole_j):
        raise XiyoloError("The trace holds a time or a power that is not a number. Remove it.")
    duration_s = float(trace.time_s[-1] - trace.time_s[0])
    result = Result(
        model,
        duration_s=duration_s,
        energy_j=integral.whole_j,
        mean_power_w=integral.whole_j / duration_s,
        evidence=Evidence(trace, blocks),
    )
    if not blocks:
        return result

    # The fit needs scipy, which a log without marks should not wait for.
    from xiyolo_host.analysis.powers import powers_of

    busy = busy_spans(trace, blocks)
    powers = powers_of(trace, integral, busy, known_response)
    doubts = [] if dithered else cautions.of_pace(busy, mean_interval_s(trace))
    doubts += cautions.of_latency(busy)
    result = replace(
        result,
        net_power_w=powers.net.value if powers.net else None,
        idle_power_w=powers.idle_w,
        details=powers.details,
        warnings=(*powers.warnings, *doubts),
        evidence=Evidence(trace, blocks, powers.fitted),
    )
    inferences = float(blocks.inferences.sum())
    if not 0 < inferences < np.inf:
        return result
    # Where inferences overlap, each has less of the busy time than its latency.
    busy_ms = 1000 * float(np.sum(busy.end_s - busy.start_s)) / inferences
    return replace(
        result,
        inferences=round(inferences),
        latency_ms=1000 * float(np.sum(blocks.end_s - blocks.start_s)) / inferences,
        **_energy_fields("net_mj", powers.net, busy_ms),
        **_energy_fields("total_mj", powers.loaded, busy_ms),
    )


def _energy_fields(name: str, watts: tuple[float, float] | None, busy_ms: float) -> dict[str, Any]:
    if watts is None:
        return {}
    value, half_width = watts
    return {
        name: value * busy_ms,
        f"{name}_low": (value - half_width) * busy_ms,
        f"{name}_high": (value + half_width) * busy_ms,
    }
