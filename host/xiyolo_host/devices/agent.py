"""A session with the agent on a device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from xiyolo_agent.settings import Setup
from xiyolo_agent.stream import Record
from xiyolo_estimator.errors import UsageError
from xiyolo_host.devices.device import Device
from xiyolo_host.devices.process import Process, checked
from xiyolo_host.devices.transport import Transport
from xiyolo_host.devices.upload import AGENT_FOLDER, agent_python
from xiyolo_host.simulation.scenario import parse_scenario


@dataclass(frozen=True)
class Agent:
    transport: Transport
    process: Process
    ready: Record
    """The conditions that hold for every model of the session."""


def setup_of(device: Device, delegate: str, paced: bool = False) -> Setup:
    setup = {name: value for name, value in vars(device).items() if name in Setup._fields}
    if device.simulated:
        if delegate != "cpu":
            raise UsageError(f"The simulated device offers cpu only, not {delegate}.")
        if device.sensor not in (None, "voxl"):
            raise UsageError("The simulated device has one sensor, voxl. Try --device local.")
        setup["threads"] = device.threads or 1  # leaves a core to the simulator and the host
    return Setup(delegate=delegate, paced=paced, **setup)


def start_agent(transport: Transport, home: str, arguments: list[str]) -> Process:
    """Run `python3 -m xiyolo_agent ARGUMENTS` from the copy that was uploaded to `home`."""
    device = transport.device
    command = ["sh", "-c", 'cd "$0" && exec "$@"', f"{home}/{AGENT_FOLDER}"]
    command += [agent_python(device), "-m", "xiyolo_agent", *arguments]
    if device.simulated:
        parse_scenario(device.host)  # so that a wrong one is a usage error here
        command = [sys.executable, "-m", "xiyolo_host.simulation.board", device.host, *command]
    return transport.start(command, pinged=True)


@contextmanager
def open_agent(transport: Transport, home: str, setup: Setup) -> Iterator[Agent]:
    """Hold the device until the block ends, with the agent that was uploaded to `home`."""
    with start_agent(transport, home, ["serve"]) as process:
        process.send({"type": "open", "setup": setup._asdict()})
        yield Agent(transport, process, checked(process.receive()))
