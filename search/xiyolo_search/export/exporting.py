"""The whole job of `export`: convert, check, and write a model that is ready to fly."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from xiyolo_estimator.errors import UsageError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.export import vendor
from xiyolo_search.export.check import Agreement, compare_with_torch, judge
from xiyolo_search.export.replacing import edited_server_files
from xiyolo_search.export.runtime import noise_images
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.size import Size

if TYPE_CHECKING:
    from xiyolo_search.datasets import Dataset, Sample

_CALIBRATION_IMAGES = 128
_CHECK_IMAGES = 4


@dataclass(frozen=True)
class Export:
    file: Path
    labels_file: Path
    config_file: Path
    size_bytes: int
    agreement: Agreement | None  # None where the check was skipped
    warnings: tuple[str, ...]


def export_model(
    network: Network,
    out: str | Path,
    precision: str = "fp16",
    dataset: "Dataset | None" = None,
    *,
    check: bool = True,
    force: bool = False,
) -> Export:
    """Write `out`, and beside it a labels file and a configuration for voxl-tflite-server.

    `dataset` supplies the images to calibrate int8 on and to check with; without it, a trained
    run's int8 uses its training data. Without `force`, only what an export wrote is replaced.
    """
    out, size = Path(out), network.graph.size
    if out.suffix.lower() != ".tflite" or out.is_dir():
        raise UsageError(f"The output must be a file whose name ends in .tflite, not {out}.")
    if precision == "int8" and network.trained and dataset is None:
        dataset = _training_dataset(network)
    beside = vendor.server_files(out, network.class_names, precision)
    edited = [] if force else edited_server_files(out, network, beside)
    calibration = _images(dataset.typical_samples, size, _CALIBRATION_IMAGES) if dataset else None
    content = export_tflite(network, precision, calibration)

    warnings = [*network.warnings]
    if not network.trained:
        warnings.append("The weights are untrained: this file is for measuring, not for detecting.")
    agreement = None
    if check and find_spec("torch") is None:
        warnings.append("The check against torch was skipped, as torch is not installed.")
    elif check:
        agreement = compare_with_torch(network, content, _check_images(dataset, size))
        warnings += judge(agreement, precision)

    if out.is_file() and out.read_bytes() != content:
        warnings.append(f"Replaced the earlier {out}.")
    write_atomically(out, content)
    for path, text in beside.items():
        if path in edited:
            warnings.append(f"Kept {path}, which has been edited. --force writes it anew.")
        else:
            write_atomically(path, text)
    labels, config = vendor.labels_path(out), vendor.config_path(out)
    return Export(out, labels, config, len(content), agreement, tuple(warnings))


def _training_dataset(network: Network) -> "Dataset":
    from xiyolo_search.datasets import load_dataset

    if not (network.training_data and Path(network.training_data).exists()):
        raise UsageError(
            "int8 takes its ranges from your images, and those that the model was trained on are "
            "not here. Name some with --data PATH."
        )
    return load_dataset(Path(network.training_data))


def _images(samples: "list[Sample]", size: Size, count: int) -> Iterator[np.ndarray]:
    from xiyolo_search.datasets import load_input, spread

    return (load_input(sample, size) for sample in spread(samples, count))


def _check_images(dataset: "Dataset | None", size: Size) -> np.ndarray:
    if dataset is None:
        return noise_images(size, 1, seed=1)
    samples = dataset.splits.get("val") or dataset.typical_samples
    return np.stack(list(_images(samples, size, _CHECK_IMAGES))) / np.float32(255)
