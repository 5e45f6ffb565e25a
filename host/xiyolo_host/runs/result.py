"""The result that a run gives. `measure` and `replay` both come here."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from xiyolo_agent.pacing import can_lock
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.results import Result
from xiyolo_host.runs.findings import details_of, warnings_of
from xiyolo_host.runs.reading import read_run
from xiyolo_host.runs.run import Run

MOST_DROPPED_SHARE = 0.1
_SAMPLE_HALF_PERIOD_S = 0.05
_MARK_ROUNDING_S = 1e-4


def result_of_run_file(path: Path | str, *, gain: float | None = None) -> Result:
    """`gain` replaces the one that the run was measured with."""
    return result_of_run(read_run(path), gain=gain)


def result_of_run(run: Run, *, gain: float | None = None, until_s: float | None = None) -> Result:
    """Of the run so far, or up to `until_s`. A run that failed gives `error` and no figures."""
    conditions = run.conditions if gain is None else replace(run.conditions, gain=gain)
    name = run.header["model"]
    try:
        _check_sound(run)
        trace, blocks = _trace_and_blocks(run, conditions.gain, until_s)
        known_response = run.request.get("known_response")
        dithered = conditions.fps is not None and can_lock(conditions.fps)
        result = summarise(name, trace, blocks, known_response=known_response, dithered=dithered)
        result = _with_runner_figures(result, run, len(blocks))
        result = replace(
            result,
            stopped_by=run.end.get("reason"),
            details=result.details | details_of(run),
            warnings=(*warnings_of(run, result), *result.warnings),
        )
    except XiyoloError as error:
        result = Result(name, error=str(error))
    return replace(
        result,
        device=run.request.get("device") or conditions.board,
        delegate=conditions.delegate,
        precision=conditions.precision,
        simulated=conditions.simulated,
        run_file=str(run.path),
        untrained=run.request.get("untrained"),
        model_sha256=run.header.get("model_sha256"),
        conditions=conditions,
    )


def _check_sound(run: Run) -> None:
    if run.error and run.error["kind"] != "stopped":
        raise XiyoloError(run.error["message"])
    dropped = run.end.get("dropped_samples", 0)
    if dropped > MOST_DROPPED_SHARE * (dropped + len(run.time_s)):
        raise XiyoloError(
            f"The run is invalid: {dropped} of the sensor's {dropped + len(run.time_s)} readings "
            "were zero or unknown. Check its cable, and try `xiyolo-host doctor`."
        )


def _trace_and_blocks(run: Run, gain: float, until_s: float | None) -> tuple[Trace, Blocks]:
    time_s, power_w = np.array(run.time_s), gain * np.array(run.power_w)
    marks_s = [block[key] for block in run.blocks for key in ("start_s", "end_s")]
    if (np.diff(time_s) < 0).any() or (np.diff(marks_s) < -_MARK_ROUNDING_S).any():
        raise XiyoloError(f"{run.path} is damaged: its times are out of order.")
    # The load of a block that never ended has no marks, and would pass for idle.
    unfinished_s = run.load_starts_s[len(run.blocks) :]
    last_s = min([until_s or run.end.get("time_s", np.inf), *unfinished_s])
    kept = time_s <= last_s
    if run.request.get("host_shares_device"):
        # While the agent waits for a verdict, this sensor sees the host working it out.
        for pause_s, resume_s in zip(run.cycle_ends_s, run.load_starts_s[1:], strict=False):
            if resume_s - pause_s > _SAMPLE_HALF_PERIOD_S / 5:
                kept &= (time_s < pause_s - _SAMPLE_HALF_PERIOD_S) | (time_s > resume_s)
    time_s, power_w = time_s[kept], power_w[kept]
    whole = [block for block in run.blocks if len(time_s) and block["start_s"] < time_s[-1]]
    if not whole:
        raise XiyoloError("The run ended before its first block of load was recorded.")
    start_s, end_s = (np.array([block[key] for block in whole]) for key in ("start_s", "end_s"))
    if any(block["inferences"] is None for block in whole):
        inferences = 1000 * (end_s - start_s) / run.header["latency_ms"]
    else:
        inferences = np.array([block["inferences"] for block in whole], dtype=float)
    # Where the samples stop within the last block, only its sampled part counts.
    sampled_end_s = np.minimum(end_s, time_s[-1])
    inferences *= (sampled_end_s - start_s) / (end_s - start_s)
    return Trace(time_s, power_w), Blocks(start_s, sampled_end_s, inferences)


def _with_runner_figures(result: Result, run: Run, whole_blocks: int) -> Result:
    """The runner timed each inference, which the marks of a paced block cannot tell."""
    assert result.evidence
    readings = [each for each in run.health if each["temperature_c"] is not None]
    if readings:
        time_s, temperature_c = np.array([(r["time_s"], r["temperature_c"]) for r in readings]).T
        evidence = replace(result.evidence, temperature_time_s=time_s, temperature_c=temperature_c)
        result = replace(result, evidence=evidence)
    result = replace(result, peak_memory_mb=run.end.get("peak_memory_mb"))
    blocks = run.blocks[:whole_blocks]
    if any(block["inferences"] is None for block in blocks):
        return replace(result, inferences=None)
    counts = np.array([block["inferences"] for block in blocks])
    sample_sizes = np.array([len(block["latencies_ms"]) for block in blocks])
    p50, p90, p99 = np.percentile(
        np.concatenate([block["latencies_ms"] for block in blocks]),
        [50, 90, 99],
        weights=np.repeat(counts / sample_sizes, sample_sizes),
        method="inverted_cdf",
    ).tolist()
    mean_ms = float(np.average([block["latency_ms"] for block in blocks], weights=counts))
    return replace(
        result, latency_ms=mean_ms, latency_p50_ms=p50, latency_p90_ms=p90, latency_p99_ms=p99
    )
