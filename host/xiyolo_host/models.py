"""From what a user calls a model to the .tflite file that is measured."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.op_table import OpTable
from xiyolo_estimator.tflite_ops import op_table_of_tflite
from xiyolo_search.export.inspect import inspect_tflite
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.checkpoint import MODEL_FILE
from xiyolo_search.networks.loading import load_network

if TYPE_CHECKING:
    from xiyolo_search.datasets import Dataset

DEFAULT_MODEL = "xiyolo-n"
MAX_MODEL_BYTES = 2**31  # the most that a flatbuffer can address


@dataclass(frozen=True, eq=False)
class ModelFile:
    name: str
    """As the user typed it."""
    content: bytes
    precision: str
    untrained: bool | None
    op_table: OpTable

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def resolve_models(models: str | Path | Iterable[str | Path]) -> list[str]:
    """The same models, with each folder of .tflite files replaced by its files."""
    names = []
    for model in map(str, [models] if isinstance(models, str | Path) else models):
        folder = Path(model)
        is_folder = bool(model) and folder.is_dir() and not (folder / MODEL_FILE).exists()
        inside = sorted(folder.iterdir()) if is_folder else []
        # macOS leaves a ._ twin beside each file on a foreign disk.
        files = [p for p in inside if p.suffix.lower() == ".tflite" and not p.name.startswith("._")]
        names += list(map(str, files)) or [model]
    return names


def is_tflite(name: str) -> bool:
    """Whether it is a user's own file, which is measured as it is."""
    path = Path(name)
    if path.suffix.lower() == ".tflite":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(8)[4:] == b"TFL3"


def prepare_model(
    name: str, precision: str = "fp16", *, dataset: "Dataset | None" = None, size: str | None = None
) -> ModelFile:
    """Read a .tflite file, or export any other model at `precision`."""
    if is_tflite(name):
        content = _read_tflite(name)
    else:
        network = load_network(name, size=size, dataset=dataset)
        # Ranges from noise do for measuring: they change what int8 computes, not what it costs.
        content = export_tflite(network, precision)
    try:
        info, op_table = inspect_tflite(content), op_table_of_tflite(content)
    except XiyoloError as error:
        raise XiyoloError(f"{name}: {error}") from error
    return ModelFile(name, content, info.precision, info.untrained, op_table)


def _read_tflite(name: str) -> bytes:
    path = Path(name)
    if not path.is_file():
        raise XiyoloError(f"There is no file {name}.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise XiyoloError(f"{name} is larger than the limit of 2 GiB.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise XiyoloError(f"Cannot read {name}: {error.strerror}.") from error
