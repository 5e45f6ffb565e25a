"""Before any training: check the data, the delegate and the budget, and tell what is to come."""

import platform
import tempfile
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from math import inf, log
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.optimizing.bench import Measured
from xiyolo_host.optimizing.mission import Mission
from xiyolo_host.optimizing.reference import measured_budget_mj
from xiyolo_search.datasets import Sample
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.checkpoint import MODEL_FILE, STATE_FILE, read_checkpoint
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.budget import energy_source, rounded_up
from xiyolo_search.search.finalists import FINALIST_CAUTIONS
from xiyolo_search.search.journal import fingerprint
from xiyolo_search.search.memory import memory_mb
from xiyolo_search.search.scaling import scaled_at_its_size
from xiyolo_search.search.skeletons import skeleton_for
from xiyolo_search.search.space import DEFAULT_KIND, Space
from xiyolo_search.search.space_features import table_of
from xiyolo_search.training.settings import Settings

# Every space but the paper's only takes away, so its base must cost more than the budget.
_BASE_OVER_BUDGET = {"shape": 1.3, "full": 1.75, "paper": 0.9}
_ENERGY_A_STEP = 1.7  # of compound scaling at a fixed input size
_STEPS = (-2, 4)
_ALIKE_MACS = 2  # a supernet within this factor of the one wanted is worth keeping
_TIMED_IMAGES = 48
_SCORING_SPEED_UP = 3  # a forward pass against a training step


@dataclass(frozen=True)
class Plan:
    space: Space
    budget_mj: float
    precision: str
    drone_minutes: float
    training_hours: float | None
    """On this machine; None on one that only measures."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"space": self.space.to_json()}


def make_plan(mission: Mission) -> Plan:
    """Measures a few untrained networks, and times a few steps of training."""
    if mission.turn.only != "drone" and not find_spec("torch"):  # before any battery is spent
        raise ModuleNotFoundError(name="torch")
    request, dataset = mission.request, mission.dataset
    for warning in dataset.warnings:
        mission.say(f"Warning: {warning}")
    for split in ("train", "val"):
        if not with_boxes(dataset.split(split)):
            raise XiyoloError(f"The {split} split of {request.data} has no boxes.")
    for baseline in request.baselines:
        load_network(baseline)
    trained = _trained_space(mission)
    kind = request.space or (trained.kind if trained else DEFAULT_KIND)
    space = Space(_first_base(mission, kind), kind)
    probe = _probe(mission, space.base)
    budget_mj = measured_budget_mj(
        request.budget, space.base, request.data, mission.measurements, mission.say
    )
    spaces = [space]
    if request.base is None:
        wanted_mj = _BASE_OVER_BUDGET[space.kind] * (budget_mj if 0 < budget_mj < inf else 1e-9)
        steps = np.clip(log(wanted_mj / probe.sample.net_mj, _ENERGY_A_STEP), *_STEPS)
        # Energy falls less than work where a device has a large fixed cost: then try the least.
        bases = (scaled_at_its_size(space.base, s) for s in (steps, _STEPS[0]))
        spaces = [replace(space, base=base) for base in bases]
    space = _first_feasible(mission, spaces, budget_mj)
    if trained:
        _check_alike(mission, trained, space)
        space = trained
    _first_feasible(mission, [space], budget_mj)
    models = request.samples + len(FINALIST_CAUTIONS) + 1 + len(request.baselines)
    hours = None if mission.turn.only == "drone" else _training_hours(mission, space)
    return Plan(space, budget_mj, probe.precision, models * probe.duration_s / 60, hours)


def with_boxes(samples: list[Sample]) -> list[Sample]:
    return [sample for sample in samples if not sample.ignore.all()]


def _trained_space(mission: Mission) -> Space | None:
    """A supernet that is under way fixes the space, so a nearby budget does not lose its hours."""
    files = (mission.supernet / name for name in (MODEL_FILE, STATE_FILE))
    file = next(filter(Path.exists, files), None)
    return Space.from_json(read_checkpoint(file).details["space"]) if file else None


def _check_alike(mission: Mission, trained: Space, space: Space) -> None:
    own, wanted = trained.base, space.base
    is_alike = (
        mission.request.base is None
        and (trained.kind, own.size, own.classes) == (space.kind, wanted.size, wanted.classes)
        and 1 / _ALIKE_MACS <= table_of(own).macs / table_of(wanted).macs <= _ALIKE_MACS
    )
    if trained != space and not is_alike:
        raise XiyoloError(
            f"{mission.supernet} was trained for other data, another --base, --size or --space, "
            "or a very different budget. Choose another --out."
        )


def _first_feasible(mission: Mission, spaces: list[Space], budget_mj: float) -> Space:
    """Raises XiyoloError, naming what the last of them could keep to, if none is feasible."""
    options = mission.request.search
    for space in spaces:
        least = _probe(mission, space.smallest()).sample
        source, least_mb = energy_source(least), memory_mb(build_graph(space.smallest()))
        misses = [
            f"No network in this space keeps to {limit:.4g} {unit}. The least that is feasible is "
            f"{flag} {rounded_up(cost):g} ({how}); a smaller --size lowers it."
            for flag, unit, limit, cost, how in (
                ("--budget", "mJ", budget_mj, least.net_mj, source),
                ("--max-latency-ms", "ms", options.max_latency_ms, least.latency_ms, source),
                ("--max-memory-mb", "MB", options.max_memory_mb, least_mb, "counted"),
            )
            if limit is not None and cost and not cost <= limit < inf
        ]
        if not misses:
            return space
    raise XiyoloError("\n".join(misses))


def _first_base(mission: Mission, kind: str) -> Genome:
    request, dataset = mission.request, mission.dataset
    if request.base is None:
        return skeleton_for(kind, dataset, dataset.input_size(request.size))
    base = load_network(request.base, size=request.size, dataset=dataset).architecture
    if not isinstance(base, Genome):
        raise UsageError(f"--base needs a genome, and {request.base} is a baseline.")
    return replace(base, classes=len(dataset.class_names))


def _probe(mission: Mission, genome: Genome) -> Measured:
    measured = mission.measurements.of_genome(genome)
    if measured.split:
        raise XiyoloError(
            f"The delegate leaves part of our networks to the CPU ({measured.delegate}). "
            "`xiyolo-host doctor` tells why; or choose another --delegate."
        )
    return measured


def _training_hours(mission: Mission, space: Space) -> float:
    request, dataset = mission.request, mission.dataset
    epochs = request.supernet_epochs + request.epochs * (1 + len(request.baselines))
    scored = request.search.evaluations * min(len(dataset.split("val")), request.search.val_images)
    images = epochs * len(dataset.split("train")) + scored / _SCORING_SPEED_UP
    name = f"speed-{fingerprint(space.base, platform.node())}"
    return images / mission.journal.remember(name, lambda: _images_per_s(mission, space)) / 3600


def _images_per_s(mission: Mission, space: Space) -> float:
    from xiyolo_search.training.supernet import train_supernet

    labelled = {name: with_boxes(mission.dataset.split(name)) for name in ("train", "val")}
    few = {name: each[:: len(each) // _TIMED_IMAGES + 1] for name, each in labelled.items()}
    times_s: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        record = train_supernet(
            space,
            replace(mission.dataset, splits=few),
            Path(folder),
            Settings(epochs=2),
            on_step=lambda _: times_s.append(time.monotonic()),
        )
    return float(record.batch / median(np.diff(times_s)))
