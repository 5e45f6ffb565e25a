"""Deals marks to the segments of a log that they lie in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.preparation import mean_interval_s
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.traces.log import Clock


def blocks_within(blocks: Blocks, trace: Trace) -> Blocks:
    """The blocks that the trace covers, to within one sample at its ends."""
    first_s, last_s = trace.time_s[[0, -1]]
    slack_s = mean_interval_s(trace)
    middle_s = (blocks.start_s + blocks.end_s) / 2
    inside = (blocks.start_s >= first_s - slack_s) & (blocks.end_s <= last_s + slack_s)
    inside &= (first_s <= middle_s) & (middle_s < last_s)
    return Blocks(blocks.start_s[inside], blocks.end_s[inside], blocks.inferences[inside])


def count_inside(blocks: Blocks, traces: Sequence[Trace]) -> int:
    return sum(len(blocks_within(blocks, trace)) for trace in traces)


def check_inside(path: Path, blocks: Blocks, traces: Sequence[Trace], clock: Clock) -> None:
    """Refuse blocks that do not each lie in exactly one of the log's segments."""
    held = count_inside(blocks, traces)
    if held == len(blocks):
        return
    if held > len(blocks):
        raise XiyoloError(
            f"The clock of {path} restarts, so the marks fit more than one of its segments. "
            "Choose one with --segment."
        )
    first_s, last_s = min(t.time_s[0] for t in traces), max(t.time_s[-1] for t in traces)
    if first_s <= blocks.start_s[0] and blocks.end_s[-1] <= last_s:
        raise XiyoloError(
            f"{len(blocks) - held} of the marks lie outside the segments of {path}: they cross a "
            "gap or a change of arming. Remove them, or allow a longer gap with --max-gap."
        )
    spans = np.array([blocks.start_s[0], blocks.end_s[-1], first_s, last_s]) + clock.origin_s
    raise XiyoloError(
        "The marks ({:.3f} to {:.3f} s) lie outside the trace of {path} ({:.3f} to {:.3f} s). "
        "If they are on another clock, give the seconds to add to them with --offset.".format(
            *spans, path=path
        )
    )
