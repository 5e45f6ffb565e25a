"""The agent's one way to wait. While it waits it samples, checks safety and hears the host."""

import select
import time
from typing import List, Optional, Sequence

from xiyolo_agent.errors import AgentError
from xiyolo_agent.health import Health
from xiyolo_agent.safety import STALE_HEARTBEAT_S, BatteryGuard, check_disarmed, check_temperature
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.stream import HostLink, Output, Record

STALL_S = 5.0
HEALTH_PERIOD_S = 1.0


class Watch:
    """Single-threaded, so a fault is an exception in whatever the agent was waiting for."""

    def __init__(self, output: Output, host: Optional[HostLink]) -> None:
        self.health = Health()
        self.recording = False
        self.latest: Optional[Sample] = None
        self.changed_s = self._sampled_s = self._next_sample_s = self._next_health_s = 0.0
        self._output = output
        self._host = host
        self._sensor: Optional[Sensor] = None
        self._autopilot: Optional[Sensor] = None
        self._battery = BatteryGuard(None)

    def follow(
        self, sensor: Optional[Sensor], autopilot: Optional[Sensor], cells: Optional[int]
    ) -> None:
        """Start sampling. Returns once there is a good reading and it is safe to run."""
        self._sensor, self._autopilot, self._battery = sensor, autopilot, BatteryGuard(cells)
        self._followed_s = self._sampled_s = time.monotonic()
        vehicle = autopilot and autopilot.vehicle
        while (
            (sensor and self.latest is None)
            or self._battery.in_doubt
            or (vehicle and vehicle.heartbeat_s is None)
        ):
            self.wait(sensor.period_s if sensor else 0.1)

    def wait(self, seconds: float, descriptors: Sequence[int] = ()) -> List[int]:
        """Until the time is up or some of the descriptors are readable, which it returns."""
        deadline_s = time.monotonic() + seconds
        watched = [*descriptors, self._host.descriptor] if self._host else descriptors
        while True:
            wake_s = min(deadline_s, self._next_sample_s, self._next_health_s)
            readable = select.select(watched, [], [], max(0.0, wake_s - time.monotonic()))[0]
            if self._host and self._host.descriptor in readable:
                self._host.receive()
            now_s = time.monotonic()
            if now_s >= self._next_sample_s:
                self._sample(now_s)
            if now_s >= self._next_health_s:
                self._check_health(now_s)
            ready = [descriptor for descriptor in readable if descriptor in descriptors]
            if ready or now_s >= deadline_s:
                return ready

    def next_command(self) -> Record:
        assert self._host
        while not self._host.commands:
            self.wait(HEALTH_PERIOD_S, [self._host.descriptor])
        return self._host.commands.popleft()

    def _sample(self, now_s: float) -> None:
        sensor = self._sensor
        self._next_sample_s = now_s + (sensor.period_s if sensor else 0.1)
        if not sensor:
            self._check_vehicle(now_s)
            return
        for sample in sensor.read(now_s):
            if not self.latest or sample[1:] != self.latest[1:]:
                self.changed_s = now_s
            self.latest, self._sampled_s, sensor.last_fault = sample, now_s, None
            if self.recording:
                time_s, power_w = round(sample.time_s, 4), round(sample.power_w, 6)
                self._output.emit("power", time_s=time_s, power_w=power_w, voltage_v=sample[2])
        self._check_vehicle(now_s)
        if now_s - self._sampled_s > STALL_S:
            raise AgentError(
                f"The sensor {sensor.name} {sensor.last_fault or 'has stalled'}: no usable reading "
                f"for {STALL_S:g} s. `xiyolo-host doctor` lists the sensors that work."
            )

    def _check_vehicle(self, now_s: float) -> None:
        if not self._autopilot or not self._autopilot.vehicle:
            return
        if self._autopilot is not self._sensor:
            self._autopilot.read(now_s)
        vehicle = self._autopilot.vehicle
        if vehicle.heartbeat_s is not None or now_s - self._followed_s > STALE_HEARTBEAT_S:
            check_disarmed(vehicle, now_s)
        self._battery.check(vehicle, now_s)

    def _check_health(self, now_s: float) -> None:
        self._next_health_s = now_s + HEALTH_PERIOD_S
        health = self.health.read()
        if self.recording:
            self._output.emit("health", time_s=round(now_s, 4), **health)
        elif self._host:
            self._output.emit("ping")
        if self._host:
            self._host.check_heard(now_s)
        check_temperature(health["temperature_c"])
