"""What measuring costs: `python -m benchmarks.agent.overhead`."""

import json
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from xiyolo_agent.runners.python_model import InterpreterModel
from xiyolo_agent.runners.python_program import run_block
from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER, SIMULATED_SERVER
from xiyolo_host.models import prepare_model
from xiyolo_host.simulation.pipe_server import PipeServer, heartbeat, pipe_record, sys_status

RECORDS_A_SECOND = 220  # as seen on a real VOXL 2
SAMPLING_S = 20
TARGET_LATENCY_MS = 5.0
ROUNDS = 60
ROUND_S = 0.2


def invoke_of(model: Path) -> Callable[[], None]:
    invoke: Callable[[], None] = InterpreterModel(str(model), 1, None, []).infer
    return invoke


def model_near_target(folder: Path) -> Path:
    latencies_ms = {}
    for size in range(96, 320, 32):
        path = folder / f"{size}.tflite"
        path.write_bytes(prepare_model(f"yolov8n@{size}").content)
        latencies_ms[path] = run_block(invoke_of(path), 0.3, [])["latency_ms"]
    return min(latencies_ms, key=lambda path: abs(latencies_ms[path] - TARGET_LATENCY_MS))


def sampler_cost(folder: Path, model: Path) -> dict[str, float]:
    """Of the agent's own process while it records, with the pipe at a drone's rate."""
    out = folder / "run.jsonl"
    command = [sys.executable, "-m", "xiyolo_agent", "record", str(model), "--out", str(out)]
    environment = os.environ | {"XIYOLO_SYSTEM_ROOT": str(folder)}
    cpu_s = []
    with (
        closing(PipeServer(folder / PIPE_FOLDER[1:], SIMULATED_SERVER)) as pipe,
        psutil.Popen([*command, "--threads", "1", "--seconds", "3600"], env=environment) as agent,
    ):
        for record in range(RECORDS_A_SECOND * (SAMPLING_S + 8)):
            status = sys_status(12000, 40 + record % 7) if record % 44 == 1 else None
            pipe.publish(heartbeat() if record % 22 == 0 else status or pipe_record(30, b"other"))
            select.select([], [], [], 1 / RECORDS_A_SECOND)
            if record % (RECORDS_A_SECOND * SAMPLING_S) == 7 * RECORDS_A_SECOND:
                on_cpu_ns = int(Path(f"/proc/{agent.pid}/schedstat").read_text().split()[0])
                cpu_s.append((time.monotonic(), on_cpu_ns / 1e9))
        memory_mb = agent.memory_info().rss / 1e6
        agent.terminate()
    (start_s, before_s), (end_s, after_s) = cpu_s
    core_percent = 100 * (after_s - before_s) / (end_s - start_s)
    return {"sampler_core_percent": core_percent, "sampler_memory_mb": memory_mb}


def loop_cost(model: Path) -> dict[str, float]:
    """The runner's loop against a bare one, in alternating rounds of CPU time."""
    invoke = invoke_of(model)
    ratios = []
    for _ in range(ROUNDS):
        start_s = time.process_time()
        block = run_block(invoke, ROUND_S, [])
        middle_s = time.process_time()
        for _ in range(block["inferences"]):
            invoke()
        ratios.append((middle_s - start_s) / (time.process_time() - middle_s))
    return {"latency_ms": block["latency_ms"], "loop_overhead_percent": 100 * (median(ratios) - 1)}


def help_ms() -> float:
    times_ms = []
    for _ in range(15):
        start_s = time.monotonic()
        command = [str(Path(sys.executable).with_name("xiyolo-host")), "--help"]
        subprocess.run(command, check=True, capture_output=True)
        times_ms.append(1000 * (time.monotonic() - start_s))
    return median(times_ms)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        model = model_near_target(Path(name))
        figures = sampler_cost(Path(name), model) | loop_cost(model) | {"help_ms": help_ms()}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
