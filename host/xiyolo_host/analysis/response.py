"""How a sensor smears the load: a delay, then a first-order lag, a moving mean, or both."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.trace import Rises, Trace

PARAMETERS = {
    "delay": ("delay_s",),  # only a counter's, whose rises are means already
    "lag": ("delay_s", "tau_s"),
    "mean": ("delay_s", "window_s"),
    "mean+lag": ("delay_s", "window_s", "tau_s"),
}
# Of the delay and then each width: what any sensor has, with its standard deviation, and how much
# one sensor's moves between runs.
_ANY_SENSOR_S = np.array([0.05, 0.5, 0.1])
_ANY_SENSOR_SPREAD_S = np.array([0.4, 0.7, 0.5])
_BETWEEN_RUNS_S = np.array([0.04, 0.01, 0.01])
_MOST_CERTAIN = 0.99
_PLACES_IN_A_WINDOW = np.arange(0.1, 1, 0.2)


@dataclass(frozen=True, eq=False)
class Response:
    """A belief about a sensor."""

    kind: str
    values_s: Floats
    """In the order of the kind's `PARAMETERS`."""
    covariance_s2: Floats
    probability: float
    """That the sensor is of this kind."""

    @classmethod
    def vague(cls, kind: str, probability: float) -> "Response":
        count = len(PARAMETERS[kind])
        covariance_s2 = np.diag(_ANY_SENSOR_SPREAD_S[:count] ** 2)
        return cls(kind, _ANY_SENSOR_S[:count], covariance_s2, probability)

    @classmethod
    def priors(cls, known: Mapping[str, Any] | None) -> list["Response"]:
        """What to expect before seeing the trace. Doubt remains, as a sensor can be changed."""
        remembered = cls._remembered(known) if known else None
        doubt = 1 - remembered.probability if remembered else 1
        vague = [cls.vague(kind, doubt / 2) for kind in ("lag", "mean")]
        return [remembered, *vague] if remembered else vague

    @classmethod
    def priors_of_counter(cls) -> list["Response"]:
        """Most count the energy itself, and a few add up the readings of a slow sensor."""
        return [cls.vague("delay", 0.98), cls.vague("lag", 0.01), cls.vague("mean", 0.01)]

    @classmethod
    def _remembered(cls, known: Mapping[str, Any]) -> "Response | None":
        """A damaged memory only costs time, so it is passed over."""
        try:
            values_s = np.array([float(known[name]) for name in PARAMETERS[known["kind"]]])
            count, probability = len(values_s), min(float(known["probability"]), _MOST_CERTAIN)
            drift_s2 = np.diag(_BETWEEN_RUNS_S[:count] ** 2)
            covariance_s2 = np.reshape(known["covariance_s2"], (count, count)) + drift_s2
            positives = [*np.linalg.eigvalsh(covariance_s2), *values_s[1:], probability]
        except (KeyError, TypeError, ValueError):
            return None
        is_sound = np.isfinite([*values_s, *positives]).all() and min(positives) > 0
        return cls(known["kind"], values_s, covariance_s2, probability) if is_sound else None

    @property
    def delay_s(self) -> float:
        return float(self.values_s[0])

    @property
    def memory_s(self) -> float:
        """The mean age of the power in a reading, the delay aside."""
        return self._named.get("tau_s", 0) + self._named.get("window_s", 0) / 2

    @property
    def _named(self) -> dict[str, float]:
        return dict(zip(PARAMETERS[self.kind], self.values_s.tolist(), strict=True))

    @cached_property
    def whitener(self) -> Floats:
        """Turns a departure from these values into standard deviations."""
        return np.linalg.inv(np.linalg.cholesky(self.covariance_s2))

    def to_json(self) -> dict[str, Any]:
        certainty = {"covariance_s2": self.covariance_s2.tolist(), "probability": self.probability}
        return {"kind": self.kind, **self._named, **certainty}


def shown(load: Load, samples: Trace, delay_s: Floats, kind: str, widths_s: Floats) -> Floats:
    """What a sensor reads of a load of 1 W: a row of samples for each delay."""
    time_s = samples.time_s - delay_s[:, None]
    if isinstance(samples, Rises):
        until_s, over_s = time_s + samples.over_s / 2, samples.over_s
        if not kind.startswith("mean"):
            return _mean(load, until_s, over_s, *widths_s)
        ages_s = widths_s[0] * _PLACES_IN_A_WINDOW[:, None, None]
        return _mean(load, until_s - ages_s, over_s, *widths_s[1:]).mean(axis=0)
    return load.lagged(time_s, widths_s[0]) if kind == "lag" else _mean(load, time_s, *widths_s)


def _mean(load: Load, until_s: Floats, window_s: Floats | float, tau_s: float = 0) -> Floats:
    ends_s = np.array([until_s, until_s - window_s])
    energy_j = load.busy_s(ends_s)
    if tau_s:
        energy_j -= tau_s * load.lagged(ends_s, tau_s)
    return (energy_j[0] - energy_j[1]) / window_s
