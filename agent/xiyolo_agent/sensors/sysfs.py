"""Linux's instantaneous power readings: hwmon chips and batteries."""

import re
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional

from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.system import read_number, read_text, system_path

_WHOLE_BOARD_LABEL = re.compile(r"/(VDD_IN|POM_5V_IN|VIN|total)$", re.IGNORECASE)
_METER_CHIP = re.compile(r"ina\d|power_meter")


class Channel(NamedTuple):
    """Files whose product, times `watts_per_unit`, is power."""

    files: List[Path]
    watts_per_unit: float


class SysfsSensor(Sensor):
    def __init__(self, name: str, channel: Channel) -> None:
        super().__init__(name)
        self._channel = channel

    def read(self, now_s: float) -> List[Sample]:
        power_w = self._channel.watts_per_unit
        for path in self._channel.files:
            value = read_number(path)
            if value is None:
                return self.drop(f"cannot be read at {path}")
            power_w *= abs(value)  # drivers disagree on the sign of a discharge
        return self.checked(Sample(now_s, power_w))


class BatterySensor(SysfsSensor):
    def read(self, now_s: float) -> List[Sample]:
        if not _is_discharging(self._channel):
            return self.drop("is on a charger, so it does not show the load; unplug it")
        return super().read(now_s)


def hwmon_channels() -> Dict[str, Channel]:
    """By `chip/label`."""
    channels: Dict[str, Channel] = {}
    for folder in sorted(system_path("/sys/class/hwmon").glob("hwmon*")):
        chip = read_text(folder / "name") or folder.name
        for label, channel in _channels_of_chip(folder).items():
            name = f"{chip}/{label}"
            channels[f"{chip}-{folder.name}/{label}" if name in channels else name] = channel
    return channels


def _channels_of_chip(folder: Path) -> Dict[str, Channel]:
    channels = {}
    # `input` comes last, to replace the slower `average` of the same channel.
    for path in sorted(folder.glob("power*_average")) + sorted(folder.glob("power*_input")):
        stem = path.name.partition("_")[0]
        channels[read_text(folder / f"{stem}_label") or stem] = Channel([path], 1e-6)
    if channels:
        return channels
    for current in sorted(folder.glob("curr*_input")):
        number = current.name[len("curr") : -len("_input")]
        voltage = folder / f"in{number}_input"
        label = read_text(folder / f"in{number}_label") or f"in{number}"
        # An INA3221 also lists the sum of its shunt voltages, which is no rail.
        if voltage.exists() and not (number == "4" and read_text(folder / "name") == "ina3221"):
            channels[label] = Channel([voltage, current], 1e-6)
    return channels


def battery_channels() -> Dict[str, Channel]:
    channels = {}
    for folder in sorted(system_path("/sys/class/power_supply").glob("*")):
        # A wireless mouse's battery has the scope `Device`.
        if read_text(folder / "type") != "Battery" or read_text(folder / "scope") == "Device":
            continue
        if (folder / "power_now").exists():
            channels[folder.name] = Channel([folder / "power_now"], 1e-6)
        elif (folder / "current_now").exists():
            channels[folder.name] = Channel([folder / "voltage_now", folder / "current_now"], 1e-12)
    return channels


def _is_discharging(battery: Channel) -> bool:
    return read_text(battery.files[0].with_name("status")) == "Discharging"


def open_hwmon(name: Optional[str]) -> Sensor:
    """Unless one is named, only a rail that feeds the whole board will do."""
    channels = hwmon_channels()
    meters = [found for found in channels if _METER_CHIP.match(found)]
    whole_board = [found for found in channels if _WHOLE_BOARD_LABEL.search(found)] or meters
    chosen = _choose("hwmon", name, list(channels), whole_board)
    return SysfsSensor(f"hwmon:{chosen}", channels[chosen])


def open_battery(name: Optional[str]) -> Sensor:
    channels = battery_channels()
    discharging = [found for found, channel in channels.items() if _is_discharging(channel)]
    if channels and not discharging:
        raise AgentError("power_supply: no battery is discharging; unplug the charger.")
    chosen = _choose("power_supply", name, list(channels), discharging)
    return BatterySensor(f"power_supply:{chosen}", channels[chosen])


def _choose(kind: str, name: Optional[str], names: List[str], suitable: List[str]) -> str:
    if not names:
        raise AgentError(f"{kind}: none found.")
    matches = [found for found in names if found.lower() == name.lower()] if name else suitable
    if len(matches) != 1:
        choices = ", ".join(f"{kind}:{found}" for found in names)
        raise AgentError(f"{kind}: name the one that feeds the load with --sensor, of {choices}.")
    return matches[0]
