"""A session holds the device; a measurement in it follows this timeline.

load, warm | cool, settle | idle | load | idle | load | idle | ... | load | idle
                          |<--------------------- recorded -------------------->|
"""

import hashlib
import os
import time
from contextlib import ExitStack
from typing import Callable

from xiyolo_agent.board import default_threads, describe_board, is_voxl
from xiyolo_agent.cpu_mode import CpuMode
from xiyolo_agent.errors import ModelError
from xiyolo_agent.lock import device_lock
from xiyolo_agent.runners import choose_runner
from xiyolo_agent.sensors import open_default_sensor, open_sensor
from xiyolo_agent.sensors.voxl_pipe import VoxlPipeSensor
from xiyolo_agent.services import check_vendor_server
from xiyolo_agent.settings import Plan, Setup
from xiyolo_agent.stream import FORMAT_VERSION, Output, Record
from xiyolo_agent.timeline import Timeline
from xiyolo_agent.watch import Watch

SETTLE_S = 2.0  # for the warm-up to leave a lagging sensor
COOL_C = 65.0
COOL_WITHIN_S = 60.0
COOLING_STEP_S = 5.0


class Session:
    """`cleanup` gives back all that the session takes: lock, sensors, CPU mode and runner."""

    def __init__(self, setup: Setup, output: Output, watch: Watch, cleanup: ExitStack) -> None:
        self._output, self._watch = output, watch
        self._setup = setup._replace(threads=setup.threads or default_threads())
        cleanup.enter_context(device_lock())
        self._sensor = (
            open_sensor(setup.sensor) if setup.sensor else open_default_sensor(setup.delegate)
        )
        cleanup.callback(self._sensor.close)
        autopilot = self._sensor if self._sensor.vehicle else None
        if not autopilot and (setup.drone or is_voxl()):
            autopilot = VoxlPipeSensor()
            cleanup.callback(autopilot.close)
        watch.follow(self._sensor, autopilot, setup.cells)
        self._check_alone()
        self.runner = choose_runner(self._setup, watch.wait)
        self._cpu_mode = CpuMode(setup.cpu_mode, watch.wait)
        cleanup.enter_context(self._cpu_mode.held())
        cleanup.callback(self.runner.unload)

    def describe(self) -> Record:
        """The conditions that hold whatever the model."""
        setup = self._setup
        named_accelerator = setup.accelerator if setup.delegate == "npu" else None
        options = sorted((setup.external_delegate_options or {}).items())
        external = setup.external_delegate and " ".join(
            [setup.external_delegate, *map("=".join, options)]
        )
        return dict(
            describe_board(),
            format=FORMAT_VERSION,
            sensor=self._sensor.name,
            simulated=self._sensor.simulated,
            delegate=setup.delegate,
            accelerator=external or named_accelerator or self.runner.adapter,
            runner=self.runner.name,
            runtime=self.runner.runtime,
            threads=setup.threads,
            cpu_mode=self._cpu_mode.confirm(),
        )

    def load(self, model_path: str) -> Record:
        """Load and warm a model. Returns the header, with a sample of the model's outputs."""
        self.runner.unload()
        self._check_alone()
        header = dict(self.describe(), model=model_path, model_sha256=_sha256(model_path))
        header.update(self.runner.load(os.path.abspath(model_path))._asdict())
        self._loaded_s = time.monotonic()
        return header

    def measure(self, plan: Plan, go_on: Callable[[], bool]) -> None:
        """Stream one measurement of the loaded model. `go_on` is asked after each cycle."""
        self._cool()
        self._watch.wait(self._loaded_s + SETTLE_S - time.monotonic())
        dropped_before = self._sensor.dropped
        timeline = Timeline(plan, self.runner, self._sensor.name, self._watch, self._output)
        reason, end_s = timeline.record(go_on)
        peak_memory_mb = self.runner.peak_memory_mb()
        self.runner.unload()
        self._check_alone()
        self._output.emit(
            "end",
            time_s=end_s,
            reason=reason,
            peak_memory_mb=peak_memory_mb,
            dropped_samples=self._sensor.dropped - dropped_before,
        )

    def _check_alone(self) -> None:
        if is_voxl():
            check_vendor_server(self._watch.wait)

    def _cool(self) -> None:
        """Wait while the board is hot and still cooling, for a limited time."""
        deadline_s = time.monotonic() + COOL_WITHIN_S
        previous_c, temperature_c = float("inf"), self._watch.health.temperature_c() or 0.0
        while COOL_C < temperature_c < previous_c - 0.2 and time.monotonic() < deadline_s:
            self._output.emit("cooling", temperature_c=temperature_c)
            self._watch.wait(COOLING_STEP_S)
            previous_c, temperature_c = temperature_c, self._watch.health.temperature_c() or 0.0


def _sha256(path: str) -> str:
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            for piece in iter(lambda: file.read(1 << 18), b""):
                digest.update(piece)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None
    return digest.hexdigest()
