"""The Power Module of a VOXL, through the MAVLink pipe that voxl-mavlink-server publishes."""

import os
import random
import re
import time
from pathlib import Path
from typing import List

from xiyolo_agent.errors import AgentError
from xiyolo_agent.mavlink import Message, PipeDecoder
from xiyolo_agent.sensors.autopilot import AutopilotSensor
from xiyolo_agent.system import read_text, system_path

PIPE_FOLDER = "/run/mpa/mavlink_onboard"
SIMULATED_SERVER = "xiyolo-simulator"
ANSWER_WITHIN_S = 2.0
READ_BYTES = 1 << 16  # a second of the stream, so a backlog is gone within a few reads
_ADVICE = "Start it with: systemctl restart voxl-px4 voxl-mavlink-server"


def reading_source() -> str:
    """Which part of a VOXL measures its battery."""
    settings = read_text(system_path("/etc/modalai/voxl-px4.conf")) or ""
    managers = re.findall(r"^\s*POWER_MANAGER=[\"']?(\w+)", settings, re.MULTILINE)
    sources = {"VOXLPM": "Power Module", "NONE": "ESC"}
    return sources.get(managers[-1], managers[-1]) if managers else "source unknown"


class VoxlPipeSensor(AutopilotSensor):
    """Only writes its name to `request`; `control`, the way to the autopilot, is never opened."""

    def __init__(self) -> None:
        folder = system_path(PIPE_FOLDER)
        self.simulated = SIMULATED_SERVER in (read_text(folder / "info") or "")
        source = "simulated Power Module" if self.simulated else reading_source()
        super().__init__(f"voxl ({source})")
        self._descriptor = _subscribe(folder)
        self._decoder = PipeDecoder()
        self._has_flowed = False

    def receive(self) -> List[Message]:
        try:
            received = os.read(self._descriptor, READ_BYTES)
        except BlockingIOError:
            return []
        # Until the server has opened its end, no bytes is not the end of the file.
        if not received and self._has_flowed:
            raise AgentError(f"voxl-mavlink-server closed its pipe. {_ADVICE}")
        self._has_flowed |= bool(received)
        return self._decoder.decode(received)

    def close(self) -> None:
        os.close(self._descriptor)


def _subscribe(folder: Path) -> int:
    name = f"xiyolo{random.randrange(10**8):08}"
    try:
        request = os.open(str(folder / "request"), os.O_WRONLY | os.O_NONBLOCK)
    except PermissionError:
        raise AgentError(f"No permission to read {PIPE_FOLDER}. Log in as root.") from None
    except OSError:
        raise AgentError(f"No server is behind {PIPE_FOLDER}. {_ADVICE}") from None
    os.write(request, name.encode() + b"\0")
    os.close(request)
    deadline_s = time.monotonic() + ANSWER_WITHIN_S
    while time.monotonic() < deadline_s:
        try:
            return os.open(str(folder / name), os.O_RDONLY | os.O_NONBLOCK)
        except FileNotFoundError:
            time.sleep(0.001)
    raise AgentError(
        f"voxl-mavlink-server did not answer on {PIPE_FOLDER}; it takes 16 readers at most. "
        "Close some, or run: systemctl restart voxl-mavlink-server"
    )
