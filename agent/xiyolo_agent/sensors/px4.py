"""A VOXL's battery as PX4 reads it, before its filter, from the daemon's `listener` command."""

import re
import socket
from typing import List, Optional

from xiyolo_agent.board import is_voxl
from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.sensors.voxl_pipe import reading_source
from xiyolo_agent.system import system_path

SOCKET = "/tmp/px4-sock-0"
# The socket takes every PX4 command, arming included. This is all that is ever sent to it.
REQUEST = b"listener battery_status\0"
MOST_REPLY_BYTES = 1 << 16
STALE_S = 1.0
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_READING = re.compile(
    rf"^ +timestamp: (\d+) \({_NUMBER} seconds ago\).*?"
    rf"^ +voltage_v: (\S+).*?^ +current_a: (\S+).*?^ +connected: (\w+)",
    re.MULTILINE | re.DOTALL,
)


class Px4Sensor(Sensor):
    """Each read collects the answer to the last one's request, so that none waits."""

    period_s = 0.04

    def __init__(self) -> None:
        super().__init__(f"px4 ({reading_source()})")
        if not is_voxl():  # elsewhere nothing would say whether the vehicle is armed
            raise AgentError("px4: only a VOXL has it; for other autopilots use serial:PORT.")
        self._timestamp, self._latest_s = "", 0.0
        self._asked_s: Optional[float] = None
        try:
            self._ask()
        except OSError as error:
            raise AgentError(
                f"px4: cannot reach PX4 at {SOCKET} ({error.strerror}). "
                "Start it with: systemctl restart voxl-px4"
            ) from None

    def _ask(self) -> None:
        self._reply = b""
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        try:
            self._socket.connect(str(system_path(SOCKET)))
            self._socket.sendall(REQUEST)
        except OSError:
            self._socket.close()
            raise

    def read(self, now_s: float) -> List[Sample]:
        try:
            if self._socket.fileno() >= 0 and not self._has_answered():
                return []
            reply, asked_s = self._reply, self._asked_s
            self._socket.close()
            self._asked_s = now_s
            self._ask()
        except OSError as error:
            self._socket.close()
            self._reply = b""
            return self.drop(f"cannot reach PX4 ({error.strerror})")
        return self._parse(reply.decode(errors="replace"), asked_s) if reply and asked_s else []

    def _has_answered(self) -> bool:
        try:
            while len(self._reply) < MOST_REPLY_BYTES:
                received = self._socket.recv(MOST_REPLY_BYTES)
                if not received:
                    break
                self._reply += received
        except BlockingIOError:
            return False
        return True

    def _parse(self, reply: str, asked_s: float) -> List[Sample]:
        reading = _READING.search(reply)  # of several batteries, the first
        if not reading:
            if "never published" in reply:
                return self.drop("was never published; see POWER_MANAGER in voxl-px4.conf")
            return self.drop("answers with no reading")
        timestamp, age_s, voltage_v, current_a, connected = reading.groups()
        if timestamp == self._timestamp:
            return []
        self._timestamp = timestamp
        if connected != "True" or not -STALE_S < float(age_s) < STALE_S:
            return self.drop("is stale or not connected")
        # The timestamp is on another processor's clock, so the age places the sample.
        self._latest_s = max(self._latest_s, asked_s - max(0.0, float(age_s)))
        try:
            power_w = float(voltage_v) * float(current_a)
        except ValueError:
            return self.drop("answers with no reading")
        return self.checked(Sample(self._latest_s, power_w, float(voltage_v)))

    def close(self) -> None:
        self._socket.close()
