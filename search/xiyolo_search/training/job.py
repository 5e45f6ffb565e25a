"""One training run, fully described: the network or supernet, its data and its settings."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.architecture import Architecture
from xiyolo_search.networks.checkpoint import Checkpoint
from xiyolo_search.networks.graph import Op
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.weights import Weights
from xiyolo_search.search.journal import fingerprint
from xiyolo_search.search.space import Space
from xiyolo_search.training.settings import Settings

_HASHED_IMAGES = 8


@dataclass(frozen=True, eq=False)
class Job:
    architecture: Architecture  # of a supernet, its largest genome
    convs: dict[str, Op]
    dataset: Dataset
    settings: Settings
    inherited: Weights | None = None  # None starts from scratch
    subnet_at: Callable[[int], Architecture] | None = None  # a supernet's subnet for each step
    details: dict[str, Any] = field(default_factory=dict)  # kept in the checkpoint

    @property
    def supernet(self) -> bool:
        return self.subnet_at is not None

    def architecture_at(self, step: int) -> Architecture:
        return self.subnet_at(step) if self.subnet_at else self.architecture

    def size_at(self, step: int) -> Size:
        return self.architecture_at(step).size

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """What must be the same for a run to be resumed. Data may move, but not change."""
        data = hashlib.sha256(repr(self.dataset.class_names).encode())
        for sample in self.dataset.split("train") + self.dataset.split("val"):
            data.update(sample.path.name.encode(errors="replace"))
            data.update(sample.boxes.round().tobytes() + sample.classes.tobytes())
        # Two cameras' sets, such as visible and thermal, may share every name and label.
        samples, images = self.dataset.split("train"), hashlib.sha256()
        for sample in samples[:: len(samples) // _HASHED_IMAGES + 1]:
            images.update(sample.path.read_bytes())
        start = hashlib.sha256()
        for name, weight in sorted((self.inherited or {}).items()):
            start.update(name.encode() + weight.tobytes())
        settings = asdict(self.settings)
        del settings["max_minutes"]
        return {
            "size": str(self.architecture.size),
            "data": data.hexdigest()[:16],
            "images": images.hexdigest()[:16],
            "network": fingerprint(self.architecture),
            "init": start.hexdigest()[:16] if self.inherited else None,
            "supernet": self.supernet,
            **settings,
            **self.details,
        }


def stored_recipe(checkpoint: Checkpoint) -> dict[str, Any]:
    """A run's recipe, with its genomes spelt as they are now, since later formats add genes."""
    recipe = checkpoint.details["recipe"] | {"network": fingerprint(checkpoint.architecture)}
    if "space" in recipe:
        recipe["space"] = Space.from_json(recipe["space"]).to_json()
    return recipe
