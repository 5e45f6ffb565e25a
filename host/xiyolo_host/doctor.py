"""What a device can measure, and what to fix first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from xiyolo_agent.stream import Record
from xiyolo_host.devices.agent import setup_of, start_agent
from xiyolo_host.devices.device import Device, find_device
from xiyolo_host.devices.process import checked
from xiyolo_host.devices.transport import Prompts, Transport, connect
from xiyolo_host.devices.upload import agent_python, upload_agent

# It removes the folder when told to, or when the link drops or falls silent.
HOLD_FOLDER = """
import json, signal, sys, tempfile
signal.signal(signal.SIGALRM, lambda *_: sys.exit())
with tempfile.TemporaryDirectory(prefix="xiyolo-doctor-") as folder:
    print("\\n" + json.dumps({"type": "folder", "path": folder}), flush=True)
    signal.alarm(10)
    while "ping" in sys.stdin.readline():
        signal.alarm(10)
print(json.dumps({"type": "removed"}))
"""


@dataclass(frozen=True)
class Diagnosis:
    """It holds no address, user name or serial number, so it can go with a bug report."""

    simulated: bool
    board: str
    kernel: str
    python: str
    sdk: str | None
    temperature_c: float | None
    sensors: list[Record]
    """Each has `sensor` and `problem`; with no problem, its rate, step, idle power and noise."""
    runners: list[Record]
    """Each runner on each delegate, tried with a model of one op; `problem` is None if it ran."""
    busy_cores: dict[str, float]
    obstacle: str | None
    """What rules out any measurement for now, such as an armed vehicle."""
    ready: dict[str, list[str]]
    """The delegates that can be measured, each with the flags that `measure` needs for it."""
    advice: list[str]


def diagnose(device: str | Device, *, prompts: Prompts | None = None) -> Diagnosis:
    """Try every sensor and runner from a temporary folder, and leave the device as it was."""
    device = find_device(device)
    setup = setup_of(device, "cpu")
    with connect(device, prompts) as link, _in_temporary_home(link) as transport:
        home = upload_agent(transport).home
        with start_agent(transport, home, ["doctor"]) as agent:
            agent.send({"type": "open", "setup": setup._asdict()})
            report = checked(agent.receive())
    del report["type"]
    if device.simulated:
        report["ready"] = {name: flags for name, flags in report["ready"].items() if name == "cpu"}
    return Diagnosis(simulated=device.simulated, **report)


@contextmanager
def _in_temporary_home(transport: Transport) -> Iterator[Transport]:
    holding = [agent_python(transport.device), "-c", HOLD_FOLDER]
    with transport.start(holding, pinged=True) as holder:
        prefix = ["env", f"XIYOLO_HOME={holder.receive()['path']}"]
        yield Transport(transport.device, lambda command: transport.open_pipes(prefix + command))
        holder.send({"type": "remove"})
        holder.receive()
