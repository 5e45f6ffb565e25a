"""The watts that the load adds, with a 95% interval.

There are two readings of one fit. The fit's own watts are the most precise where the board is
noisy and the load steady. Where the load itself is restless, or there are few spans, the area
above the idle power on both sides is right whatever shape the load takes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from xiyolo_host.analysis.fitting import Fit
from xiyolo_host.analysis.load import MANY_SPANS
from xiyolo_host.analysis.noise import RESTLESS_RATIO, usual_rms
from xiyolo_host.analysis.trace import Floats, Mask

_MODEL_ERROR = 0.008
"""No real sensor and load are exactly of the fitted form."""
_SETTLED = 0.05
_FEWEST_SETTLED = 3
_QUIET_IDLE = 0.02
_LONGEST_MEMORY_S = 10.0


@dataclass(frozen=True, eq=False)
class NetPower:
    watts: float
    half_width_w: float
    idle_w: float
    baseline_w: Floats
    method: str


def student_95(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, 0.975))


def net_power(fit: Fit) -> NetPower | None:
    """None if the sensor never settles at idle, and there are too few cycles to do without."""
    spans = len(fit.load)
    area = _Area.of(fit)
    if area and (spans < MANY_SPANS or area.is_restless):
        watts, seen_w2, method = area.watts, area.variance_w2, "area"
        idle_w, baseline_w, freedom = area.idle_w, area.baseline_w, max(spans - 1, 3)
    elif spans >= MANY_SPANS:
        watts, seen_w2, method = fit.watts, _jackknife_w2(fit), "fit"
        idle_w, baseline_w, freedom = fit.idle_w, _cycle_means_w(fit), 2 * spans - 2
    else:
        return None
    expected_w2 = np.linalg.pinv(fit.best.design @ fit.best.design.T)[0, 0]
    random_w2 = max(
        student_95(2 * spans + 2) ** 2 * expected_w2, student_95(freedom) ** 2 * seen_w2
    )
    systematic_w2 = 1.96**2 * (fit.disagreement_w2 + _rounding_w2(fit))
    half_width_w = np.sqrt(random_w2 + systematic_w2 + (_MODEL_ERROR * watts) ** 2)
    return NetPower(watts, float(half_width_w), idle_w, baseline_w, method)


class _Area:
    """The area above a baseline that joins the settled idle levels."""

    @classmethod
    def of(cls, fit: Fit) -> "_Area | None":
        is_idle = fit.best.shape < _SETTLED * fit.best.shape.max()
        return cls(fit, is_idle) if is_idle.sum() >= _FEWEST_SETTLED else None

    def __init__(self, fit: Fit, is_idle: Mask) -> None:
        self._fit, self._is_idle = fit, is_idle
        time_s, shape, background_w = fit.samples.time_s, fit.best.shape, fit.background_w
        middles_s = (fit.load.start_s + fit.load.end_s) / 2 + fit.response.delay_s
        _, self._gap, self._gap_sizes = np.unique(
            np.searchsorted(middles_s, time_s[is_idle]), return_inverse=True, return_counts=True
        )
        self._gap_time_s = np.bincount(self._gap, time_s[is_idle]) / self._gap_sizes
        self._gap_w = np.bincount(self._gap, background_w[is_idle]) / self._gap_sizes
        self.baseline_w = np.interp(time_s, self._gap_time_s, self._gap_w)
        self._excess_w = background_w - self.baseline_w
        self._weights = np.where(is_idle, 0, np.gradient(time_s))
        self._weights /= self._weights @ shape
        self._extra_w = float(self._weights @ self._excess_w)
        self.watts = fit.best.watts + self._extra_w
        self.idle_w = float(self._weights @ (shape * self.baseline_w))

    @property
    def is_restless(self) -> bool:
        shape = self._fit.best.shape
        if len(self._gap_w) < MANY_SPANS:
            return False
        within_w = usual_rms(self._excess_w, self._is_idle)
        between_w = float(np.median(np.abs(np.diff(self._gap_w))))
        idle_w = max(within_w, between_w, self._fit.noise.step_w / 2)
        loaded_w = usual_rms(self._excess_w, shape > 0.8 * shape.max())
        return idle_w < min(loaded_w / RESTLESS_RATIO, _QUIET_IDLE * self.watts)

    @property
    def variance_w2(self) -> float:
        fit, spans = self._fit, len(self._fit.load)
        left_w = self._weights * (self._excess_w - self._extra_w * fit.best.shape)
        each_w = np.add.reduceat(left_w, _cycle_starts(fit, fit.samples.time_s))
        between_spans_w2 = float(each_w @ each_w) * spans / max(spans - 1, 1)
        if spans >= MANY_SPANS:
            return between_spans_w2
        # Where idle differs around a span, the change may have come at any time within it.
        steps_w2 = np.sum(np.diff(self._gap_w) ** 2) / 12 / spans**2
        return max(between_spans_w2, self._correlated_w2() + float(steps_w2))

    def _correlated_w2(self) -> float:
        """With few spans to compare, go by how the unexplained power is correlated in time."""
        time_s, weights = self._fit.samples.time_s, self._weights.copy()
        shares = [
            weights @ np.interp(time_s, self._gap_time_s, gap) for gap in np.eye(len(self._gap_w))
        ]
        unexplained_w = self._excess_w - self._extra_w * self._fit.best.shape
        # Unrest far beyond that of idle is the load's own, and does not touch the baseline.
        idle_w = max(usual_rms(self._excess_w, self._is_idle), self._fit.noise.step_w / 2)
        of_idle = min(1, RESTLESS_RATIO * idle_w / (unexplained_w.std() + 1e-300))
        weights[self._is_idle] = -of_idle * (shares / self._gap_sizes)[self._gap]
        longest = min(len(time_s) / 4, _LONGEST_MEMORY_S / self._fit.noise.interval_s)
        lags = np.arange(max(int(longest), 2))
        taper = np.where(lags == 0, 1, 2) * (1 - lags / len(lags))
        products = _autocorrelation(unexplained_w)[lags] * _autocorrelation(weights)[lags]
        return float(taper @ products / len(time_s))


def _cycle_starts(fit: Fit, time_s: Floats) -> np.ndarray:
    """The first sample of each cycle, which runs from the middle of one gap to the next."""
    middles_s = (fit.load.end_s[:-1] + fit.load.start_s[1:]) / 2 + fit.response.delay_s
    return np.unique(np.append(0, np.searchsorted(time_s[:-1], middles_s)))


def _cycle_means_w(fit: Fit) -> Floats:
    """A baseline to draw: the background's mean in each cycle, joined by lines."""
    time_s = fit.samples.time_s
    first = _cycle_starts(fit, time_s)
    means = np.add.reduceat([time_s, fit.background_w], first, axis=1)
    return np.interp(time_s, *means / np.diff(first, append=len(time_s)))


def _jackknife_w2(fit: Fit) -> float:
    """The scatter of the watts as each cycle is left out in turn."""
    design, observed = fit.best.design, fit.best.observed_design
    first = _cycle_starts(fit, fit.samples.time_s[2:])
    information = np.add.reduceat(observed[:, None] * observed, first, axis=2).T
    scores = np.add.reduceat(observed * fit.best.residual[: observed.shape[1]], first, axis=1).T
    shifts_w = np.sum(np.linalg.pinv(design @ design.T - information)[:, 0] * scores, axis=1)
    return float((len(first) - 1) * np.var(shifts_w))


def _autocorrelation(values: Floats) -> Floats:
    size = 1 << (2 * len(values)).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(values, size)) ** 2)


def _rounding_w2(fit: Fit) -> float:
    """The error of a sensor's steps, which stays unless noise spreads the readings over them."""
    step_w = fit.noise.step_w
    if not step_w:
        return 0.0
    unexplained = (fit.background_w - np.median(fit.background_w)) / step_w
    dither = max(np.var(np.clip(unexplained, -1.5, 1.5)) - 1 / 12, 0)
    return float((step_w / np.pi * np.exp(-2 * np.pi**2 * dither)) ** 2)
