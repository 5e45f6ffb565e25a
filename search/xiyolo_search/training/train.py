"""Training one network: from what the user names to a finished run."""

from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.checkpoint import Checkpoint, read_checkpoint
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import Network, load_network
from xiyolo_search.networks.size import SizeLike
from xiyolo_search.networks.strides import longest_px, reach_px, reaching
from xiyolo_search.networks.weights import learned_convs
from xiyolo_search.training.initial_weights import fresh_weights, inherit
from xiyolo_search.training.job import Job
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import DEFAULT_SETTINGS, Settings
from xiyolo_search.training.subnets import subnet_weights
from xiyolo_search.training.trainer import OnStep, run_job

_MOST_BEYOND_REACH = 0.02


def train(
    model: str | Path | Architecture,
    dataset: Dataset,
    out: str | Path,
    settings: Settings = DEFAULT_SETTINGS,
    *,
    size: SizeLike | None = None,
    init: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Record:
    """Train `model` in the folder `out`, or resume there; `load_network(out)` is the result.

    Training starts from `init`, a run or a supernet, or else from `model` if that is a run.
    """
    network = network_for(model, dataset, size)
    architecture = network.architecture
    convs = learned_convs(build_graph(architecture))
    earlier = read_checkpoint(init) if init else None
    if not earlier and network.trained:
        earlier = Checkpoint(architecture, network.class_names, network.weights)
    inherited = None
    if earlier:
        weights = subnet_weights(earlier, architecture) if earlier.supernet else earlier.weights
        fresh = fresh_weights(convs, settings.seed)
        inherited = inherit(fresh, dataset.class_names, weights, earlier.class_names)
    return run_job(Job(architecture, convs, dataset, settings, inherited), out, on_step)


def network_for(
    model: str | Path | Architecture, dataset: Dataset, size: SizeLike | None = None
) -> Network:
    """`model` with the data's number of classes, even if it is trained for others."""
    if not any((~sample.ignore).any() for sample in dataset.split("train")):
        raise XiyoloError(f"The train split of {dataset.root} has no boxes to learn from.")
    network = load_network(model, size=size, dataset=dataset)
    architecture = replace(network.architecture, classes=len(dataset.class_names))
    # A built-in name has just taken its strides from these boxes.
    if isinstance(architecture, Genome) and not network.built_in_name:
        architecture = _reaching_the_boxes(architecture, dataset, may_grow=network.trained)
    return replace(network, architecture=architecture)


def _reaching_the_boxes(genome: Genome, dataset: Dataset, may_grow: bool) -> Genome:
    """A genome file is the user's to change, as it may have been chosen for its energy."""
    sides_px, most_px = dataset.box_sides_px(genome.size), reach_px(genome.strides)
    share = (sides_px.max(axis=1) > most_px).mean()
    strides = reaching(genome.strides, longest_px(sides_px))
    if share <= _MOST_BEYOND_REACH or strides == genome.strides:
        return genome
    if may_grow:
        return replace(genome, strides=strides)
    raise XiyoloError(
        f"This network cannot give a box longer than {most_px} px, as {share:.0%} of those in "
        f"{dataset.root} are at {genome.size} px. Set strides = {list(strides)} in its genome file."
    )
