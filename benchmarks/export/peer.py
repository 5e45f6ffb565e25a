"""Runs in the peer's environment, in a scratch folder. The last line printed is the answer.

python peer.py convert yolov8m    seconds that litert-torch takes, once imports are done
python peer.py export yolov8n     the path of Ultralytics' own TFLite export
"""

import json
import sys
import time

import litert_torch
import torch
from ultralytics import YOLO


class _Detections(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.model(images)[0]


def convert(name: str) -> dict[str, float]:
    module = _Detections(YOLO(f"{name}.yaml").model.fuse()).eval()
    images = torch.rand(1, 3, 640, 640)
    with torch.no_grad():
        module(images)
    wall, cpu = time.perf_counter(), time.process_time()
    litert_torch.convert(module, (images,)).export(f"{name}.tflite")
    return {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}


def export(name: str) -> str:
    return str(YOLO(f"{name}.yaml").export(format="litert", imgsz=640))


if __name__ == "__main__":
    print(json.dumps({"convert": convert, "export": export}[sys.argv[1]](sys.argv[2])))
