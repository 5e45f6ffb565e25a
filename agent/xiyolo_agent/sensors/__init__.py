"""Power sensors. To add one, write its `Sensor` and give it a line in `SENSORS`."""

from typing import Callable, Dict, List, NamedTuple, Optional, Sequence

from xiyolo_agent.board import is_voxl
from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sensor
from xiyolo_agent.sensors.nvml import NvmlSensor
from xiyolo_agent.sensors.px4 import Px4Sensor
from xiyolo_agent.sensors.rapl import RaplSensor
from xiyolo_agent.sensors.serial_link import SerialSensor
from xiyolo_agent.sensors.sysfs import open_battery, open_hwmon
from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER, VoxlPipeSensor
from xiyolo_agent.settings import DELEGATES
from xiyolo_agent.system import system_path

WITH_NO_SENSOR = (
    "An autopilot on a port is --sensor serial:PORT, and `xiyolo-host replay` reads any meter's "
    "log. To try XiYOLO meanwhile, use --device sim."
)


class Kind(NamedTuple):
    open: Callable[[Optional[str]], Sensor]  # takes what follows the colon in --sensor KIND[:WHICH]
    default_for: Sequence[str] = ()  # the delegates whose load it sees with no flag given


# Of the defaults, the best comes first.
SENSORS: Dict[str, Kind] = {
    "voxl": Kind(lambda _: VoxlPipeSensor()),
    "px4": Kind(lambda _: Px4Sensor()),
    "serial": Kind(SerialSensor),
    "nvml": Kind(NvmlSensor, ["gpu"]),
    "hwmon": Kind(open_hwmon, DELEGATES),
    "rapl": Kind(RaplSensor, ["cpu"]),
    "power_supply": Kind(open_battery, DELEGATES),
}


def default_sensors(*delegates: str) -> List[str]:
    """The kinds to try for any of these delegates."""
    if is_voxl() or system_path(PIPE_FOLDER).exists():
        return ["voxl"]
    return [name for name, kind in SENSORS.items() if set(delegates) & set(kind.default_for)]


def open_sensor(choice: str) -> Sensor:
    kind, _, which = choice.partition(":")
    if kind.lower() not in SENSORS:
        raise AgentError(f"There is no sensor {choice!r}. Choose from: {', '.join(SENSORS)}.")
    return SENSORS[kind.lower()].open(which or None)


def open_default_sensor(delegate: str) -> Sensor:
    kinds = default_sensors(delegate)
    if len(kinds) == 1:
        return open_sensor(kinds[0])
    reasons = []
    for kind in kinds:
        try:
            return open_sensor(kind)
        except AgentError as error:
            reasons.append(f"\n  {error}")
    raise AgentError(
        f"This device has no power sensor that can be used.{''.join(reasons)}\n{WITH_NO_SENSOR}"
    )
