"""The recorded part of one measurement: blocks of load between rests, or one sustained load."""

import random
import time
from typing import Callable, NamedTuple

from xiyolo_agent.errors import AgentError
from xiyolo_agent.pacing import paced_block
from xiyolo_agent.runners.base import Runner
from xiyolo_agent.schedule import LEAD_IDLE_S, TAIL_IDLE_S, cycles
from xiyolo_agent.settings import Plan
from xiyolo_agent.stream import Output
from xiyolo_agent.watch import Watch

FROZEN_S = 6.0
SUSTAINED_IDLE_S = 8.0
SUSTAINED_PIECE_S = 2.0


class Ending(NamedTuple):
    reason: str
    time_s: float


class Timeline:
    def __init__(
        self, plan: Plan, runner: Runner, sensor_name: str, watch: Watch, output: Output
    ) -> None:
        self._plan, self._runner, self._sensor_name = plan, runner, sensor_name
        self._watch, self._output = watch, output
        self._rng = random.Random(plan.seed)

    def record(self, go_on: Callable[[], bool]) -> Ending:
        """`go_on` is asked after each cycle."""
        self._output.emit("start", **self._plan._asdict())
        self._watch.recording = True
        try:
            sustained_s = self._plan.sustained_s
            return self._run_sustained(sustained_s) if sustained_s else self._run_cycles(go_on)
        finally:
            self._watch.recording = False

    def _run_cycles(self, go_on: Callable[[], bool]) -> Ending:
        plan = self._plan
        deadline_s = time.monotonic() + plan.max_seconds
        self._watch.wait(LEAD_IDLE_S)
        for load_s, idle_s in cycles(plan.block_s, plan.seed):
            start_s = time.monotonic()
            self._run_block(load_s)
            # The last cycle is the one that leaves no room for another like it.
            is_last = 2 * time.monotonic() - start_s + idle_s + TAIL_IDLE_S > deadline_s
            self._watch.wait(TAIL_IDLE_S if is_last else idle_s)
            self._check_sensor_moves(start_s)
            end_s = time.monotonic()
            if is_last:
                break
            self._output.emit("cycle", time_s=end_s)
            if not go_on():
                return Ending("tolerance", end_s)
        return Ending("max-seconds", end_s)

    def _run_sustained(self, seconds: float) -> Ending:
        self._watch.wait(SUSTAINED_IDLE_S)
        start_s = time.monotonic()
        while time.monotonic() < start_s + seconds:
            remaining_s = start_s + seconds - time.monotonic()
            self._run_block(min(SUSTAINED_PIECE_S, max(0.01, remaining_s)))
        end_s = time.monotonic()
        self._watch.wait(SUSTAINED_IDLE_S)
        self._check_sensor_moves(end_s)
        return Ending("duration", time.monotonic())

    def _run_block(self, seconds: float) -> None:
        fps = self._plan.fps
        # Without this mark, the load of a block that never finished would pass for idle.
        self._output.emit("load", time_s=time.monotonic())
        length_s, offsets_s = paced_block(seconds, fps, self._rng) if fps else (seconds, None)
        block = self._runner.run(length_s, offsets_s)
        self._output.emit("block", **block._asdict())

    def _check_sensor_moves(self, since_s: float) -> None:
        frozen_s = time.monotonic() - self._watch.changed_s
        if self._watch.changed_s < since_s and frozen_s > FROZEN_S:
            raise AgentError(
                f"The sensor {self._sensor_name} has read the same for {frozen_s:.0f} s, through "
                "load and idle: it has stalled, is too slow, or is on another rail. "
                "`xiyolo-host doctor` lists the others."
                + (" Or the load is too light to move it: raise --fps." if self._plan.fps else "")
            )
