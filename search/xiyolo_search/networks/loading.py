"""From what a user calls a model to its graph and weights."""

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import truediv
from pathlib import Path
from typing import TYPE_CHECKING

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.baselines import BASELINE_NAMES, Baseline
from xiyolo_search.networks.checkpoint import MODEL_FILE, read_checkpoint
from xiyolo_search.networks.genome import CLASS_COUNTS, Genome, read_genome
from xiyolo_search.networks.graph import Graph
from xiyolo_search.networks.size import Size, SizeLike, parse_size
from xiyolo_search.networks.strides import after_enlarging, reach_px, strides_for
from xiyolo_search.networks.untrained import untrained_weights
from xiyolo_search.networks.weights import Weights

if TYPE_CHECKING:
    from xiyolo_search.datasets import Dataset

_GENOMES = {path.stem: path for path in Path(__file__).with_name("genomes").glob("*.toml")}
BUILT_IN_NAMES = (*sorted(_GENOMES), *BASELINE_NAMES)


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    given_class_names: tuple[str, ...] | None = None
    trained_weights: Weights | None = None
    training_data: str | None = None  # the path that a run was trained on
    built_in_name: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def trained(self) -> bool:
        return self.trained_weights is not None

    @property
    def class_names(self) -> tuple[str, ...]:
        numbered = (f"class{index}" for index in range(self.architecture.classes))
        return self.given_class_names or tuple(numbered)

    @cached_property
    def graph(self) -> Graph:
        return build_graph(self.architecture)

    @cached_property
    def weights(self) -> Weights:
        """The trained weights, or else seeded ones, made when first asked for."""
        return self.trained_weights or untrained_weights(self.graph)


def load_network(
    model: str | Path | Architecture,
    *,
    size: SizeLike | None = None,
    classes: int | Sequence[str] | None = None,
    dataset: "Dataset | None" = None,
) -> Network:
    """Load a built-in name, a genome file or a trained run, any of them with `@SIZE` after it.

    `size` applies unless the name has its own. `classes`, a count or names, applies unless the
    network is trained, as its weights then fix them. `dataset` gives the classes likewise, the
    shape that one number as `size` stands for, and the size and strides of a built-in name.
    """
    if isinstance(model, Architecture):
        network = Network(model)
    else:
        name, named_size = _split_size(model)
        network, size = _find(name), named_size or size
    architecture, class_names = network.architecture, network.given_class_names
    if dataset:
        classes = classes or dataset.class_names or None
        if size is not None or network.built_in_name:
            size = dataset.input_size(size)
    if size is not None:
        architecture = replace(architecture, size=parse_size(size))
        outgrown = _outgrown(network, architecture.size)
        network = replace(network, warnings=network.warnings + outgrown)
    if dataset and network.built_in_name and isinstance(architecture, Genome):
        architecture = with_strides_for(dataset, architecture)
    if classes is not None and not network.trained:
        count = classes if isinstance(classes, int) else len(classes)
        if count not in CLASS_COUNTS:
            raise UsageError(f"A network has from 1 to {CLASS_COUNTS[-1]} classes, not {count}.")
        class_names = None if isinstance(classes, int) else tuple(classes)
        architecture = replace(architecture, classes=count)
    return replace(network, architecture=architecture, given_class_names=class_names)


def with_strides_for(dataset: "Dataset", genome: Genome) -> Genome:
    sides_px = dataset.box_sides_px(genome.size)
    return replace(genome, strides=strides_for(sides_px)) if len(sides_px) else genome


def _outgrown(network: Network, size: Size) -> tuple[str, ...]:
    own = network.architecture
    if not network.trained or not isinstance(own, Genome):
        return ()
    if after_enlarging(own.strides, min(map(truediv, size, own.size))) == own.strides:
        return ()
    return (
        f"The run was trained at {own.size} px and gives no box longer than "
        f"{reach_px(own.strides)} px, so at {size} it may miss large objects. Fine-tune it at "
        "that size, which adds the strides that they need.",
    )


def _split_size(model: str | Path) -> tuple[str, Size | None]:
    # A Path drops a leading "./", and never means a built-in network.
    name = model if isinstance(model, str) else os.path.join(os.curdir, model)
    stem, at, suffix = name.rpartition("@")
    if at and suffix[:1].isdigit() and "/" not in suffix and not os.path.exists(name):
        return stem, parse_size(suffix)
    return name, None


def _find(name: str) -> Network:
    path = Path(os.path.expanduser(name))
    built_in = name.lower()
    if built_in in BUILT_IN_NAMES:
        # Either guess could silently give the wrong weights.
        if (path / MODEL_FILE).is_file():
            raise UsageError(
                f"{name} is both a built-in network and a trained run in this folder. Write "
                f"./{name} for the run, or rename the run to use the built-in network."
            )
        known = read_genome(_GENOMES[built_in]) if built_in in _GENOMES else Baseline(built_in)
        return Network(known, built_in_name=built_in)
    if not name or not os.path.exists(path):
        close = difflib.get_close_matches(built_in, BUILT_IN_NAMES, n=1)
        raise XiyoloError(
            f"{name!r} is neither a file, a folder nor a built-in network. "
            + (f"Did you mean {close[0]}? " if close else "")
            + f"The built-in networks are {', '.join(BUILT_IN_NAMES)}."
        )
    if path.is_dir() or path.suffix.lower() == ".safetensors":
        return _trained(path)
    if path.suffix.lower() in (".tflite", ".pt", ".pth", ".onnx"):
        raise XiyoloError(
            f"This needs a built-in name, a genome file or a run of `xiyolo-host train`, and "
            f"{name} is a {path.suffix} file."
        )
    return Network(read_genome(path))


def _trained(path: Path) -> Network:
    checkpoint = read_checkpoint(path)
    if checkpoint.supernet:
        raise XiyoloError(
            f"{path} is a supernet, which holds many networks. Choose one with `xiyolo-host "
            f"search`, or start from it with `xiyolo-host train GENOME --init {path}`."
        )
    if any("/" in name for name in checkpoint.weights):  # an optimiser's state
        raise XiyoloError(
            f"{path} is for resuming, and lacks the BatchNorm statistics that a model needs. "
            "Name the run's folder."
        )
    network = Network(checkpoint.architecture, checkpoint.class_names, checkpoint.weights)
    record, warnings = checkpoint.details.get("record"), []
    if record and record["steps_done"] < record["steps"]:
        warnings.append(
            f"{path} is unfinished: these are the weights of epoch {record['kept_epoch']} of "
            f"{record['steps'] // record['steps_an_epoch']}. Repeat its `train` command to go on."
        )
    return replace(network, training_data=checkpoint.details.get("data"), warnings=tuple(warnings))
