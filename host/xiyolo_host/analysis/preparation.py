"""Brings a trace and its blocks to the resolution at which they are fitted."""

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.repeats import fresh_samples
from xiyolo_host.analysis.trace import Blocks, CounterTrace, Rises, Trace

_COARSEST_BIN_S = 0.1
_BINS_A_SPAN = 10
_PLENTY_OF_BINS = 10_000
_MOST_BINS = 100_000
_FEWEST_UPDATES = 6


def busy_spans(trace: Trace, blocks: Blocks) -> Blocks:
    """The blocks with their overlaps counted once. Blocks that the trace misses are refused."""
    if not np.isfinite([blocks.start_s, blocks.end_s]).all():
        raise XiyoloError("A mark has no start or no end. Give every mark both.")
    if np.any(blocks.end_s < blocks.start_s) or np.any(blocks.inferences < 0):
        raise XiyoloError("A mark ends before it starts, or has a count below 0. Correct it.")
    first_s, last_s = trace.time_s[[0, -1]]
    slack_s = mean_interval_s(trace)
    if blocks.start_s.min() < first_s - slack_s or blocks.end_s.max() > last_s + slack_s:
        raise XiyoloError(
            f"The marks run from {blocks.start_s.min():.3f} to {blocks.end_s.max():.3f} s, outside "
            f"the trace's {first_s:.3f} to {last_s:.3f} s. If their clocks differ, set --offset."
        )
    order = np.argsort(blocks.start_s, kind="stable")
    end_s = np.maximum.accumulate(blocks.end_s[order])
    start_s = np.maximum(blocks.start_s[order], np.append(-np.inf, end_s[:-1]))
    lasts = end_s > start_s
    if not lasts.any():
        raise XiyoloError("Every mark ends when it starts. Give the times at which the model ran.")
    return Blocks(start_s[lasts], end_s[lasts], blocks.inferences[order][lasts])


def mean_interval_s(trace: Trace) -> float:
    return float(trace.time_s[-1] - trace.time_s[0]) / (len(trace.time_s) - 1)


def at_resolution(trace: Trace, integral: Integral, busy: Blocks) -> tuple[Trace, Load]:
    """Average a fast meter down, and join the blocks whose gaps the samples cannot show."""
    interval_s, duration_s = mean_interval_s(trace), trace.time_s[-1] - trace.time_s[0]
    back_to_back_s = min(np.median(busy.end_s - busy.start_s) / 10, _COARSEST_BIN_S)
    spans = Load.of(busy, max(back_to_back_s, 2 * interval_s))
    bin_s = max(_COARSEST_BIN_S, duration_s / _PLENTY_OF_BINS)
    bin_s = max(min(bin_s, spans.typical_span_s / _BINS_A_SPAN), duration_s / _MOST_BINS)
    if isinstance(trace, CounterTrace):
        bins = np.round((trace.read_s - trace.read_s[0]) / (bin_s / 1.5))
        kept = np.unique(bins, return_index=True)[1]
        rises = Rises.of(trace.read_s[kept], trace.read_j[kept])
        return rises, Load.of(busy, max(back_to_back_s, min(interval_s, bin_s)))
    # A trace with no noise also keeps its value, but changes only at the load's edges.
    fresh = fresh_samples(trace, 2 * len(spans) + _FEWEST_UPDATES)
    if fresh is not None and duration_s / len(fresh) > bin_s / 1.5:
        trace = Trace(trace.time_s[fresh], trace.power_w[fresh])
        interval_s = mean_interval_s(trace)
    if bin_s < 1.5 * interval_s:
        return _evenly_enough(trace), Load.of(busy, max(back_to_back_s, interval_s))
    edges_s = np.linspace(trace.time_s[0], trace.time_s[-1], max(round(duration_s / bin_s), 2) + 1)
    return integral.means(edges_s), Load.of(busy, max(back_to_back_s, bin_s))


def _evenly_enough(trace: Trace) -> Trace:
    """Samples that were stamped together count as one."""
    is_new = np.diff(trace.time_s, prepend=-np.inf) > mean_interval_s(trace) / 100
    first = np.flatnonzero(is_new)
    sizes = np.diff(first, append=len(is_new))
    return Trace(trace.time_s[first], np.add.reduceat(trace.power_w, first) / sizes)
