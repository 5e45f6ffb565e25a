"""Export time against litert-torch, and our YOLOv8n's latency against Ultralytics' export of it.

    python -m benchmarks.export.speed --peer-python PEER/bin/python

PEER is a virtual environment with ultralytics and litert-torch. CPU seconds are given beside wall
seconds, as they hold on a busy machine too.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from xiyolo_search.export.exporting import export_model
from xiyolo_search.export.inspect import inspect_tflite
from xiyolo_search.export.tflite import PRECISIONS, export_tflite
from xiyolo_search.networks.loading import load_network

EXPORT_ROUNDS = 3
LATENCY_ROUNDS = 40


def timed(job: Callable[[], Any]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - cpu


def ask_peer(python: Path, scratch: Path, *arguments: str) -> Any:
    done = subprocess.run(
        [python.absolute(), Path(__file__).with_name("peer.py"), *arguments],
        cwd=scratch,
        env=os.environ | {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def export_times(python: Path, scratch: Path) -> None:
    peer = ask_peer(python, scratch, "convert", "yolov8m")
    print(f"litert-torch yolov8m fp32: {peer['wall_s']:.1f} s wall, {peer['cpu_s']:.1f} s CPU")
    for name, precision in [("yolov8m", "fp32"), *((n, "fp16") for n in ("yolov8m", "yolo12m"))]:

        def job(name: str = name, precision: str = precision) -> None:
            out = scratch / f"{time.time_ns()}.tflite"
            export_model(load_network(name), out, precision, check=False)

        wall, cpu = np.median([timed(job) for _ in range(EXPORT_ROUNDS)], axis=0)
        print(
            f"ours {name} {precision}: {wall:.2f} s wall ({peer['wall_s'] / wall:.0f}x), "
            f"{cpu:.2f} s CPU ({peer['cpu_s'] / cpu:.0f}x)"
        )


def ready_to_invoke(content: bytes) -> Interpreter:
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]
    interpreter.set_tensor(source["index"], np.random.default_rng(0).random(source["shape"], "f"))
    interpreter.invoke()
    return interpreter


def latencies(python: Path, scratch: Path) -> None:
    theirs = (scratch / ask_peer(python, scratch, "export", "yolov8n")).read_bytes()
    files = {f"Ultralytics {inspect_tflite(theirs).precision}": theirs}
    files |= {f"ours {each}": export_tflite(load_network("yolov8n"), each) for each in PRECISIONS}
    interpreters = [ready_to_invoke(content) for content in files.values()]
    # In turns, so that a change in the machine's load falls on all alike.
    rounds = [[timed(each.invoke)[1] for each in interpreters] for _ in range(LATENCY_ROUNDS)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for label, cpu_s in zip(files, medians, strict=True):
        print(f"yolov8n {label}: {cpu_s * 1e3:.1f} ms CPU ({medians[0] / cpu_s:.2f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", type=Path, required=True)
    python = parser.parse_args().peer_python
    with tempfile.TemporaryDirectory() as scratch:
        export_times(python, Path(scratch))
        latencies(python, Path(scratch))


if __name__ == "__main__":
    main()
