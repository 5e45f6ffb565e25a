"""From what a user calls a model to a detector."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_search.datasets.files import read_lines
from xiyolo_search.datasets.samples import Dataset
from xiyolo_search.evaluation.detections import Detector
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.export.tflite_files import is_tflite, tflite_files_in
from xiyolo_search.networks.loading import Network, load_network
from xiyolo_search.networks.size import SizeLike

# These come with a GPU's driver. Asking torch would take the second that its import does.
_GPU_PROGRAMS = ("nvidia-smi", "rocm-smi", "tegrastats")
_UNTRAINED = "has random weights, so it finds nothing. Train it with `xiyolo-host train`."


@dataclass(frozen=True)
class LoadedModel:
    detector: Detector
    warnings: list[str]


def load_detector(
    model: str | Path,
    *,
    size: SizeLike | None = None,
    labels: str | Path | None = None,
    dataset: Dataset | None = None,
) -> LoadedModel:
    """Load a .tflite file, a trained run, a genome file or a built-in name.

    `labels` is a file of class names, one a line, that replace the model's own.
    """
    names = read_lines(Path(labels)) if labels else None
    if names == []:
        raise XiyoloError(f"{labels} is empty. Write the model's classes in it, one a line.")
    if file := _tflite_file(Path(model).expanduser()):
        if size is not None:
            raise UsageError(f"{file} has its input size built in. Export it again to change it.")
        return _load_tflite(file, names)

    network = load_network(model, size=size, classes=names, dataset=dataset)
    if names and len(names) != len(network.class_names):
        raise XiyoloError(
            f"{model} has {len(network.class_names)} classes, but {labels} names {len(names)}."
        )
    if names:
        network = replace(network, given_class_names=tuple(names))
    warnings = [*network.warnings] if network.trained else [f"{model} {_UNTRAINED}"]
    return LoadedModel(_fastest_detector(network), warnings)


def _fastest_detector(network: Network) -> Detector:
    """On a CPU, LiteRT starts and runs faster than torch. Both compute in float32."""
    may_use_gpu = find_spec("torch") and any(map(shutil.which, _GPU_PROGRAMS))
    if may_use_gpu or not find_spec("ai_edge_litert"):
        from xiyolo_search.training.inference import TorchDetector

        return TorchDetector(network)
    from xiyolo_search.evaluation.tflite_detector import TfliteDetector

    return TfliteDetector(export_tflite(network, "fp32"), network.class_names)


def _tflite_file(path: Path) -> Path | None:
    files = [path] if is_tflite(path) else tflite_files_in(path)
    if len(files) > 1:
        raise UsageError(f"{path} holds {len(files)} models. Give one, such as {files[0]}.")
    return files[0] if files else None


def _load_tflite(file: Path, names: Sequence[str] | None) -> LoadedModel:
    from xiyolo_search.evaluation.tflite_detector import TfliteDetector
    from xiyolo_search.export.inspect import inspect_tflite

    content = file.read_bytes()
    try:
        info = inspect_tflite(content)
        detector = TfliteDetector(content, names or info.class_names)
    except XiyoloError as error:
        raise XiyoloError(f"{file}: {error}") from None
    doubts = {
        _UNTRAINED: info.untrained,
        "was calibrated on noise, which costs accuracy. Export it again with --data.": (
            info.calibrated_on_noise
        ),
        "gives scores on the integer scale of its pixel boxes, which rounds most of them to 0. "
        "Export it again with float outputs or normalised boxes.": detector.has_coarse_scores,
    }
    return LoadedModel(detector, [f"{file} {text}" for text, applies in doubts.items() if applies])
