"""Brief trials of every sensor and runner, for `doctor`."""

import statistics
import time
from contextlib import ExitStack
from typing import Dict, List, Optional, Sequence, Tuple

from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.runners import RUNNERS
from xiyolo_agent.runners.base import Runner, UnavailableError, Wait, tiny_model
from xiyolo_agent.sensors import open_sensor
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.settings import Setup
from xiyolo_agent.stream import Record

LISTEN_S = 4.0


def try_sensors(
    choices: Sequence[str], wait: Wait, cleanup: ExitStack
) -> Tuple[List[Record], List[Sensor]]:
    """A finding for each choice, from listening to all at once, and the sensors that opened."""
    sensors: Dict[str, Sensor] = {}
    problems: Dict[str, str] = {}
    for choice in choices:
        try:
            sensors[choice] = open_sensor(choice)
            cleanup.callback(sensors[choice].close)
        except AgentError as error:
            problems[choice] = str(error)
    samples: Dict[str, List[Sample]] = {choice: [] for choice in sensors}
    due_s = dict.fromkeys(sensors, 0.0)
    deadline_s = time.monotonic() + LISTEN_S
    while due_s and time.monotonic() < deadline_s:
        choice = min(due_s, key=due_s.__getitem__)
        wait(due_s[choice] - time.monotonic(), [])
        now_s = time.monotonic()
        due_s[choice] = now_s + sensors[choice].period_s
        try:
            samples[choice] += sensors[choice].read(now_s)
        except AgentError as error:
            problems[choice] = str(error)
            del due_s[choice]
    findings = [
        {"sensor": choice, "problem": problems[choice]}
        if choice in problems
        else dict(_describe_sensor(sensors[choice], samples[choice]), sensor=choice)
        for choice in choices
    ]
    return findings, list(sensors.values())


def _describe_sensor(sensor: Sensor, samples: List[Sample]) -> Record:
    if not samples or samples[0].time_s == samples[-1].time_s:
        return {"problem": f"The sensor {sensor.name} {sensor.last_fault or 'is silent'}."}
    powers_w = [sample.power_w for sample in samples]
    # Where the voltage is known, the step is the current's: the voltage's own is far finer.
    levels = sorted({round(s.power_w / (s.voltage_v or 1), 6) for s in samples})
    step = min((higher - lower for lower, higher in zip(levels, levels[1:])), default=None)
    return {
        "problem": None,
        "name": sensor.name,
        "rate_hz": round((len(samples) - 1) / (samples[-1].time_s - samples[0].time_s), 1),
        "step_w": step and round(step * (samples[-1].voltage_v or 1), 4),
        "idle_power_w": round(statistics.mean(powers_w), 3),
        "idle_noise_w": round(statistics.stdev(powers_w), 4),
        "dropped_samples": sensor.dropped,
    }


def try_runner(name: str, setup: Setup, wait: Wait) -> Record:
    """`runtime` is None where `measure` would pass over this runner."""
    finding: Record = {"delegate": setup.delegate, "runner": name, "runtime": None}
    runner: Optional[Runner] = None
    try:
        runner = RUNNERS[name](setup, wait)
        finding.update(runtime=runner.runtime, adapter=runner.adapter)
        return dict(finding, precision=_precision_taken(runner), problem=None)
    except (UnavailableError, ModelError) as error:
        return dict(finding, problem=str(error))
    finally:
        if runner:
            runner.unload()


def _precision_taken(runner: Runner) -> str:
    try:
        runner.load(str(tiny_model("fp16")))
        return "fp16"
    except ModelError:
        if runner.setup.delegate != "npu":
            raise
        runner.unload()
        runner.load(str(tiny_model("int8")))
        return "int8"
