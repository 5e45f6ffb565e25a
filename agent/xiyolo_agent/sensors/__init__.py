"""Power sensors. To add one, write its `Sensor` and give it a line in `SENSORS`."""

from typing import Callable, Dict, Optional, Sequence

from xiyolo_agent.board import is_voxl
from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sensor
from xiyolo_agent.sensors.nvml import NvmlSensor
from xiyolo_agent.sensors.px4 import Px4Sensor
from xiyolo_agent.sensors.rapl import RaplSensor
from xiyolo_agent.sensors.serial_link import SerialSensor
from xiyolo_agent.sensors.sysfs import open_battery, open_hwmon
from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER, VoxlPipeSensor
from xiyolo_agent.system import system_path

# Each takes what follows the colon in `--sensor KIND[:WHICH]`.
SENSORS: Dict[str, Callable[[Optional[str]], Sensor]] = {
    "voxl": lambda _: VoxlPipeSensor(),
    "px4": lambda _: Px4Sensor(),
    "serial": SerialSensor,
    "nvml": NvmlSensor,
    "hwmon": open_hwmon,
    "rapl": RaplSensor,
    "power_supply": open_battery,
}
# What sees each delegate's load, best first. RAPL misses a graphics card.
_DEFAULTS = {"cpu": ("hwmon", "rapl", "power_supply"), "gpu": ("nvml", "hwmon", "power_supply")}
_WHOLE_BOARD = ("hwmon", "power_supply")


def default_sensors(delegate: str) -> Sequence[str]:
    if is_voxl() or system_path(PIPE_FOLDER).exists():
        return ("voxl",)
    return _DEFAULTS.get(delegate, _WHOLE_BOARD)


def open_sensor(choice: Optional[str], delegate: str) -> Sensor:
    if choice:
        kind, _, which = choice.partition(":")
        if kind.lower() not in SENSORS:
            raise AgentError(f"There is no sensor {choice!r}. Choose from: {', '.join(SENSORS)}.")
        return SENSORS[kind.lower()](which or None)
    kinds = default_sensors(delegate)
    if len(kinds) == 1:
        return SENSORS[kinds[0]](None)
    reasons = []
    for kind in kinds:
        try:
            return SENSORS[kind](None)
        except AgentError as error:
            reasons.append(str(error))
    raise AgentError(
        f"This device has no power sensor that can be used ({' '.join(reasons)}) "
        "To try XiYOLO with a simulated one, use --device sim."
    )
