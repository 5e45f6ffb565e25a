"""Power and the vehicle's state from an autopilot's MAVLink, whatever carries it."""

import struct
from abc import abstractmethod
from typing import List, Optional

from xiyolo_agent.mavlink import ARMED_BIT, HEARTBEAT, NOT_AN_AUTOPILOT, UNKNOWN_MV, Message
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.vehicle import Vehicle

AUTOPILOT_COMPONENT = 1
UNKNOWN = -1
# An I2C error puts 0 V and 0 A through the autopilot's filters, so both dip and then creep back.
# A load that makes the voltage sag raises the current instead.
DIP = 0.99
LONGEST_RECOVERY_S = 3.0
_SYS_STATUS = struct.Struct("<14xHh12xb")


class AutopilotSensor(Sensor):
    # Messages have no time of their own and are stamped when read, so they are read often.
    period_s = 0.04
    vehicle: Vehicle

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.vehicle = Vehicle()
        self._system_id: Optional[int] = None
        self._previous = (0.0, 0)
        self._recovered_v = self._recovering_until_s = 0.0

    @abstractmethod
    def receive(self) -> List[Message]:
        """The messages that have arrived, without waiting."""

    def read(self, now_s: float) -> List[Sample]:
        samples: List[Sample] = []
        for message in self.receive():
            if message.component_id != AUTOPILOT_COMPONENT:
                continue
            if message.message_id == HEARTBEAT:
                self._hear_heartbeat(message, now_s)
            elif message.system_id == self._system_id:
                samples += self._hear_status(message, now_s)
        return samples[-1:]  # after a hold-up, only the newest belongs to this instant

    def _hear_heartbeat(self, message: Message, now_s: float) -> None:
        autopilot, base_mode = message.payload[5:7]
        # A radio may carry other vehicles too; the first one heard is ours.
        if autopilot != NOT_AN_AUTOPILOT and self._system_id in (None, message.system_id):
            self._system_id = message.system_id
            self.vehicle.armed |= bool(base_mode & ARMED_BIT)  # a brief arming counts too
            self.vehicle.heartbeat_s = now_s

    def _hear_status(self, message: Message, now_s: float) -> List[Sample]:
        voltage_mv, current_10ma, charge_percent = _SYS_STATUS.unpack_from(message.payload)
        if voltage_mv == UNKNOWN_MV:
            return self.drop("reports an unknown voltage")
        voltage_v = voltage_mv / 1000
        if voltage_mv:
            self.vehicle.voltage_v = voltage_v
            self.vehicle.charge_percent = None if charge_percent == UNKNOWN else charge_percent
        if current_10ma == UNKNOWN:
            return self.drop("reports an unknown current")
        if voltage_mv and not current_10ma:
            return self.drop(f"reads 0 A at {voltage_v:.1f} V")
        if self._is_recovering(voltage_v, current_10ma, now_s) and voltage_mv:
            return self.drop("is recovering from a reading of 0 V")
        return self.checked(Sample(now_s, voltage_v * current_10ma / 100, voltage_v))

    def _is_recovering(self, voltage_v: float, current_10ma: int, now_s: float) -> bool:
        (previous_v, previous_10ma), self._previous = self._previous, (voltage_v, current_10ma)
        if voltage_v < DIP * previous_v and current_10ma < previous_10ma:
            self._recovered_v = DIP * previous_v
            self._recovering_until_s = now_s + LONGEST_RECOVERY_S
        if voltage_v >= self._recovered_v:
            self._recovering_until_s = 0.0
        return now_s < self._recovering_until_s
