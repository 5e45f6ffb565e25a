"""The results of one log: its segments, their blocks, and the analysis of each."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Trace
from xiyolo_host.conditions import Conditions
from xiyolo_host.results import Result
from xiyolo_host.traces.busy import find_busy_spans
from xiyolo_host.traces.dealing import blocks_within, check_inside, count_inside
from xiyolo_host.traces.formats import read_log
from xiyolo_host.traces.log import Log
from xiyolo_host.traces.marks import Marks, read_marks, share_out
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.segments import Segment, split_log


def results_of_log(name: str, options: LogOptions) -> list[Result]:
    """One result for each segment of the log at `name`, which has at most one marks file."""
    path, gain = Path(name), options.gain or 1.0
    with np.errstate(all="ignore"):  # samples that overflow are counted and left out
        log = read_log(path, options)
        if gain != 1:
            log.readings *= gain
        segments, cut_warnings = split_log(path, log, options.max_gap_s)
    if (options.segment or 0) > len(segments):
        raise XiyoloError(f"{path} has no --segment {options.segment}, only {len(segments)}.")
    chosen = [segments[options.segment - 1]] if options.segment else segments
    marks = _marks(path, log, chosen, options)
    if marks and count_inside(marks.blocks, [s.trace for s in chosen]) != len(marks.blocks):
        check_inside(path, marks.blocks, [segment.trace for segment in segments], log.clock)
    warnings = (*log.warnings, *cut_warnings, *(marks.warnings if marks else ()))
    if options.offset_s and not options.marks_files:
        warnings += ("--offset moves the marks of --marks, and none were given.",)
    source = f"{log.source}; {marks.description}" if marks and marks.description else log.source
    results = []
    for segment in chosen:
        result = _summarise(name, segment.trace, marks)
        if segment.counted_j is not None and result.duration_s:
            energy_j = float(segment.counted_j)
            result = replace(result, energy_j=energy_j, mean_power_w=energy_j / result.duration_s)
        start_s = float(segment.trace.time_s[0] + log.clock.origin_s)
        where = {"samples": len(segment.trace.time_s), "start_s": start_s}
        results.append(
            replace(
                result,
                segment=segment.label,
                source=source,
                conditions=Conditions(sensor=log.sensor, gain=gain),
                details=result.details | where | log.details,
                warnings=(*warnings, *result.warnings),
            )
        )
        warnings = ()  # the log's own are said once
    return results


def _summarise(name: str, trace: Trace, marks: Marks | None) -> Result:
    blocks = blocks_within(marks.blocks, trace) if marks else None
    result = summarise(name, trace, blocks or None)
    if not blocks or len(blocks) == 1 or np.any(blocks.inferences != 1):
        return result
    p50, p90, p99 = np.percentile(1000 * (blocks.end_s - blocks.start_s), [50, 90, 99]).tolist()
    return replace(result, latency_p50_ms=p50, latency_p90_ms=p90, latency_p99_ms=p99)


def _marks(path: Path, log: Log, segments: list[Segment], options: LogOptions) -> Marks | None:
    if options.marks_files:
        return read_marks(options.marks_files[0], log.clock, options)
    if log.blocks:
        return Marks(log.blocks, "")
    if options.inferences and len(segments) > 1:
        raise XiyoloError(
            f"{path} has {len(segments)} segments. Say in which the {options.inferences} "
            "inferences ran with --segment, or give --marks."
        )
    return _marks_from_power(segments[0].trace, options.inferences) if options.inferences else None


def _marks_from_power(trace: Trace, inferences: int) -> Marks:
    if spans := find_busy_spans(trace, most=inferences):
        return Marks(
            share_out(*spans, inferences), f"busy spans found in the power: {len(spans[0])}"
        )
    warning = (
        "The power shows no clear idle and busy levels, so the inferences were spread over the "
        "whole log. Give --marks to say when they ran."
    )
    whole = share_out(trace.time_s[:1], trace.time_s[-1:], inferences)
    return Marks(whole, "the whole log taken as busy", (warning,))
