"""How a sensor smears the load: a delay, then a first-order lag or a moving mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.trace import Floats

KINDS = ("lag", "mean")
# Standard deviations of (delay_s, width_s): for any sensor, and from run to run of one sensor.
_ANY_SENSOR_S = np.array([0.5, 1.5])
_BETWEEN_RUNS_S = np.array([0.04, 0.01])
_MOST_CERTAIN = 0.99


@dataclass(frozen=True, eq=False)
class Response:
    """A belief about a sensor. Its width is the lag's time constant, or the mean's window."""

    kind: str
    delay_s: float
    width_s: float
    covariance_s2: Floats
    probability: float
    """That the sensor is of this kind."""

    @classmethod
    def priors(cls, known: Mapping[str, Any] | None) -> list["Response"]:
        """What to expect before seeing the trace. Doubt remains, as a sensor can be changed."""
        remembered = cls._remembered(known) if known else None
        doubt = (1 - remembered.probability if remembered else 1) / len(KINDS)
        vague = [cls(kind, 0.05, 0.5, np.diag(_ANY_SENSOR_S**2), doubt) for kind in KINDS]
        return [remembered, *vague] if remembered else vague

    @classmethod
    def _remembered(cls, known: Mapping[str, Any]) -> "Response | None":
        """A damaged memory only costs time, so it is passed over."""
        try:
            values = [float(known[name]) for name in ("delay_s", "width_s", "probability")]
            covariance = np.reshape(known["covariance_s2"], (2, 2)) + np.diag(_BETWEEN_RUNS_S**2)
            is_sound = np.linalg.eigvalsh(covariance).min() > 0 and known["kind"] in KINDS
        except (KeyError, TypeError, ValueError):
            return None
        delay_s, width_s, probability = values
        if not (is_sound and np.isfinite(values).all() and width_s > 0 and probability > 0):
            return None
        return cls(known["kind"], delay_s, width_s, covariance, min(probability, _MOST_CERTAIN))

    @property
    def memory_s(self) -> float:
        """The mean age of the power in a reading, the delay aside."""
        return self.width_s if self.kind == "lag" else self.width_s / 2

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"covariance_s2": self.covariance_s2.tolist()}


def shown(load: Load, time_s: Floats, kind: str, delay_s: float | Floats, width_s: float) -> Floats:
    """What such a sensor reads of a load of 1 W."""
    smear = load.lagged if kind == "lag" else load.moving_mean
    return smear(time_s - delay_s, width_s)
