"""Training one network: from what the user names to a finished run."""

from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.checkpoint import Checkpoint, read_checkpoint
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import Network, load_network, with_strides_for
from xiyolo_search.networks.size import STEP_PX, SizeLike
from xiyolo_search.networks.strides import reach_px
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
    if isinstance(architecture, Genome):
        _check_reach(architecture, dataset)
    return replace(network, architecture=architecture)


def _check_reach(genome: Genome, dataset: Dataset) -> None:
    most_px = reach_px(genome.strides)
    share = (dataset.box_sides_px(genome.size).max(axis=1) > most_px).mean()
    if share > _MOST_BEYOND_REACH and genome.strides[-1] < STEP_PX:
        raise XiyoloError(
            f"This network cannot give a box longer than {most_px} px, as {share:.0%} of those in "
            f"{dataset.root} are at {genome.size} px. Set strides = "
            f"{list(with_strides_for(dataset, genome).strides)} in its genome file, or name a "
            "built-in network, whose strides follow the data; --init keeps a run's weights."
        )
