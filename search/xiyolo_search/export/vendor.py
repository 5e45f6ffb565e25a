"""The two files that ModalAI's voxl-tflite-server needs beside a model."""

import json
from collections.abc import Sequence
from pathlib import Path

from xiyolo_estimator.errors import UsageError

MODEL_FOLDER = "/usr/bin/dnn"
_MAX_PATH_BYTES = 127
_MAX_LABEL_BYTES = 63  # the server copies a label into 64 bytes without checking


def labels_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}_labels.txt")


def config_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}.conf")


def server_files(model: Path, class_names: Sequence[str], precision: str) -> dict[Path, bytes]:
    config = {
        "model": _on_board(model),
        "model_architecture": "YOLOV8",
        "norm_type": "HARD_DIVISION",
        "delegate": "nnapi" if precision == "int8" else "gpu",
        "input_pipe": "/run/mpa/hires_small_color/",
        "skip_n_frames": 0,
        "requires_labels": True,
        "labels": _on_board(labels_path(model)),
        "allow_multiple": False,
        "output_pipe_prefix": "xiyolo",
    }
    return {
        labels_path(model): "".join(f"{_label(name)}\n" for name in class_names).encode(),
        config_path(model): f"{json.dumps(config, indent=4)}\n".encode(),
    }


def _label(class_name: str) -> str:
    """The server drops everything before a space, so "traffic light" would become "light"."""
    return "_".join(class_name.split()).encode()[:_MAX_LABEL_BYTES].decode(errors="ignore")


def _on_board(path: Path) -> str:
    on_board = f"{MODEL_FOLDER}/{path.name}"
    if len(on_board.encode(errors="replace")) > _MAX_PATH_BYTES:
        raise UsageError(
            f"The drone's server takes paths of up to {_MAX_PATH_BYTES} bytes, and {on_board} is "
            "longer. Choose a shorter file name."
        )
    return on_board
