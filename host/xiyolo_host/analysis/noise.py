"""The noise in a trace, as a sum of sources whose strengths are learned from the trace.

    reading = lag(load + board noise + wander) + reading noise

Undoing the lag and taking differences leaves noise that is correlated over two samples at most.
Its covariance is then a banded matrix, and every step costs time in proportion to the trace.

A counter's reading noise is in joules: what one rise lacks, the next one has. So a high rise is
no burst, and to trust it less would lose its energy.
"""

import numpy as np
from scipy.linalg import lapack

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.load import MANY_SPANS, Load
from xiyolo_host.analysis.scatter import middle, spread, usual_rms
from xiyolo_host.analysis.trace import Rises, Trace

# Reading noise: everywhere, and from uncertain timing on slopes. Board noise: everywhere, the
# load's own ripple, and from an edge that falls between two polls.
_SOURCES = ("reading", "slope", "board", "ripple", "edge", "wander")
_FIRST_GUESS = (0.1, 0.1, 0.3, 0.1, 0.3, 0.02)
_FIRST_GUESS_OF_COUNTER = (0.15, 0.02, 0.05, 0.02, 0.001, 0.0001)
_BURST_THRESHOLD = 2.0
_BURST_GAIN = 4.0
_WANDER_SPANS = 0.5
_PROBED_VALUES = 4000
RESTLESS_RATIO = 2.5
"""A load whose power scatters this much more than idle does is the cause of that scatter."""


class Noise:
    """Whitens a trace for least squares, and learns from what the fit leaves."""

    def __init__(self, samples: Trace, load: Load) -> None:
        steps_s = np.diff(samples.time_s)
        self.interval_s = float(np.median(steps_s))
        self._is_counter, self._lengths = isinstance(samples, Rises), samples.lengths[1:]
        self.step_w = 0.0 if self._is_counter else _sensor_step_w(samples.power_w)
        self._samples_a_span = max(load.typical_span_s / self.interval_s, 1.0)
        self._has_many_spans = len(load) >= MANY_SPANS
        self._elapsed = steps_s[1:] / self.interval_s
        count = len(samples.time_s)
        probes = min(8, 1 + _PROBED_VALUES // count)
        self._probes = np.random.default_rng(0).choice([-1.0, 1.0], (probes, count - 2))
        self._least_w2 = (1e-6 * np.abs(samples.power_w).max()) ** 2 + 1e-30
        scale_w2 = np.var(np.diff(samples.power_w)) + self._least_w2
        shares = _FIRST_GUESS_OF_COUNTER if self._is_counter else _FIRST_GUESS
        self._strengths = dict(zip(_SOURCES, scale_w2 * np.array(shares), strict=True))
        self._burst_w2 = np.zeros(count - 1)
        self.follow(np.zeros(count), self.interval_s)

    @property
    def reading_w2(self) -> float:
        return float(self._strengths["reading"])

    def follow(self, shape: Floats, memory_s: float) -> None:
        """Take up a better idea of the load's shape in the trace, and of the sensor's lag."""
        self._rho = 0.0 if self._is_counter else float(np.exp(-self.interval_s / memory_s))
        # What an unlagged sample holds of its own reading's noise, and of the one before.
        self._now = 1 / (1 - self._rho) / self._lengths
        self._before = self._now if self._is_counter else self._rho * self._now
        on = np.clip(self._unlag(shape), 0, None)
        self._is_loaded = on > on.max() / 2
        edge = np.abs(np.gradient(on))
        self._is_edge = edge > on.max() / 10
        self._where = {
            "reading": np.ones(len(shape)),
            "slope": np.gradient(shape) ** 2,
            "board": 1 / self._lengths,
            "ripple": on / self._lengths,
            "edge": edge / self._lengths,
            "wander": self._elapsed,
        }
        self._factorise()

    def whiten(self, rows: Floats) -> Floats:
        """Rows of samples, made into rows of independent values of variance 1 (two fewer)."""
        return self._solve(np.diff(self._unlag(rows)), "N")

    def learn(self, residual_w: Floats, basis: Floats) -> None:
        """One step towards the most likely strengths, given the fit's orthonormal basis.

        Each source is scaled by how much of it the residual holds, over how much pure noise of
        the present strengths would hold after the same fit.
        """
        probes = self._probes - self._probes @ basis.T @ basis
        held = self._to_sources(
            self._solve(np.vstack([self.whiten(residual_w[None]), probes]), "T")
        )
        wander_w = np.append(0, np.cumsum(self._variance("wander") * held["wander"][0]))
        for source in _SOURCES:
            amounts = held[source] ** 2 @ self._where[source] + 1e-300
            self._strengths[source] *= amounts[0] / amounts[1:].mean()
        self._bound_strengths()
        if self._has_many_spans:
            self._slow_the_wander()
            if not self._is_counter:
                self._find_bursts(self._unlag(residual_w) - wander_w)

    def _bound_strengths(self) -> None:
        strengths = self._strengths
        least_w2 = max(self._least_w2, 1e-7 * max(strengths.values()))
        strengths.update({source: max(value, least_w2) for source, value in strengths.items()})
        strengths["reading"] = max(strengths["reading"], self.step_w**2 / 12)

    def _slow_the_wander(self) -> None:
        """What changes within one span of load belongs to the load."""
        strengths = self._strengths
        white_w2 = strengths["reading"] + strengths["board"]
        slowest = white_w2 / (_WANDER_SPANS * self._samples_a_span) ** 2
        strengths["wander"] = min(strengths["wander"], slowest)

    def _find_bursts(self, excess_w: Floats) -> None:
        """Other jobs on the board only ever add power. Trust the samples that they touch less."""
        excess_w = np.where(self._is_edge, 0, excess_w - middle(excess_w))
        smooth_w = np.convolve(excess_w, [1 / 3] * 3, "same")
        self._burst_w2 = np.zeros(len(excess_w))
        idle, loaded = (~self._is_edge & (self._is_loaded == state) for state in (False, True))
        if min(idle.sum(), loaded.sum()) < 10:
            return
        least_w = self.step_w / 2
        threshold_w = _BURST_THRESHOLD * max(spread(smooth_w[~self._is_edge]), least_w)
        loaded_w = usual_rms(smooth_w, loaded)
        if loaded_w > RESTLESS_RATIO * max(usual_rms(smooth_w, idle), least_w):
            # The unrest is the model's own and its energy counts, up to what it could explain.
            threshold_w = 2 * _BURST_THRESHOLD * loaded_w
        over_w2 = np.maximum(smooth_w, 0) ** 2 - threshold_w**2
        self._burst_w2 = _BURST_GAIN * np.convolve(np.maximum(over_w2, 0), [0.5, 1, 0.5], "same")

    def _variance(self, *sources: str) -> Floats:
        return np.sum([self._strengths[name] * self._where[name] for name in sources], axis=0)

    def _unlag(self, rows: Floats) -> Floats:
        return (rows[..., 1:] - self._rho * rows[..., :-1]) / (1 - self._rho)

    def _factorise(self) -> None:
        reading = self._variance("reading", "slope")
        board = self._variance("board", "ripple", "edge") + self._burst_w2
        old, middle, new = self._before[:-1], -self._now[:-1] - self._before[1:], self._now[1:]
        bands = np.zeros((3, len(board) - 1))
        bands[0] = old**2 * reading[:-2] + middle**2 * reading[1:-1] + new**2 * reading[2:]
        bands[0] += board[:-1] + board[1:] + self._variance("wander")
        bands[1, :-1] = (middle * reading[1:-1])[:-1] * old[1:] - board[1:-1]
        bands[1, :-1] += (new * reading[2:])[:-1] * middle[1:]
        bands[2, :-2] = (new * reading[2:])[:-2] * old[2:]
        bands[0] *= 1 + 1e-13  # Keeps rounding from making the matrix singular.
        self._factor = lapack.dpbtrf(bands, lower=1)[0]

    def _solve(self, rows: Floats, transpose: str) -> Floats:
        solved: Floats = lapack.dtbtrs(self._factor, rows.T, uplo="L", trans=transpose)[0]
        return solved.T

    def _to_sources(self, rows: Floats) -> dict[str, Floats]:
        """Weights on the differences, as weights on the noise where each source enters."""
        board = np.zeros((len(rows), rows.shape[1] + 1))
        board[:, 1:] = rows
        board[:, :-1] -= rows
        reading = np.zeros((len(rows), board.shape[1] + 1))
        reading[:, 1:] = self._now * board
        reading[:, :-1] -= self._before * board
        return dict(zip(_SOURCES, (reading, reading, board, board, board, rows), strict=True))


def _sensor_step_w(power_w: Floats) -> float:
    """The step in which the sensor reads, or 0. It may wobble, being amps times volts."""
    changes = np.abs(np.diff(power_w))
    changes = changes[changes > 1e-3 * np.ptp(power_w)]
    if len(changes) < 10:
        return 0.0
    for step_w in np.quantile(changes, [0.05, 0.25, 0.5], method="nearest"):
        is_lattice = np.mean(np.cos(2 * np.pi * changes / step_w)) > 0.8
        if is_lattice and step_w < np.ptp(power_w) / 2:
            return float(step_w)
    return 0.0
