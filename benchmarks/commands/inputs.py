"""Seeded inputs for the cases. Each function makes `count` of something in an empty folder."""

import itertools
import json
from pathlib import Path

import numpy as np

import xiyolo_host
from benchmarks.measurement.simulation import planned_blocks, simulate
from benchmarks.replay.speed import write_log
from xiyolo_host.simulation.scenario import NOISES
from xiyolo_search.datasets import write_shapes_dataset
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.op_table import op_table_of_graph
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.supernet import space_for, train_supernet

SEED = 8128  # no test or other benchmark uses it
_FAMILIES = ("yolov8n", "yolo11n", "yolo12n", "yolov5n", "xiyolo-n")
_RUN_S, _LOAD_W = 60, 4


def log(folder: Path, count: int) -> Path:
    write_log(folder / "log.csv", count, rate_hz=2000)
    return folder / "log.csv"


def runs(folder: Path, count: int) -> Path:
    """Run files of a simulated minute each, whose latency follows the network's MACs."""
    for seed, name in enumerate(_model_names(count), SEED):
        records = map(json.dumps, _run_records(name, seed))
        (folder / f"{name}.jsonl").write_text("\n".join(records) + "\n")
    return folder


def models(folder: Path, count: int) -> Path:
    for name in _model_names(count):
        (folder / f"{name}.tflite").write_bytes(export_tflite(xiyolo_host.load_network(name)))
    return folder


def frames(folder: Path, count: int) -> Path:
    """A data set with `count` camera-sized images in each split."""
    return write_shapes_dataset(folder, count, count, size=(512, 640), seed=SEED).parent


def thumbnails(folder: Path, count: int) -> Path:
    """A data set with `count` small images to train on."""
    return write_shapes_dataset(folder, count, held_out_images=16, seed=SEED).parent


def budgets(_folder: Path, count: int) -> list[str]:
    return [f"{1 + step / 2}x:yolo12n" for step in range(count)]


def budget_flags(folder: Path, count: int) -> str:
    return " ".join(f"--budget {budget}" for budget in budgets(folder, count))


def estimator(folder: Path) -> Path:
    xiyolo_host.fit(runs(folder, 20), folder / "estimator.json")
    return folder / "estimator.json"


def trained(folder: Path) -> Path:
    """A folder with `run` and `model.tflite`, trained enough to give NMS a usual load."""
    data = xiyolo_host.load_dataset(thumbnails(folder / "data", 128))
    xiyolo_host.train("yolov8n", data, folder / "run", Settings(epochs=8))
    network = xiyolo_host.load_network(folder / "run", size="416x416")
    xiyolo_host.export_model(network, folder / "model.tflite")
    return folder


def supernet(folder: Path) -> Path:
    data = xiyolo_host.load_dataset(thumbnails(folder / "data", 32))
    train_supernet(space_for("xiyolo-n", data), data, folder / "run", Settings(epochs=2))
    return folder / "run"


def _model_names(count: int) -> list[str]:
    sizes = sorted(itertools.product(range(64, 320, 32), repeat=2), key=sum)
    names = (f"{family}@{width}x{height}" for width, height in sizes for family in _FAMILIES)
    return list(itertools.islice(names, count))


def _run_records(name: str, seed: int) -> list[dict[str, object]]:
    table = op_table_of_graph(xiyolo_host.load_network(name).graph)
    latency_ms = (2 + table.macs / 2e7) * np.random.default_rng(seed).lognormal(0, 0.05)
    blocks = planned_blocks(_RUN_S, seed)
    trace = simulate(NOISES["typical"], _LOAD_W, blocks, _RUN_S, seed)
    latency = {"latency_ms": latency_ms, "latencies_ms": [latency_ms] * 200}
    header = dict.fromkeys(("board", "board_id", "sensor", "runner", "runtime"), "generated")
    header |= dict.fromkeys(("accelerator", "cpu_mode", "delegated_share"))
    header |= {"delegate": "cpu", "threads": 1, "refused_ops": [], "split": False}
    request = {"device": "sim", "precision": "fp16", "untrained": True, "gain": 1, "notes": []}
    request |= {"tolerance_percent": 5, "output_check": "passed", "known_response": None}
    about = {"format": 1, "model": name, "model_sha256": f"{seed:064x}", "simulated": True}
    return [
        {"type": "run", **about, **request, "op_table": table.to_json()},
        {"type": "header", **about, **header, "latency_ms": latency_ms},
        {"type": "start", "max_seconds": _RUN_S, "fps": None, "sustained_s": None},
        *(
            {"type": "power", "time_s": time_s, "power_w": power_w, "voltage_v": 12}
            for time_s, power_w in zip(trace.time_s, trace.power_w, strict=True)
        ),
        *(
            {"type": "block", "start_s": start_s, "end_s": end_s, **latency}
            | {"inferences": round(1e3 * (end_s - start_s) / latency_ms)}
            for start_s, end_s in zip(blocks.start_s, blocks.end_s, strict=True)
        ),
        {"type": "end", "time_s": _RUN_S, "reason": "max-seconds"}
        | {"peak_memory_mb": None, "dropped_samples": 0},
    ]
