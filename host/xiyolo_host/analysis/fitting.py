"""Fits `power = baseline + watts x (the load as the sensor shows it)` by weighted least squares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.noise import Noise
from xiyolo_host.analysis.response import Response, shown
from xiyolo_host.analysis.trace import Floats, Trace

_ROUNDS = 8
_SEARCHED_SAMPLES = 2000
_DELAYS_S = np.array([-0.5, -0.2, 0.0, 0.1, 0.25, 0.5, 1.0, 2.0])
_WIDEST_S = 10.0
_HOPELESS = 40.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """The fit under one prior about the sensor."""

    prior: Response
    response: Response
    watts: float
    shape: Floats
    design: Floats
    """Whitened derivatives by watts, delay and width; the last two columns are the prior's."""
    residual: Floats
    """Whitened, and as long as the design."""
    cost: float
    """Minus twice the logarithm of its probability, but for a constant."""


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
        weights = self.best.shape * np.gradient(self.samples.time_s) + 1e-300
        return float(np.average(self.background_w, weights=weights))


def fit_load(samples: Trace, load: Load, known_response: Mapping[str, Any] | None) -> Fit:
    """Take turns at improving the sensor's response and the model of the noise."""
    noise = Noise(samples, load.typical_span_s)
    candidates = [
        _evaluate(samples, load, noise, prior, start)
        for prior, start in _starting_points(samples, load, Response.priors(known_response))
    ]
    for round_ in range(_ROUNDS):
        best = min(candidates, key=lambda candidate: candidate.cost)
        if round_:
            basis = np.linalg.qr(best.design.T)[0].T[:, :-2]
            noise.learn(samples.power_w - best.watts * best.shape, basis)
        noise.follow(best.shape, best.response.memory_s)
        if round_ >= _ROUNDS // 2:
            candidates = [each for each in candidates if each.cost < best.cost + _HOPELESS]
        candidates = [_improve(samples, load, noise, each) for each in candidates]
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
        covariance_s2=np.linalg.pinv(best.design @ best.design.T, hermitian=True)[1:, 1:],
        probability=float(shares[same_kind].sum()),
    )
    return Fit(samples, load, noise, best, response, watts, float(shares @ (each_w - watts) ** 2))


def _starting_points(
    samples: Trace, load: Load, priors: list[Response]
) -> list[tuple[Response, Response]]:
    """The best of a coarse grid for each prior, judged on the samples around the first edges."""
    edges = np.searchsorted(samples.time_s, [load.start_s[0], load.end_s[0]])
    near = np.unique(edges[:, None] + np.arange(-_SEARCHED_SAMPLES // 2, _SEARCHED_SAMPLES // 2))
    near = near[(near >= 0) & (near < len(samples.time_s))]
    part = Trace(samples.time_s[near], samples.power_w[near])
    noise = Noise(part, load.typical_span_s)
    power = noise.whiten(part.power_w[None])[0]
    # A delay of half a cycle would mistake idle for load.
    cycle_s = np.median(np.diff(load.start_s)) if len(load) > 1 else 2 * load.typical_span_s
    delays_s = _DELAYS_S * min(1.0, cycle_s / 5)
    widths_s = np.geomspace(noise.interval_s / 2, _WIDEST_S / 2, 7)
    starts = []
    for prior in priors:
        grid = [(delay_s, width_s) for width_s in widths_s for delay_s in delays_s]
        rows = [shown(load, part.time_s, prior.kind, delays_s[:, None], each) for each in widths_s]
        rows.append(shown(load, part.time_s, prior.kind, prior.delay_s, prior.width_s))
        grid.append((prior.delay_s, prior.width_s))
        shapes = noise.whiten(np.vstack(rows))
        left = power @ power - (shapes @ power) ** 2 / (np.sum(shapes**2, axis=1) + 1e-300)
        surprise = _prior_rows(prior) @ (np.array(grid) - grid[-1]).T
        costs = len(near) / 2 * np.log(np.maximum(left, 1e-12)) + np.sum(surprise**2, axis=0)
        delay_s, width_s = grid[int(costs.argmin())]
        starts.append((prior, replace(prior, delay_s=float(delay_s), width_s=float(width_s))))
    return starts


def _prior_rows(prior: Response) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(prior.covariance_s2))


def _evaluate(
    samples: Trace, load: Load, noise: Noise, prior: Response, response: Response
) -> Candidate:
    """The best watts for this very response."""
    time_s, kind, delay_s, width_s = samples.time_s, prior.kind, response.delay_s, response.width_s
    nudge_s = max(noise.interval_s / 4, width_s / 50)
    earlier, shape, later = shown(
        load, time_s, kind, delay_s + nudge_s * np.c_[[-1, 0, 1]], width_s
    )
    wider = shown(load, time_s, kind, delay_s, 1.05 * width_s)
    slopes = (later - earlier) / (2 * nudge_s), (wider - shape) / (0.05 * width_s)
    white = noise.whiten(np.array([samples.power_w, shape, *slopes]))
    watts = float(white[1] @ white[0] / (white[1] @ white[1] + 1e-300))
    prior_rows = _prior_rows(prior)
    design = np.zeros((3, white.shape[1] + 2))
    design[:, :-2] = white[1:] * np.c_[[1, watts, watts]]
    design[1:, -2:] = prior_rows.T
    surprise = prior_rows @ [prior.delay_s - delay_s, prior.width_s - width_s]
    residual = np.append(white[0] - watts * white[1], surprise)
    # A prior that allows many responses pays for those that the trace rules out.
    breadth = np.linalg.slogdet(prior.covariance_s2 @ design[1:] @ design[1:].T)[1]
    cost = residual @ residual + breadth - 2 * np.log(prior.probability)
    return Candidate(prior, response, watts, shape, design, residual, float(cost))


def _improve(samples: Trace, load: Load, noise: Noise, candidate: Candidate) -> Candidate:
    """One Gauss-Newton step, shortened until it helps."""
    now = _evaluate(samples, load, noise, candidate.prior, candidate.response)
    step = np.linalg.lstsq(now.design.T, now.residual, rcond=None)[0]
    if np.sum((step @ now.design) ** 2) < 0.05:
        return now
    for share in (1, 0.3):
        old = now.response
        width_s = np.clip(old.width_s + share * step[2], old.width_s / 3, old.width_s * 3)
        width_s = np.clip(width_s, noise.interval_s / 10, _WIDEST_S)
        moved = replace(old, delay_s=float(old.delay_s + share * step[1]), width_s=float(width_s))
        trial = _evaluate(samples, load, noise, now.prior, moved)
        if trial.residual @ trial.residual < now.residual @ now.residual:
            return trial
    return now
