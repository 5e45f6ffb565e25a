"""The load's watts as the area above idle, which is right whatever shape the load takes."""

import numpy as np

from xiyolo_estimator.arrays import Floats, Indices, Mask
from xiyolo_host.analysis.fitting import Fit
from xiyolo_host.analysis.load import MANY_SPANS
from xiyolo_host.analysis.noise import RESTLESS_RATIO
from xiyolo_host.analysis.scatter import spread, usual_rms
from xiyolo_host.analysis.trace import Rises

_SETTLED = 0.05
_FEWEST_SETTLED = 3
_QUIET_IDLE = 0.02
_LONGEST_MEMORY_S = 10.0
_OUTLIER_SPREADS = 6


class Area:
    """The area above a baseline that joins the settled idle levels."""

    @classmethod
    def of(cls, fit: Fit) -> "Area | None":
        is_idle = _true_idle(fit)
        return cls(fit, is_idle) if is_idle.sum() >= _FEWEST_SETTLED else None

    def __init__(self, fit: Fit, is_idle: Mask) -> None:
        self._fit, self._is_idle = fit, is_idle
        time_s, shape, background_w = fit.samples.time_s, fit.best.shape, fit.background_w
        self._lengths = fit.samples.lengths
        self._gap = _gaps_of(fit, is_idle)[0]
        self._gap_sizes = np.bincount(self._gap, self._lengths[is_idle])
        self._gap_time_s, self._gap_w = (
            np.bincount(self._gap, (self._lengths * values)[is_idle]) / self._gap_sizes
            for values in (time_s, background_w)
        )
        self.baseline_w: Floats = np.interp(time_s, self._gap_time_s, self._gap_w)
        self._excess_w = background_w - self.baseline_w
        self._weights = np.where(shape < _SETTLED * shape.max(), 0, fit.samples.weights_s)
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
        idle_w = max(within_w, between_w)
        loaded_w = usual_rms(self._excess_w, shape > 0.8 * shape.max())
        is_quiet = idle_w < _QUIET_IDLE * self.watts
        return is_quiet and loaded_w > RESTLESS_RATIO * max(idle_w, self._fit.noise.step_w / 2)

    @property
    def variance_w2(self) -> float:
        fit, spans = self._fit, len(self._fit.load)
        left_w = self._weights * (self._excess_w - self._extra_w * fit.best.shape)
        each_w = np.add.reduceat(left_w, fit.cycle_starts(fit.samples.time_s))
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
        weights /= self._lengths
        unexplained_w *= self._lengths
        weights[self._is_idle] = -of_idle * (shares / self._gap_sizes)[self._gap]
        longest = min(len(time_s) / 4, _LONGEST_MEMORY_S / self._fit.noise.interval_s)
        lags = np.arange(max(int(longest), 2))
        taper = np.where(lags == 0, 1, 2) * (1 - lags / len(lags))
        products = _autocorrelation(unexplained_w)[lags] * _autocorrelation(weights)[lags]
        return float(taper @ products / len(time_s))


def _gaps_of(fit: Fit, is_idle: Mask) -> tuple[Indices, Indices]:
    """Which gap between spans each idle sample lies in, and how many each gap has."""
    middles_s = (fit.load.start_s + fit.load.end_s) / 2 + fit.response.delay_s
    spans_before = np.searchsorted(middles_s, fit.samples.time_s[is_idle])
    return np.unique(spans_before, return_inverse=True, return_counts=True)[1:]


def _true_idle(fit: Fit) -> Mask:
    """Settled samples near the load, less those of work that has no marks, such as a warm-up."""
    time_s, load, shape = fit.samples.time_s, fit.load, fit.best.shape
    reach_s = max(_LONGEST_MEMORY_S, load.typical_span_s / 2) + 4 * fit.response.memory_s
    is_idle = shape < _SETTLED * shape.max()
    is_idle &= (time_s > load.start_s[0] - reach_s) & (time_s < load.end_s[-1] + reach_s)
    if is_idle.any():
        idle_w, (gap, sizes) = fit.background_w[is_idle], _gaps_of(fit, is_idle)
        medians_w = idle_w[np.lexsort((idle_w, gap))][np.cumsum(sizes) - sizes // 2 - 1]
        above_w = idle_w - medians_w[gap]
        limit_w = max(
            _OUTLIER_SPREADS * spread(above_w), 0.25 * abs(fit.watts), 2 * fit.noise.step_w
        )
        is_work = above_w > limit_w
        if isinstance(fit.samples, Rises):  # whose brief highs are energy that was counted late
            is_work = np.convolve(np.convolve(is_work, [1] * 3, "same") == 3, [1] * 3, "same") > 0
        is_idle[is_idle] = ~is_work[: len(above_w)]
    return is_idle


def _autocorrelation(values: Floats) -> Floats:
    size = 1 << (2 * len(values)).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(values, size)) ** 2)
