"""Accuracy and wall time from scratch, beside Ultralytics, with one evaluator for both sides.

    python -m benchmarks.training.against_ultralytics --peer-python PEER_VENV/bin/python --out DIR

Each side is timed in a process of its own, start-up included. A run whose times are already in
DIR is reused. To give both sides the same cores, run this under taskset.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from xiyolo_estimator.files import write_atomically
from xiyolo_search.datasets import Dataset, load_dataset
from xiyolo_search.evaluation import Detections, Scores, evaluate, score_detections
from xiyolo_search.networks.loading import load_network
from xiyolo_search.training.inference import TorchDetector

SIZE_AND_EPOCHS = {"hit-uav": (416, 10), "bccd": (320, 30)}
Times = dict[str, Any]


def run_peer(options: argparse.Namespace, name: str, dataset: Dataset) -> tuple[Times, Scores]:
    size, epochs = SIZE_AND_EPOCHS[name]
    out = options.out / name / "peer"
    if not (out / "test.json").exists():
        script = Path(__file__).with_name("ultralytics_peer.py")
        flags = [f"--size={size}", f"--epochs={epochs}", f"--device={options.peer_device}"]
        command = [options.peer_python, script, dataset.root, out, *flags]
        subprocess.run(command, check=True, stdout=sys.stderr)
    found = json.loads((out / "test.json").read_text())
    our_class = np.array([dataset.class_names.index(each) for each in found["classes"]])
    samples = dataset.split("test")
    tables = (np.reshape(found["detections"][sample.path.stem], (-1, 6)) for sample in samples)
    detections = [Detections(t[:, :4], t[:, 4], our_class[t[:, 5].astype(int)]) for t in tables]
    scores = score_detections(detections, samples, dataset.class_names)
    return json.loads((out / "times.json").read_text()), scores


def run_ours(
    model: str, dataset: Dataset, size: int, epochs: int, out: Path
) -> tuple[Times, Scores]:
    if not (out / "times.json").exists():
        out.mkdir(parents=True)  # a run that resumed would seem faster than it is
        flags = [f"--data={dataset.root}", f"--size={size}", f"--epochs={epochs}", f"--out={out}"]
        started_s = time.perf_counter()
        report = subprocess.check_output(
            [sys.executable, "-m", "xiyolo_host", "train", model, *flags, "--json"]
        )
        times = {"wall_s": time.perf_counter() - started_s, **json.loads(report)}
        write_atomically(out / "times.json", json.dumps(times))
    scores = evaluate(TorchDetector(load_network(out)), dataset, "test")
    return json.loads((out / "times.json").read_text()), scores


def print_row(label: str, epochs: int, times: Times, scores: Scores, peer_wall_s: float) -> None:
    by_class = " / ".join(f"{each.ap50:.2f}" for each in scores.classes)
    print(
        f"| {label} | {epochs} | {scores.map50:.3f} | {scores.map50_95:.3f} | {by_class} "
        f"| {times['wall_s']:.0f} | {peer_wall_s / times['wall_s']:.1f}x "
        f"| {times['images_per_s']:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="of a venv that has Ultralytics")
    parser.add_argument("--peer-device", default="cpu", help="0 where our side finds a GPU")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", choices=SIZE_AND_EPOCHS, default=SIZE_AND_EPOCHS)
    parser.add_argument("--models", nargs="+", default=["yolov8n", "xiyolo-n"])
    parser.add_argument("--epochs", type=int, help="for our side, if not the peer's")
    options = parser.parse_args()
    for name in options.sets:
        dataset = load_dataset(options.data / name)
        size, peer_epochs = SIZE_AND_EPOCHS[name]
        print(f"\n{name}, {size} px, test split. Classes: {', '.join(dataset.class_names)}\n")
        print("| Run | Epochs | mAP50 | mAP50-95 | AP50 by class | Wall, s | Speed-up | Images/s |")
        print("|---" * 8 + "|")
        peer_times, scores = run_peer(options, name, dataset)
        print_row("Ultralytics yolov8n", peer_epochs, peer_times, scores, peer_times["wall_s"])
        epochs = options.epochs or peer_epochs
        for model in options.models:
            out = options.out / name / f"{Path(model).stem}-{epochs}"
            times, scores = run_ours(model, dataset, size, epochs, out)
            print_row(f"XiYOLO trainer, {model}", epochs, times, scores, peer_times["wall_s"])


if __name__ == "__main__":
    main()
