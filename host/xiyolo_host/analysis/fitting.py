"""Fits `power = baseline + watts x (the load as the sensor shows it)` by weighted least squares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from xiyolo_estimator.arrays import Floats, Indices
from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.noise import Noise
from xiyolo_host.analysis.response import Response, shown
from xiyolo_host.analysis.trace import Rises, Trace

_ROUNDS = 5
_SEARCHED_SAMPLES = 2000
_DELAYS_S = np.array([-0.5, -0.2, 0.0, 0.1, 0.25, 0.5, 1.0, 2.0])
_OFFSETS = np.array([-0.4, -0.25, 0.3, 0.45])
"""Of marks that are on another clock, as shares of a cycle."""
_WIDEST_S = 10.0
_HOPELESS = 40.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """The fit under one prior about the sensor."""

    prior: Response
    response: Response
    watts: float
    curves: Floats
    """What the sensor shows of 1 W, then that shape's slopes by each of the response's values."""
    design: Floats
    """Whitened derivatives by the watts and the response's values; the prior's columns are last."""
    residual: Floats
    """Whitened, and as long as the design."""
    cost: float
    """Minus twice the logarithm of its probability, but for a constant."""

    @property
    def shape(self) -> Floats:
        return self.curves[0]

    @property
    def covariance(self) -> Floats:
        """Of the watts and the response's values, if the noise is as modelled."""
        return np.linalg.pinv(self.design @ self.design.T, hermitian=True).astype(float)

    @property
    def observed_design(self) -> Floats:
        return self.design[:, : -len(self.prior.values_s)]


@dataclass(frozen=True, eq=False)
class Fit:
    samples: Trace
    load: Load
    noise: Noise
    best: Candidate
    response: Response
    watts: float
    """Averaged over the kinds of sensor, by their probability."""
    disagreement_w2: float

    @property
    def background_w(self) -> Floats:
        """What the samples would have been without the load."""
        return self.samples.power_w - self.best.watts * self.best.shape

    @property
    def idle_w(self) -> float:
        """The mean background under the load."""
        weights = self.best.shape * self.samples.weights_s + 1e-300
        return float(np.average(self.background_w, weights=weights))

    def cycle_starts(self, time_s: Floats) -> Indices:
        """The first of these times in each cycle, from the middle of one gap to the next."""
        middles_s = (self.load.end_s[:-1] + self.load.start_s[1:]) / 2 + self.response.delay_s
        return np.unique(np.append(0, np.searchsorted(time_s[:-1], middles_s)))


def fit_load(samples: Trace, load: Load, known_response: Mapping[str, Any] | None) -> Fit:
    """Take turns at improving the sensor's response and the model of the noise."""
    noise = Noise(samples, load)
    fitter = _Fitter(samples, load, noise)
    is_counter = isinstance(samples, Rises)
    priors = Response.priors_of_counter() if is_counter else Response.priors(known_response)
    starts = _starting_points(samples, load, priors)
    candidates = [fitter.evaluate(prior, values_s) for prior, values_s in starts]
    for round_ in range(_ROUNDS):
        best = min(candidates, key=lambda candidate: candidate.cost)
        if round_:
            basis = np.linalg.qr(best.design.T)[0].T[:, : best.observed_design.shape[1]]
            noise.learn(samples.power_w - best.watts * best.shape, basis)
        noise.follow(best.shape, best.response.memory_s)
        if round_ > _ROUNDS // 2:
            candidates = [each for each in candidates if each.cost < best.cost + _HOPELESS]
        if round_ == _ROUNDS // 2 and best.response.kind == "mean":
            candidates.append(fitter.with_tail(best))
        candidates = [fitter.improve(each) for each in candidates]
    return _average(samples, load, noise, candidates)


def _average(samples: Trace, load: Load, noise: Noise, candidates: list[Candidate]) -> Fit:
    costs = np.array([each.cost for each in candidates])
    shares = np.exp((costs.min() - costs) / 2)
    shares /= shares.sum()
    best = candidates[int(shares.argmax())]
    each_w = np.array([each.watts for each in candidates])
    watts = float(shares @ each_w)
    same_kind = [each.response.kind == best.response.kind for each in candidates]
    response = replace(
        best.response,
        covariance_s2=best.covariance[1:, 1:],
        probability=float(shares[same_kind].sum()),
    )
    return Fit(samples, load, noise, best, response, watts, float(shares @ (each_w - watts) ** 2))


def _starting_points(
    samples: Trace, load: Load, priors: list[Response]
) -> list[tuple[Response, Floats]]:
    """The best of a coarse grid for each prior, judged on the samples around the first edges."""
    edges = np.searchsorted(samples.time_s, [load.start_s[0], load.end_s[0]])
    near = np.unique(edges[:, None] + np.arange(-_SEARCHED_SAMPLES // 2, _SEARCHED_SAMPLES // 2))
    near = near[(near >= 0) & (near < len(samples.time_s))]
    part = type(samples)(*(values[near] for values in vars(samples).values()))
    noise = Noise(part, load)
    power = noise.whiten(part.power_w[None])[0]
    # A delay of half a cycle would mistake idle for load.
    cycle_s = np.median(np.diff(load.start_s)) if len(load) > 1 else 2 * load.typical_span_s
    delays_s = np.append(_DELAYS_S * min(1.0, cycle_s / 5), _OFFSETS * min(cycle_s, _WIDEST_S))
    starts = []
    for prior in priors:
        firsts_s = np.geomspace(noise.interval_s / 2, _WIDEST_S / 2, 7 * (prior.kind != "delay"))
        widths_s = [prior.values_s[1:], *(np.append(w, prior.values_s[2:]) for w in firsts_s)]
        grid = np.array([(delay_s, *each) for each in widths_s for delay_s in delays_s])
        shapes = np.vstack([shown(load, part, delays_s, prior.kind, w) for w in widths_s])
        shapes = noise.whiten(shapes)
        left = power @ power - (shapes @ power) ** 2 / (np.sum(shapes**2, axis=1) + 1e-300)
        surprise = np.sum((prior.whitener @ (grid - prior.values_s).T) ** 2, axis=0)
        costs = len(near) / 2 * np.log(np.maximum(left, 1e-12)) + surprise
        starts.append((prior, grid[costs.argmin()]))
    return starts


@dataclass(frozen=True, eq=False)
class _Fitter:
    samples: Trace
    load: Load
    noise: Noise

    def evaluate(self, prior: Response, values_s: Floats) -> Candidate:
        """The best watts for this very response."""
        delay_s, widths_s = values_s[:1], values_s[1:]
        show = partial(shown, self.load, self.samples)
        nudge_s = max([self.noise.interval_s / 4, *widths_s[:1] / 50])
        earlier, shape, later = show(delay_s + nudge_s * np.arange(-1, 2), prior.kind, widths_s)
        slopes = [(later - earlier) / (2 * nudge_s)] + [
            (show(delay_s, prior.kind, widths_s + wider_s)[0] - shape) / wider_s.sum()
            for wider_s in np.diag(widths_s / 20)
        ]
        return self._weigh(prior, values_s, np.array([shape, *slopes]))

    def _weigh(self, prior: Response, values_s: Floats, curves: Floats) -> Candidate:
        count = len(values_s)
        white = self.noise.whiten(np.vstack([self.samples.power_w, curves]))
        watts = float(white[1] @ white[0] / (white[1] @ white[1] + 1e-300))
        design = np.zeros((1 + count, white.shape[1] + count))
        design[:, :-count] = white[1:]
        design[1:] *= watts
        design[1:, -count:] = prior.whitener.T
        surprise = prior.whitener @ (prior.values_s - values_s)
        residual = np.append(white[0] - watts * white[1], surprise)
        # A prior that allows many responses pays for those that the trace rules out.
        breadth = np.linalg.slogdet(prior.covariance_s2 @ design[1:] @ design[1:].T)[1]
        cost = float(residual @ residual + breadth - 2 * np.log(prior.probability))
        response = replace(prior, values_s=values_s)
        return Candidate(prior, response, watts, curves, design, residual, cost)

    def improve(self, candidate: Candidate) -> Candidate:
        """One Gauss-Newton step under the present noise, shortened until it helps."""
        old_s = candidate.response.values_s
        now = self._weigh(candidate.prior, old_s, candidate.curves)
        step = np.linalg.lstsq(now.design.T, now.residual, rcond=None)[0]
        if np.sum((step @ now.design) ** 2) < 0.05:
            return now
        for share in (1, 0.3):
            new_s = old_s + share * step[1:]
            new_s[1:] = np.clip(new_s[1:], old_s[1:] / 3, old_s[1:] * 3)
            new_s[1:] = np.clip(new_s[1:], self.noise.interval_s / 10, _WIDEST_S)
            trial = self.evaluate(now.prior, new_s)
            if trial.residual @ trial.residual < now.residual @ now.residual:
                return trial
        return now

    def with_tail(self, mean: Candidate) -> Candidate:
        """A moving mean of power that itself dies away slowly, as behind large capacitors."""
        delay_s, window_s = mean.response.values_s
        prior = Response.vague("mean+lag", mean.prior.probability / 10)
        values_s = np.array([delay_s, 0.8 * window_s, 0.1 * window_s])
        return self.improve(self.evaluate(prior, values_s))
