"""What a run shows besides its energy, and what its reader should be warned of."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from xiyolo_agent.cpu_mode import PITMODE
from xiyolo_host.analysis.stopping import half_width_percent, meets_tolerance
from xiyolo_host.results import Result
from xiyolo_host.runs.run import Run

DRIFT_SHARE = 0.1
FEWEST_BLOCKS_FOR_DRIFT = 6
THROTTLED_SHARE = 0.05
HOT_START_C = 70.0
PACE_KEPT_SHARE = 0.95
FINEST_PERCENT = 1.0


def details_of(run: Run) -> dict[str, Any]:
    temperatures_c = _temperatures_c(run)
    return {
        "measured": "inference alone, on the sensor's rail",
        "blocks": len(run.blocks),
        "output_check": run.request.get("output_check", "unchecked"),
        "refused_ops": run.header.get("refused_ops", []),
        "dropped_samples": run.end.get("dropped_samples"),
        "start_temperature_c": temperatures_c[0] if temperatures_c else None,
        "peak_temperature_c": max(temperatures_c, default=None),
        "throttled": _throttled(run),
        "latency_drift_percent": None if (drift := _drift(run)) is None else 100 * drift,
    }


def warnings_of(run: Run, result: Result) -> Iterator[str]:
    header = run.header
    yield from run.request.get("notes", [])
    if not run.end:
        yield f"The run was cut off; this is from its {len(run.blocks)} finished blocks."
    tolerance = run.request.get("tolerance_percent")
    timed_out = run.end.get("reason") == "max-seconds"
    if tolerance and timed_out and not meets_tolerance(result, tolerance):
        reached = half_width_percent(result)
        advice = "Allow more time, or quieten the board."
        if tolerance < FINEST_PERCENT:
            advice = f"No length of run gets much below {FINEST_PERCENT:g}%."
        yield (
            f"Stopped by --max-seconds {f'at ±{reached:.1f}%' if reached else 'with no interval'}, "
            f"short of the tolerance of {tolerance:g}%. {advice}"
        )
    if header.get("split"):
        share = header["delegated_share"]
        yield (
            f"The graph is split: the {header['delegate']} took "
            f"{'part' if share is None else f'{share:.0%}'} of the ops and the CPU the rest "
            f"({', '.join(header['refused_ops']) or 'the runner does not say which'})."
        )
    if header.get("cpu_mode") == PITMODE:
        yield "The clocks show pitmode, the slow mode of a disarmed VOXL: flight will be faster."
    if any(block["inferences"] is None for block in run.blocks):
        yield (
            f"{header['runner']} counts no inferences, so the latency is that of its warm-up. "
            "The interval does not cover a change of speed after that."
        )
    yield from _heat_warnings(run)
    if (fps := run.plan.get("fps")) and result.inferences:
        kept_fps = result.inferences / sum(b["end_s"] - b["start_s"] for b in run.blocks)
        if kept_fps < PACE_KEPT_SHARE * fps:
            yield f"The model is too slow for {fps:g} frames a second: it ran {kept_fps:.1f}."


def _heat_warnings(run: Run) -> Iterator[str]:
    temperatures_c = _temperatures_c(run)
    heat = f", from {temperatures_c[0]:.0f} to {temperatures_c[-1]:.0f} C" if temperatures_c else ""
    if temperatures_c and temperatures_c[0] > HOT_START_C:
        yield f"The board was still at {temperatures_c[0]:.0f} C when the run began."
    if _throttled(run):
        yield f"The board throttled: its clocks were lowered during the run{heat}."
    drift = _drift(run)
    # Flat out, the analysis sees drift in the marks; a pace hides it there.
    if run.plan.get("fps") and drift and abs(drift) > DRIFT_SHARE:
        yield (
            f"Latency drifted by {drift:+.0%} during the run{heat}, so the figures are a mean of "
            "unlike states. Heat or another program is the usual cause."
        )


def _temperatures_c(run: Run) -> list[float]:
    return [each["temperature_c"] for each in run.health if each["temperature_c"] is not None]


def _drift(run: Run) -> float | None:
    """The latency of the last third of the blocks against that of the first."""
    latencies_ms = [block["latency_ms"] for block in run.blocks if block["latency_ms"]]
    if len(latencies_ms) < FEWEST_BLOCKS_FOR_DRIFT:
        return None
    third = len(latencies_ms) // 3
    return float(median(latencies_ms[-third:]) / median(latencies_ms[:third]) - 1)


def _throttled(run: Run) -> bool | None:
    """Whether a clock's limit fell, or a clock that should be pinned to its limit left it."""
    if not run.health or not run.health[0]["clock_limits_mhz"]:
        return None
    pinned = run.header.get("cpu_mode") == "performance" and run.header["board"] == "VOXL 2"
    return any(
        each["clocks_mhz" if pinned else "clock_limits_mhz"].get(core, first_mhz)
        < (1 - THROTTLED_SHARE) * first_mhz
        for core, first_mhz in run.health[0]["clock_limits_mhz"].items()
        for each in run.health
    )
