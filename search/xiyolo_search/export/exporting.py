"""The whole job of `export`: convert, check, and write a model that is ready to fly."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.export import vendor
from xiyolo_search.export.check import Agreement, compare_with_torch
from xiyolo_search.export.inspect import inspect_tflite
from xiyolo_search.export.runtime import noise_images
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.size import Size

if TYPE_CHECKING:
    from xiyolo_search.datasets import Dataset, Sample

CALIBRATION_IMAGES = 128
_CHECK_IMAGES = 4
_ADVICE = "Choose another --out, or replace it with --force."
_FLOAT_LIMIT = Agreement(score_error=0.01, box_error_px=0.5)
_INT8_LIMIT = Agreement(score_error=0.1, box_error_px=4.0)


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
    earlier = {} if force else _earlier_server_files(out, network)
    edited = [
        path
        for path, text in beside.items()
        if not force and path.exists() and path.read_bytes() not in (text, earlier.get(path))
    ]
    labels, config = vendor.labels_path(out), vendor.config_path(out)
    if labels in edited and earlier.get(labels) != beside[labels]:
        raise XiyoloError(f"{labels} was written for another model's classes. {_ADVICE}")
    calibration = _images(dataset.typical_samples, size, CALIBRATION_IMAGES) if dataset else None
    content = export_tflite(network, precision, calibration)

    warnings = [*network.warnings]
    if not network.trained:
        warnings.append("The weights are untrained: this file is for measuring, not for detecting.")
    agreement = None
    if check and find_spec("torch") is None:
        warnings.append("The check against torch was skipped, as torch is not installed.")
    elif check:
        agreement = compare_with_torch(network, content, _check_images(dataset, size))
        warnings += _judge(agreement, precision)

    if out.is_file() and out.read_bytes() != content:
        warnings.append(f"Replaced the earlier {out}.")
    write_atomically(out, content)
    for path, text in beside.items():
        if path in edited:
            warnings.append(f"Kept {path}, which has been edited. --force writes it anew.")
        else:
            write_atomically(path, text)
    return Export(out, labels, config, len(content), agreement, tuple(warnings))


def _earlier_server_files(out: Path, network: Network) -> dict[Path, bytes]:
    """What the export now at `out` wrote beside it. Refuses a file that is worth keeping."""
    if not out.exists() or not out.stat().st_size:
        return {}
    try:
        earlier = inspect_tflite(out.read_bytes())
    except XiyoloError:
        earlier = None
    if earlier is None or earlier.untrained is None:
        raise XiyoloError(f"{out} exists, and XiYOLO did not export it. {_ADVICE}")
    if not earlier.untrained and not network.trained:
        raise XiyoloError(f"{out} holds trained weights, and these are untrained. {_ADVICE}")
    return vendor.server_files(out, earlier.class_names or (), earlier.precision)


def _training_dataset(network: Network) -> "Dataset":
    from xiyolo_search.datasets import load_dataset

    if not (network.training_data and Path(network.training_data).exists()):
        raise UsageError(
            "int8 takes its ranges from your images, and those that the model was trained on are "
            "not here. Name some with --data PATH."
        )
    return load_dataset(Path(network.training_data))


def _images(samples: "list[Sample]", size: Size, count: int) -> Iterator[np.ndarray]:
    """Spread evenly through the split, as neighbouring frames look alike."""
    from xiyolo_search.datasets import Letterbox

    for index in np.linspace(0, len(samples) - 1, min(count, len(samples)), dtype=int):
        sample = samples[index]
        yield Letterbox((sample.height, sample.width), size).load(sample.path)


def _check_images(dataset: "Dataset | None", size: Size) -> np.ndarray:
    if dataset is None:
        return noise_images(size, 1, seed=1)
    samples = dataset.splits.get("val") or dataset.typical_samples
    return np.stack(list(_images(samples, size, _CHECK_IMAGES))) / np.float32(255)


def _judge(agreement: Agreement, precision: str) -> list[str]:
    limit = _INT8_LIMIT if precision == "int8" else _FLOAT_LIMIT
    if agreement.score_error <= limit.score_error and agreement.box_error_px <= limit.box_error_px:
        return []
    finding = (
        f"The {precision} file differs from torch by {agreement.score_error:.3f} in score and "
        f"{agreement.box_error_px:.1f} px in its boxes"
    )
    if precision == "int8":
        return [f"{finding}. Score it with `xiyolo-host eval` before you fly it."]
    advice = "Try --precision fp32." if precision == "fp16" else "Please report this."
    raise XiyoloError(f"{finding}, so it was not written. {advice}")
