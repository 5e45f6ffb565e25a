"""An external flight controller's battery monitor, from the MAVLink that it sends on a port."""

import os
from typing import List, Optional

from xiyolo_agent.errors import AgentError
from xiyolo_agent.mavlink import Message, WireDecoder
from xiyolo_agent.sensors.autopilot import AutopilotSensor

DEFAULT_BAUD = 57600
READ_BYTES = 1 << 16


class SerialSensor(AutopilotSensor):
    """`address` is PORT[@BAUD]. Nothing is ever written to the port."""

    def __init__(self, address: Optional[str]) -> None:
        super().__init__("serial (autopilot's battery monitor)")
        port, has_baud, baud = (address or "").partition("@")
        if not port or (has_baud and not (baud.isdecimal() and 0 < int(baud) < 10**8)):
            raise AgentError("serial: give serial:PORT[@BAUD], such as serial:/dev/ttyUSB0@921600.")
        try:
            import serial
        except ImportError:
            raise AgentError("serial: pyserial is missing; run `xiyolo-host deploy`.") from None
        try:
            # A second reader would take half of the bytes.
            self._port = serial.Serial(port, int(baud or DEFAULT_BAUD), timeout=0, exclusive=True)
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number) if number else error
            raise AgentError(
                f"serial: cannot open {port} ({cause}). Check the cable, that no other program "
                "has the port, and that you are in the group dialout."
            ) from None
        self._decoder = WireDecoder()

    def receive(self) -> List[Message]:
        try:
            return self._decoder.decode(self._port.read(READ_BYTES))
        except OSError:
            raise AgentError(f"The serial port {self._port.port} was disconnected.") from None

    def close(self) -> None:
        self._port.close()
