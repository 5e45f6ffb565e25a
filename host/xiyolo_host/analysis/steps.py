"""The errors that a sensor's steps leave in the watts, however long the run."""

import numpy as np

from xiyolo_host.analysis.fitting import Fit
from xiyolo_host.analysis.load import MANY_SPANS
from xiyolo_host.analysis.scatter import spread
from xiyolo_host.analysis.trace import Rises

_REGULAR_CYCLES = 0.05
_LOCKED_ERROR = 3.5
"""An error of 1 W is a ripple in the joules of a span / 7, and about twice as much
ripple stays in the residual as the fit takes for load."""


def rounding_w2(fit: Fit) -> float:
    """The error of a sensor's steps, which stays unless noise spreads the readings over them."""
    step_w = fit.noise.step_w
    if not step_w:
        return 0.0
    unexplained = (fit.background_w - np.median(fit.background_w)) / step_w
    dither = max(np.var(np.clip(unexplained, -1.5, 1.5)) - 1 / 12, 0)
    return float((step_w / np.pi * np.exp(-2 * np.pi**2 * dither)) ** 2)


def locking_w2(fit: Fit) -> float:
    """Under a regular schedule, a counter's late steps can fall alike in every cycle."""
    samples, start_s = fit.samples, fit.load.start_s
    cycles_s = np.diff(start_s)
    if not isinstance(samples, Rises) or len(start_s) < MANY_SPANS:
        return 0.0
    if spread(cycles_s) > _REGULAR_CYCLES * np.median(cycles_s):
        return 0.0
    background_j = np.cumsum(fit.background_w * samples.over_s)
    phases_s = np.linspace(start_s[:-1], start_s[1:], 17)
    left_j = np.interp(phases_s, samples.time_s + samples.over_s / 2, background_j)
    left_j -= np.linspace(left_j[0], left_j[-1], len(left_j))
    left_j -= left_j.mean(axis=0)
    recurring_j2 = max(float(np.mean(left_j[:, 1:] * left_j[:, :-1])), 0)
    span_s = fit.load.typical_span_s
    # With few readings a cycle, the fit hides nearly all that recurs.
    hidden_w2 = 4 * fit.noise.reading_w2 * (fit.noise.interval_s / span_s) ** 3
    return recurring_j2 * (_LOCKED_ERROR / span_s) ** 2 + hidden_w2
