"""One trace and its blocks, summed up as a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.results import Evidence, Result


def summarise(
    model: str,
    trace: Trace,
    blocks: Blocks | None,
    *,
    known_response: Mapping[str, Any] | None = None,
) -> Result:
    """Every energy, power and latency figure that the trace and its blocks can tell."""
    from dataclasses import replace

    if len(trace.time_s) < 2 or trace.time_s[-1] <= trace.time_s[0]:
        raise XiyoloError("The trace needs power samples at two or more different times.")
    integral = Integral(trace)
    duration_s = float(trace.time_s[-1] - trace.time_s[0])
    whole = Result(
        model,
        duration_s=duration_s,
        energy_j=integral.whole_j,
        mean_power_w=integral.whole_j / duration_s,
        evidence=Evidence(trace, blocks),
    )
    if not blocks:
        return whole
    if blocks.start_s[0] < trace.time_s[0] or blocks.end_s[-1] > trace.time_s[-1]:
        raise XiyoloError("The marks lie outside the trace.")
    samples = trace
    if len(trace.time_s) > 20 * duration_s:
        count = max(20, int(duration_s * 10))
        samples = integral.means(np.linspace(trace.time_s[0], trace.time_s[-1], count))
    load, t, y = Load.of(blocks, 0.1), samples.time_s, samples.power_w
    fits = []
    for kind, shape in (("lag", load.lagged), ("mean", load.moving_mean)):
        for delay_s in np.arange(-0.1, 0.5, 0.05):
            for width_s in (0.05, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0, 1.2):
                design = np.c_[shape(t - delay_s, width_s), np.ones(len(t))]
                beta = np.linalg.lstsq(design, y)[0]
                fits.append((np.var(y - design @ beta), kind, delay_s, width_s, beta, design))
    variance, kind, delay_s, width_s, beta, design = min(fits, key=lambda fit: fit[0])
    inferences = float(blocks.inferences.sum())
    latency_ms = float(1000 * (blocks.end_s - blocks.start_s).sum() / inferences)
    half_mj = float(6 * np.sqrt(variance / len(t) / (np.var(design[:, 0]) + 1e-12))) * latency_ms
    net_mj, total_mj = float(beta[0]) * latency_ms, float(beta.sum()) * latency_ms
    return replace(
        whole,
        inferences=round(inferences),
        latency_ms=latency_ms,
        net_mj=net_mj,
        net_mj_low=net_mj - half_mj,
        net_mj_high=net_mj + half_mj,
        total_mj=total_mj,
        total_mj_low=total_mj - half_mj,
        total_mj_high=total_mj + half_mj,
        net_power_w=float(beta[0]),
        idle_power_w=float(beta[1]),
        details={"sensor_response": {"kind": kind, "delay_s": float(delay_s), "width_s": width_s}},
        evidence=Evidence(trace, blocks, Trace(t, design @ beta)),
    )
