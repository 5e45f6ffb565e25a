"""What `--device` names: a built-in device, an SSH address, or an entry of devices.toml."""

import math
import tomllib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import click

from xiyolo_agent.settings import CPU_MODES, DEFAULT_ACCELERATOR
from xiyolo_estimator.errors import UsageError, XiyoloError

SENTINEL = "sentinel"
SENTINEL_ADDRESS = "192.168.8.1"
MOST_THREADS = 256
# Where a field's annotation will not do for `isinstance`.
_TYPES: dict[str, Any] = {"gain": int | float, "external_delegate_options": dict}


@dataclass(frozen=True)
class Device:
    """A board and how to use it. None leaves the choice to the agent."""

    name: str
    host: str
    """`local`, `sim[:NOISE[+WATTS]]`, `[user@]host[:port]`, or a Host of ~/.ssh/config."""
    identity: str | None = None
    accept_new_host_key: bool = False
    python: str | None = None
    runner_python: str | None = None
    runner: str | None = None
    sensor: str | None = None
    gain: float = 1.0
    threads: int | None = None
    accelerator: str = DEFAULT_ACCELERATOR
    external_delegate: str | None = None
    external_delegate_options: dict[str, str] = field(default_factory=dict)
    cpu_mode: str = "flight"
    cells: int | None = None
    drone: bool = False
    """Insist on hearing that the vehicle is disarmed, even if the board is not a VOXL."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if not isinstance(value, _TYPES.get(setting.name, setting.type)):
                raise UsageError(f"{setting.name} cannot be {value!r}.")
        if not all(isinstance(value, str) for value in self.external_delegate_options.values()):
            raise UsageError("The values of external_delegate_options must be in quotes.")
        if not 0 < self.gain < math.inf:
            raise UsageError(f"gain must be above 0, not {self.gain}.")
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise UsageError(f"threads must be from 1 to {MOST_THREADS}, not {self.threads}.")
        if self.cells is not None and self.cells < 0:
            raise UsageError(f"cells must be 0 (a bench supply) or more, not {self.cells}.")
        if self.cpu_mode not in CPU_MODES:
            raise UsageError(f"cpu_mode must be one of {', '.join(CPU_MODES)}.")

    @property
    def simulated(self) -> bool:
        return self.host.partition(":")[0].lower() == "sim"

    @property
    def remote(self) -> bool:
        return not self.simulated and self.host.lower() != "local"


def settings_folder() -> Path:
    return Path(click.get_app_dir("xiyolo"))


def find_device(name: "str | Device", **overrides: Any) -> Device:
    """The device of that name, with any of `Device`'s fields overridden; None overrides none."""
    device = name if isinstance(name, Device) else _named(name.strip())
    return replace(device, **{key: value for key, value in overrides.items() if value is not None})


def _named(name: str) -> Device:
    if not name:
        raise UsageError("The device's name is empty. Try --device sim.")
    is_sentinel = name.lower() == SENTINEL
    device = Device(SENTINEL, SENTINEL, drone=True) if is_sentinel else Device(name, name)
    path = settings_folder() / "devices.toml"
    try:
        devices = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        if loose := [key for key, entry in devices.items() if not isinstance(entry, dict)]:
            raise ValueError(f"{loose[0]} must stand below a device's [name].")
        entry = {key.lower(): entry for key, entry in devices.items()}.get(name.lower(), {})
        entry = {key.lower().replace("-", "_"): value for key, value in entry.items()}
        known = [setting.name for setting in fields(Device)][1:]
        if unknown := entry.keys() - known:
            raise ValueError(f"[{name}] has no setting {min(unknown)!r}. Use: {', '.join(known)}.")
        return replace(device, **entry)
    except (ValueError, UsageError) as error:
        raise XiyoloError(f"{path}: {error}") from error
