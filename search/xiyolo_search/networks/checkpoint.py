"""Trained weights on disk: one safetensors file, with a JSON description in its header.

One file is replaced in one step, so weights and description cannot disagree after a crash.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.genome import Genome, format_genome, parse_genome
from xiyolo_search.networks.size import parse_size
from xiyolo_search.networks.weights import Weights, learned_convs, supernet_convs, weight_shapes

FORMAT_VERSION = 1  # the genome inside has a version of its own
MODEL_FILE = "model.safetensors"  # in a run's folder
STATE_FILE = "resume.safetensors"  # beside it, until the run has finished
CURVES_FILE = "curves.png"
PREDICTIONS_FILE = "predictions.jpg"


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture  # of a supernet, its largest genome
    class_names: tuple[str, ...]
    weights: Weights  # the network's, and any other arrays that the trainer keeps
    supernet: bool = False
    details: dict[str, Any] = field(default_factory=dict)  # any JSON that the trainer keeps


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    architecture = checkpoint.architecture
    description = {
        "version": FORMAT_VERSION,
        "class_names": checkpoint.class_names,
        "supernet": checkpoint.supernet,
        "details": checkpoint.details,
    }
    if isinstance(architecture, Genome):
        description["genome"] = format_genome(architecture)
    else:
        description |= {"baseline": architecture.name, "size": str(architecture.size)}
    arrays = {name: np.asarray(array, order="C") for name, array in checkpoint.weights.items()}
    write_atomically(path, safetensors.numpy.save(arrays, {"xiyolo": json.dumps(description)}))


def read_checkpoint(path: str | Path) -> Checkpoint:
    """Read a checkpoint file, or the model in a run's folder."""
    path = Path(path)
    if path.is_dir():
        path = path / MODEL_FILE
    if not path.is_file():
        if (path.parent / STATE_FILE).is_file():
            raise XiyoloError(
                f"The run {path.parent} has no model yet. Repeat its `train` command to go on."
            )
        raise XiyoloError(f"There is no {path}. Name a folder that `xiyolo-host train` wrote.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads(file.metadata()["xiyolo"])
            if description["version"] > FORMAT_VERSION:
                raise XiyoloError(
                    f"its format version is {description['version']}, from a newer XiYOLO. "
                    "Upgrade XiYOLO."
                )
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return _checkpoint(description, weights)
    except XiyoloError as error:
        raise XiyoloError(f"Cannot read the checkpoint {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise XiyoloError(
            f"{path} is cut short, damaged or not a XiYOLO checkpoint ({error}). "
            "Copy it again from the run that made it."
        ) from error


def _checkpoint(description: dict[str, Any], weights: Weights) -> Checkpoint:
    class_names, supernet = tuple(description["class_names"]), description["supernet"]
    architecture: Architecture
    if "genome" in description:
        architecture = parse_genome(description["genome"])
    else:
        size = parse_size(description["size"])
        architecture = Baseline(description["baseline"], size, len(class_names))
    if supernet and isinstance(architecture, Genome):
        convs = supernet_convs(architecture)
    else:
        convs = learned_convs(build_graph(architecture))
    for name, shape in weight_shapes(convs.values()).items():
        if name not in weights or weights[name].shape != shape:
            raise XiyoloError(f"its network needs weights {name} of shape {shape}, and has none.")
    return Checkpoint(architecture, class_names, weights, supernet, description["details"])
