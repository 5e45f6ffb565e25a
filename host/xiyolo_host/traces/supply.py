"""Power from a supply's volts and amps, as tables and flight logs give them."""

from pathlib import Path

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.traces.log import Log

MAX_FLIGHT_LOG_BYTES = 2**30


def supply_details(voltage_v: Floats, current_a: Floats) -> dict[str, float]:
    """The plain means of a whole log's volts and amps."""
    named = {"log_mean_voltage_v": voltage_v, "log_mean_current_a": current_a}
    return {
        name: float(values.mean(where=known))
        for name, values in named.items()
        if (known := np.isfinite(values)).any()
    }


def battery_log(path: Path, sensor: str, time_s: Floats, volts: Floats, amps: Floats) -> Log:
    """A current of -1 is one that was not measured, and 0 V is a failed reading."""
    unknown = (amps == -1) | ~(volts > 0)
    if not amps[~unknown].any():
        raise XiyoloError(
            f"{path}: the current in {sensor} is 0 or unknown throughout, so the vehicle was not "
            "measuring it. Check its power module."
        )
    volts[unknown] = amps[unknown] = np.nan
    return Log(time_s, volts * amps, sensor, sensor, details=supply_details(volts, amps))
