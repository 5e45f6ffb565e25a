"""The boards that the simulator can be."""

import re
from typing import NamedTuple

from xiyolo_estimator.errors import UsageError

IDLE_W = 5.0
MOST_LOAD_W = 100.0


class Noise(NamedTuple):
    white_w: float  # in each 35 ms reading
    wander_w: float
    wander_s: float
    burst_w: float
    burst_s: float
    burst_every_s: float
    drift_w: float


# The sizes are those of real logs: an idle Pi 4, an idle Pi 5 and a Jetson, a working Pi 5.
NOISES = {
    "quiet": Noise(0.05, 0.02, 5.0, 0.3, 0.5, 120.0, 0.03),
    "typical": Noise(0.16, 0.06, 5.0, 0.7, 0.7, 30.0, 0.10),
    "busy": Noise(0.50, 0.15, 3.0, 1.5, 1.0, 15.0, 0.30),
}


class Scenario(NamedTuple):
    noise: str = "quiet"
    load_w: float = 4.0

    def __str__(self) -> str:
        return f"simulated board ({self.noise}, +{self.load_w:g} W)"


def parse_scenario(device: str) -> Scenario:
    """From `sim`, `sim:typical` or `sim:typical+1.5`."""
    parts = re.fullmatch(rf"sim(?::({'|'.join(NOISES)})(?:\+(\d+\.?\d*)w?)?)?", device.lower())
    if not parts or float(parts[2] or 0) > MOST_LOAD_W:
        raise UsageError(
            f"A simulated device is sim or sim:NOISE[+WATTS], with NOISE one of "
            f"{', '.join(NOISES)} and up to {MOST_LOAD_W:g} W of load, such as sim:typical+1.5."
        )
    default = Scenario()
    return Scenario(parts[1] or default.noise, float(parts[2] or default.load_w))
