"""From what a user calls a model to the .tflite file that is measured."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.op_table import OpTable
from xiyolo_estimator.tflite_graph import read_subgraph
from xiyolo_estimator.tflite_ops import op_table_of_subgraph
from xiyolo_search.export.inspect import inspect_tflite
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.export.tflite_files import is_tflite, tflite_files_in
from xiyolo_search.networks.checkpoint import MODEL_FILE
from xiyolo_search.networks.loading import BUILT_IN_NAMES, load_network

if TYPE_CHECKING:
    from xiyolo_search.datasets import Dataset

DEFAULT_MODEL = "xiyolo-n"
MAX_MODEL_BYTES = 2**31  # the most that a flatbuffer can address
_OTHER_FORMATS = {
    **dict.fromkeys(
        (".pt", ".pth", ".onnx", ".h5", ".keras", ".pb"),
        "Convert it to TFLite first, with the tool that made it.",
    ),
    **dict.fromkeys(
        (".zip", ".task", ".tar", ".tgz", ".gz"), "Unpack it, and name the .tflite file in it."
    ),
}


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
    names = map(str, [models] if isinstance(models, str | Path) else models)
    return [each for name in names for each in list(map(str, tflite_files_in(name))) or [name]]


def prepare_model(
    name: str, precision: str = "fp16", *, dataset: "Dataset | None" = None, size: str | None = None
) -> ModelFile:
    """Read a .tflite file, or export any other model at `precision`."""
    refuse_common_slips(name)
    if is_tflite(name):
        content = _read_tflite(name)
    else:
        network = load_network(name, size=size, dataset=dataset)
        # Ranges from noise do for measuring: they change what int8 computes, not what it costs.
        content = export_tflite(network, precision)
    try:
        subgraph = read_subgraph(content)
        info, op_table = inspect_tflite(content, subgraph), op_table_of_subgraph(subgraph)
    except XiyoloError as error:
        raise XiyoloError(f"{name}: {error}") from error
    return ModelFile(name, content, info.precision, info.untrained, op_table)


def refuse_common_slips(name: str) -> None:
    """`load_network` would answer these as if a network of ours had been meant."""
    path = Path(os.path.expanduser(name))
    if name.lower() in BUILT_IN_NAMES:
        return
    if name and path.is_dir() and not (path / MODEL_FILE).exists():
        raise XiyoloError(
            f"{name} holds no .tflite file, and is no run of `xiyolo-host train`. "
            "Subfolders are not read."
        )
    if path.is_file() and path.suffix.lower() in _OTHER_FORMATS and not is_tflite(name):
        raise XiyoloError(f"{name} is not a .tflite file. {_OTHER_FORMATS[path.suffix.lower()]}")
    if not path.exists() and Path(f"{path}.tflite").is_file():
        raise XiyoloError(f"There is no file {name}. Did you mean {name}.tflite?")
    if not path.exists() and ".tflite@" in name.lower():
        raise XiyoloError(f"{name}: a .tflite file has its input size built in. Leave @SIZE out.")


def _read_tflite(name: str) -> bytes:
    path = Path(os.path.expanduser(name))
    if not path.is_file():
        close = get_close_matches(str(path), map(str, tflite_files_in(path.parent)), n=1)
        advice = f"Did you mean {close[0]}?" if close else "Name a .tflite file, or its folder."
        raise XiyoloError(f"There is no file {name}. {advice}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise XiyoloError(f"{name} is larger than the limit of 2 GiB.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise XiyoloError(f"Cannot read {name}: {error.strerror}.") from error
