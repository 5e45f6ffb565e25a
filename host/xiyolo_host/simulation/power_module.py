"""A VOXL Power Module as PX4 reports it: polled, filtered, then cut to 10 mA steps."""

import math
import random

from xiyolo_host.simulation.scenario import IDLE_W, NOISES, Scenario

POLL_S = 0.1
WINDOW_S = 0.035  # the chip averages over this much of each poll
FILTER_S = 0.5
VOLTAGE_V = 12.0


class PowerModule:
    def __init__(self, scenario: Scenario, rng: random.Random) -> None:
        self._load_w, self._noise, self._rng = scenario.load_w, NOISES[scenario.noise], rng
        self._time_s = self._burst_ends_s = self._burst_w = 0.0
        self._wander_w = rng.gauss(0, self._noise.wander_w)
        self._drift_period_s, self._drift_phase = rng.uniform(600, 1800), rng.uniform(0, math.tau)
        self._filtered_w = IDLE_W + self._background_w()

    def poll(self, busy_share: float) -> int:
        """The current in 10 mA after one more poll, in whose window the model ran that much."""
        self._time_s += POLL_S
        power_w = IDLE_W + busy_share * self._load_w + self._background_w()
        power_w += self._rng.gauss(0, self._noise.white_w)
        self._filtered_w += POLL_S / (FILTER_S + POLL_S) * (power_w - self._filtered_w)
        return int(100 * self._filtered_w / VOLTAGE_V)

    def _background_w(self) -> float:
        noise, rng = self._noise, self._rng
        kept = math.exp(-POLL_S / noise.wander_s)
        self._wander_w *= kept
        self._wander_w += rng.gauss(0, noise.wander_w * math.sqrt(1 - kept**2))
        if rng.random() < POLL_S / noise.burst_every_s:
            self._burst_w = rng.expovariate(1 / noise.burst_w)
            self._burst_ends_s = self._time_s + rng.expovariate(1 / noise.burst_s)
        drift = math.sin(math.tau * self._time_s / self._drift_period_s + self._drift_phase)
        burst_w = self._burst_w if self._time_s < self._burst_ends_s else 0.0
        return self._wander_w + burst_w + noise.drift_w * drift
