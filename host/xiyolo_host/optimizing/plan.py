"""Before any training: check the data, the delegate and the budget, and tell what is to come."""

import tempfile
import time
from dataclasses import dataclass, replace
from math import inf, log
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.optimizing.bench import Measured
from xiyolo_host.optimizing.mission import Mission
from xiyolo_host.optimizing.reference import measured_budget_mj
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.budget import rounded_up
from xiyolo_search.search.finalists import FINALIST_CAUTIONS
from xiyolo_search.search.genome_search import energy_source
from xiyolo_search.search.journal import fingerprint
from xiyolo_search.search.scaling import scaled
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.training.settings import Settings

# The full space only takes away from its base, so the base must cost more than the budget.
_BASE_OVER_BUDGET = {"full": 1.75, "paper": 0.9}
_ENERGY_A_STEP = 1.7  # of compound scaling at a fixed input size
_STEPS = (-2, 4)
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
    """Measures up to three untrained networks, and times a few steps of training."""
    request, dataset = mission.request, mission.dataset
    for warning in dataset.warnings:
        mission.say(f"Warning: {warning}")
    for split in ("train", "val"):
        if not any((~sample.ignore).any() for sample in dataset.split(split)):
            raise XiyoloError(f"The {split} split of {request.data} has no boxes.")
    for baseline in request.baselines:
        load_network(baseline)
    space = Space(_first_base(mission), request.space)
    probe = _probe(mission, space.base)
    budget_mj = measured_budget_mj(
        request.budget, space.base, request.data, mission.measurements, mission.say
    )
    if request.base is None:
        wanted_mj = _BASE_OVER_BUDGET[space.kind] * (budget_mj if 0 < budget_mj < inf else 1e-9)
        steps = np.clip(log(wanted_mj / probe.sample.net_mj, _ENERGY_A_STEP), *_STEPS)
        space = replace(space, base=replace(scaled(space.base, steps), size=space.base.size))
    least = _probe(mission, space.smallest()).sample
    if not least.net_mj <= budget_mj < inf:
        raise XiyoloError(
            f"No network in this space keeps to {budget_mj:.4g} mJ. The least that is feasible is "
            f"--budget {rounded_up(least.net_mj):g} ({energy_source(least)}); "
            "a smaller --size lowers it."
        )
    models = request.samples + len(FINALIST_CAUTIONS) + 1 + len(request.baselines)
    hours = None if mission.turn.only == "drone" else _training_hours(mission, space)
    return Plan(space, budget_mj, probe.precision, models * probe.duration_s / 60, hours)


def _first_base(mission: Mission) -> Genome:
    request, dataset = mission.request, mission.dataset
    if request.base is None:
        return nano_skeleton(dataset.input_size(request.size), len(dataset.class_names))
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
    name = f"speed-{fingerprint(space.base)}"
    return images / mission.journal.remember(name, lambda: _images_per_s(mission, space)) / 3600


def _images_per_s(mission: Mission, space: Space) -> float:
    from xiyolo_search.training.supernet import train_supernet

    few = {
        name: samples[:: len(samples) // _TIMED_IMAGES + 1]
        for name, samples in mission.dataset.splits.items()
    }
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
