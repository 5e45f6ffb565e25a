"""mAP of a trained run in torch, and of its FP16 and int8 files.

python -m benchmarks.export.accuracy RUN [--data ../shared/data/hit-uav] [--split test]
"""

import argparse
import tempfile
from pathlib import Path

from xiyolo_search.datasets import load_dataset
from xiyolo_search.evaluation import evaluate
from xiyolo_search.evaluation.tflite_detector import TfliteDetector
from xiyolo_search.export.exporting import export_model
from xiyolo_search.networks.loading import load_network
from xiyolo_search.training.inference import TorchDetector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--data", type=Path, default=Path("../shared/data/hit-uav"))
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    network, dataset = load_network(arguments.run), load_dataset(arguments.data)
    reference = evaluate(TorchDetector(network), dataset, arguments.split)
    print(f"torch: mAP50 {100 * reference.map50:.2f}, mAP50-95 {100 * reference.map50_95:.2f}")
    with tempfile.TemporaryDirectory() as scratch:
        for precision in ("fp16", "int8"):
            export = export_model(network, Path(scratch, f"{precision}.tflite"), precision, dataset)
            scores = evaluate(TfliteDetector(export.file.read_bytes()), dataset, arguments.split)
            print(
                f"{precision}: mAP50 {100 * (scores.map50 - reference.map50):+.2f} points, "
                f"mAP50-95 {100 * (scores.map50_95 - reference.map50_95):+.2f}; {export.agreement}"
            )


if __name__ == "__main__":
    main()
