"""Score one .tflite file with `xiyolo-host eval` and with Ultralytics, to compare their mAP.

Run: python -m benchmarks.evaluation.against_ultralytics MODEL.tflite --peer PYTHON
where PYTHON is that of a venv with Ultralytics and LiteRT.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.training.ultralytics_peer import copy_data

_PEER = """
import json, sys
from pathlib import Path
from benchmarks.training.ultralytics_peer import keep_offline
model, data, size, folder = sys.argv[1:]
keep_offline(Path(folder, "config"))
from ultralytics import YOLO
found = YOLO(model, task="detect").val(data=data, imgsz=int(size), plots=False, project=folder).box
print("\\n" + json.dumps({"map50": found.map50, "map50_95": found.map}))
"""


def run(name: str, *command: object) -> dict[str, float]:
    """Run a command that ends by printing its scores as JSON, and report on it."""
    output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    scores: dict[str, float] = json.loads("{" + f"\n{output.stdout}".rpartition("\n{")[2])
    print(f"{name}: mAP50 {scores['map50']:.4f}, mAP50-95 {scores['map50_95']:.4f}")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/hit-uav"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = copy_data(args.data, Path(folder, "data"))
        host = sys.executable, "-m", "xiyolo_host"
        ours = run("XiYOLO", *host, "eval", args.model, "--data", data, "--json")
        run("Ultralytics", args.peer, "-c", _PEER, args.model, data, ours["width_px"], folder)


if __name__ == "__main__":
    main()
