"""Ways to measure a load's watts. Each gives its estimate, its 95% half-width and its time."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.measurement.simulation import planned_blocks, simulate
from xiyolo_agent.schedule import TAIL_IDLE_S
from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis import stopping
from xiyolo_host.analysis.net_power import student_95
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.results import Result
from xiyolo_host.simulation.scenario import Noise

_SETTLING_S = 2.5
_FIRST_RUN_SEEDS = 1_000_000


class Trial(NamedTuple):
    noise: Noise
    load_w: float
    seed: int

    def record(self, blocks: Blocks, seconds: float) -> Trace:
        return simulate(self.noise, self.load_w, blocks, seconds, self.seed)

    def record_spans(self, spans_s: list[tuple[float, float]], seconds: float) -> Trace:
        start_s, end_s = np.array(spans_s, dtype=float).T
        return self.record(Blocks(start_s, end_s, np.ones(len(spans_s))), seconds)


class Outcome(NamedTuple):
    watts: float
    half_width_w: float
    seconds: float


def one_window(trial: Trial, seconds: float) -> Outcome:
    """10 s of idle, then the mean of one window of load."""
    trace = trial.record_spans([(10, seconds)], seconds)
    return _difference(_between(trace, 10, seconds), _between(trace, 0, 10), seconds)


def median_of_five(trial: Trial) -> Outcome:
    """10 s of idle, then the median of five windows of 10 s."""
    spans_s = [(start_s, start_s + 10.0) for start_s in np.arange(10, 68, 12)]
    trace = trial.record_spans(spans_s, 68)
    each_w = [_between(trace, *span).mean() - _between(trace, 0, 10).mean() for span in spans_s]
    return Outcome(float(np.median(each_w)), _half_width(each_w), 68)


def careful_window(trial: Trial, seconds: float) -> Outcome:
    """One window with idle on both sides, leaving out the time in which the sensor settles."""
    start_s, end_s = seconds / 4, 3 * seconds / 4
    trace = trial.record_spans([(start_s, end_s)], seconds)
    idle_w = np.append(_between(trace, 0, start_s), _between(trace, end_s + _SETTLING_S, seconds))
    return _difference(_between(trace, start_s + _SETTLING_S, end_s), idle_w, seconds)


def repeated_windows(trial: Trial) -> Outcome:
    """Three careful windows of 10 s, with 10 s of idle between them."""
    starts_s = (8, 28, 48)
    trace = trial.record_spans([(start_s, start_s + 10) for start_s in starts_s], 68)
    means_w = np.array([_between(trace, s + _SETTLING_S, s + 10).mean() for s in range(-2, 68, 10)])
    each_w = means_w[1::2] - (means_w[:-1:2] + means_w[2::2]) / 2
    return Outcome(float(each_w.mean()), _half_width(each_w), 68)


def blocks_for(trial: Trial, seconds: float, known: dict[str, Any] | None = None) -> Outcome:
    """XiYOLO for a fixed time."""
    return _outcome(_analyse(trial, seconds, known), seconds)


def blocks_until(trial: Trial, tolerance_percent: float, max_seconds: float) -> Outcome:
    """XiYOLO as `measure` runs it: until the interval is narrow enough, or time is up."""
    plan = planned_blocks(max_seconds, trial.seed)
    trace, fitted_at = trial.record(plan, max_seconds), 0
    for done in range(1, len(plan) + 1):
        if done == len(plan) or stopping.should_refit(done, fitted_at):
            seconds, fitted_at = plan.end_s[done - 1] + TAIL_IDLE_S, done
            so_far = trace.time_s <= seconds
            blocks = Blocks(plan.start_s[:done], plan.end_s[:done], plan.inferences[:done])
            result = summarise("", Trace(trace.time_s[so_far], trace.power_w[so_far]), blocks)
            if stopping.meets_tolerance(result, tolerance_percent):
                break
    return _outcome(result, seconds)


def remembered_response(trial: Trial) -> dict[str, Any] | None:
    """What one earlier run of 60 s on the same board, with other noise, learned of the sensor."""
    earlier = trial._replace(seed=_FIRST_RUN_SEEDS + trial.seed)
    return _analyse(earlier, 60, None).details.get("sensor_response")


def _analyse(trial: Trial, seconds: float, known: dict[str, Any] | None) -> Result:
    blocks = planned_blocks(seconds, trial.seed)
    return summarise("", trial.record(blocks, seconds), blocks, known_response=known)


def _outcome(result: Result, seconds: float) -> Outcome:
    """A run that gives no figure counts as 100% wrong, and as not covered."""
    half_width_percent = stopping.half_width_percent(result)
    if result.net_power_w is None or half_width_percent is None:
        return Outcome(0.0, 0.0, seconds)
    return Outcome(result.net_power_w, result.net_power_w * half_width_percent / 100, seconds)


def _between(trace: Trace, start_s: float, end_s: float) -> Floats:
    return trace.power_w[(trace.time_s >= start_s) & (trace.time_s < end_s)]


def _difference(loaded_w: Floats, idle_w: Floats, seconds: float) -> Outcome:
    """The usual interval, which takes the samples to be independent."""
    error_w = np.sqrt(loaded_w.var(ddof=1) / len(loaded_w) + idle_w.var(ddof=1) / len(idle_w))
    return Outcome(float(loaded_w.mean() - idle_w.mean()), 1.96 * float(error_w), seconds)


def _half_width(values: Any) -> float:
    return student_95(len(values) - 1) * float(np.std(values, ddof=1) / np.sqrt(len(values)))
