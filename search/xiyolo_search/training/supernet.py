"""Once-for-all training (arXiv 1908.09791): one store of weights for every genome of a space."""

from functools import partial
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import UsageError
from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.size import SizeLike
from xiyolo_search.networks.weights import supernet_convs
from xiyolo_search.search.scaling import SCALE_STEPS, scaled_at_its_size
from xiyolo_search.search.skeletons import skeleton_for
from xiyolo_search.search.space import DEFAULT_KIND, Space
from xiyolo_search.training.initial_weights import fresh_weights, inherit
from xiyolo_search.training.job import Job
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import DEFAULT_SETTINGS, Settings
from xiyolo_search.training.train import network_for
from xiyolo_search.training.trainer import OnStep, run_job

# The sandwich rule (arXiv 1903.05134), spread over steps so that each costs one pass.
SANDWICH_STEPS = 8


def space_for(
    model: str | Path | Genome,
    dataset: Dataset,
    size: SizeLike | None = None,
    kind: str = DEFAULT_KIND,
) -> Space:
    """The space whose deepest and widest network is `model`, at the data's classes.

    A built-in genome was cut down for other data, so its name stands for the skeleton of its scale.
    """
    network = network_for(model, dataset, size)
    base = network.architecture
    if not isinstance(base, Genome):
        raise UsageError(f"A supernet needs a genome, such as xiyolo-n, and {model} is a baseline.")
    if network.built_in_name:
        steps = SCALE_STEPS[network.built_in_name[-1]]
        base = scaled_at_its_size(skeleton_for(kind, dataset, base.size), steps)
    return Space(base, kind)


def train_supernet(
    space: Space,
    dataset: Dataset,
    out: str | Path,
    settings: Settings = DEFAULT_SETTINGS,
    *,
    init: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Record:
    """Train in the folder `out`, or resume there. `init` is a supernet of the same widths."""
    space = space_for(space.base, dataset, kind=space.kind)
    largest = space.largest()
    convs = supernet_convs(largest)
    inherited = None
    if init:
        earlier, fresh = read_checkpoint(init), fresh_weights(convs, settings.seed)
        inherited = inherit(fresh, dataset.class_names, earlier.weights, earlier.class_names)
    subnet_at = partial(_subnet_at, space, settings.seed)
    job = Job(largest, convs, dataset, settings, inherited, subnet_at, {"space": space.to_json()})
    return run_job(job, out, on_step)


def _subnet_at(space: Space, seed: int, step: int) -> Genome:
    if step % SANDWICH_STEPS == 0:
        return space.largest()
    if step % SANDWICH_STEPS == SANDWICH_STEPS // 2:
        return space.smallest()
    return space.sample(np.random.default_rng([seed, step]))
