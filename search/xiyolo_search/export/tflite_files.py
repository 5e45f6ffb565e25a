"""Which of a user's files are TFLite models."""

import os
from pathlib import Path

from xiyolo_estimator.tflite_graph import has_tflite_mark
from xiyolo_search.networks.checkpoint import MODEL_FILE


def is_tflite(model: str | Path) -> bool:
    """By its suffix, or else by its mark."""
    path = Path(os.path.expanduser(model))
    if path.is_file() and path.suffix.lower() != ".tflite":
        with path.open("rb") as file:
            return has_tflite_mark(file.read(8))
    return path.suffix.lower() == ".tflite" and not path.is_dir()


def tflite_files_in(model: str | Path) -> list[Path]:
    """There are none in what is no folder, nor in a trained run, which is a model itself."""
    folder = Path(os.path.expanduser(model))
    if not model or not folder.is_dir() or (folder / MODEL_FILE).exists():
        return []
    # macOS leaves a ._ twin beside each file on a foreign disk.
    files = (path for path in folder.iterdir() if not path.name.startswith("._"))
    return sorted(path for path in files if path.suffix.lower() == ".tflite")
