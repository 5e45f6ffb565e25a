"""What every power sensor does."""

from abc import ABC, abstractmethod
from typing import List, NamedTuple, Optional

from xiyolo_agent.vehicle import Vehicle


class Sample(NamedTuple):
    time_s: float
    power_w: float
    voltage_v: Optional[float] = None


class Sensor(ABC):
    """Opens in its constructor, or raises AgentError."""

    period_s = 0.1
    simulated = False
    vehicle: Optional[Vehicle] = None  # set by the sensors that hear the autopilot

    def __init__(self, name: str) -> None:
        self.name = name  # says what is measured; results from unlike names are never mixed
        self.dropped = 0
        self.last_fault: Optional[str] = None

    @abstractmethod
    def read(self, now_s: float) -> List[Sample]:
        """The good samples since the last call, without waiting. Called every `period_s`."""

    def close(self) -> None:  # noqa: B027 (most sensors hold nothing open)
        pass

    def drop(self, fault: str) -> List[Sample]:
        """Count a reading that cannot be used; `fault` completes "the sensor ..."."""
        self.dropped += 1
        self.last_fault = fault
        return []

    def checked(self, sample: Sample) -> List[Sample]:
        """The sample, unless it is one that no running board gives."""
        if sample.voltage_v is not None and sample.voltage_v <= 0:
            return self.drop("reads 0 V")
        if not sample.power_w > 0:
            return self.drop(f"reads {sample.power_w:g} W")
        return [sample]
