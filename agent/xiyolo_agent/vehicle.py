"""What the autopilot has said of the vehicle."""

from typing import Optional


class Vehicle:
    def __init__(self) -> None:
        self.armed = False
        self.heartbeat_s: Optional[float] = None
        self.voltage_v: Optional[float] = None
        self.charge_percent: Optional[int] = None
