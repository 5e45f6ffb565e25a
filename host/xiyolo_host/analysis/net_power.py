"""The watts that the load adds, with a 95% interval.

There are two readings of one fit. The fit's own watts are the most precise where the board is
noisy and the load steady. Where the load is restless or uneven between blocks, or there are few
spans, the area above the idle power on both sides is right whatever shape the load takes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.area import Area
from xiyolo_host.analysis.fitting import Fit
from xiyolo_host.analysis.load import MANY_SPANS
from xiyolo_host.analysis.steps import locking_w2, rounding_w2
from xiyolo_host.analysis.trace import Rises

_MODEL_ERROR = 0.008
"""No real sensor and load are exactly of the fitted form."""


@dataclass(frozen=True, eq=False)
class NetPower:
    watts: float
    half_width_w: float
    idle_w: float
    baseline_w: Floats
    method: str


@cache
def student_95(degrees_of_freedom: int) -> float:
    """Student's t, to five digits. Importing scipy.special for it would outlast most fits."""
    # With t = sqrt(freedom) x tan(angle), the density is a power of the angle's cosine.
    angles = np.linspace(0, min(np.pi / 2, 8 / degrees_of_freedom**0.5), 2001)
    below = np.cumsum(np.cos(angles[1:] - angles[1] / 2) ** (degrees_of_freedom - 1))
    return float(degrees_of_freedom**0.5 * np.tan(np.interp(0.95 * below[-1], below, angles[1:])))


def net_power(fit: Fit, is_uneven: bool) -> NetPower | None:
    """None if the sensor never settles at idle, and there are too few cycles to do without."""
    spans = len(fit.load)
    area = Area.of(fit)
    # A counter's fit looks for no bursts, so it counts an uneven or restless load in full.
    is_counter = isinstance(fit.samples, Rises)
    if area and (spans < MANY_SPANS or (not is_counter and (is_uneven or area.is_restless))):
        watts, seen_w2, method = area.watts, area.variance_w2, "area"
        idle_w, baseline_w, freedom = area.idle_w, area.baseline_w, max(spans - 1, 3)
    elif spans >= MANY_SPANS:
        watts, seen_w2, method = fit.watts, _jackknife_w2(fit), "fit"
        idle_w, baseline_w, freedom = fit.idle_w, _cycle_means_w(fit), 2 * spans - 2
    else:
        return None
    expected_w2 = fit.best.covariance[0, 0]
    random_w2 = max(
        student_95(2 * spans + 2) ** 2 * expected_w2, student_95(freedom) ** 2 * seen_w2
    )
    systematic_w2 = 1.96**2 * (fit.disagreement_w2 + rounding_w2(fit) + locking_w2(fit))
    half_width_w = np.sqrt(random_w2 + systematic_w2 + (_MODEL_ERROR * watts) ** 2)
    return NetPower(watts, float(half_width_w), idle_w, baseline_w, method)


def _cycle_means_w(fit: Fit) -> Floats:
    """A baseline to draw: the background's mean in each cycle, joined by lines."""
    time_s = fit.samples.time_s
    first = fit.cycle_starts(time_s)
    means = np.add.reduceat([time_s, fit.background_w], first, axis=1)
    return np.interp(time_s, *means / np.diff(first, append=len(time_s)))


def _jackknife_w2(fit: Fit) -> float:
    """The scatter of the watts as each cycle is left out in turn."""
    design, observed = fit.best.design, fit.best.observed_design
    first = fit.cycle_starts(fit.samples.time_s[2:])
    information = np.add.reduceat(observed[:, None] * observed, first, axis=2).T
    scores = np.add.reduceat(observed * fit.best.residual[: observed.shape[1]], first, axis=1).T
    shifts_w = np.sum(np.linalg.pinv(design @ design.T - information)[:, 0] * scores, axis=1)
    return float((len(first) - 1) * np.var(shifts_w))
