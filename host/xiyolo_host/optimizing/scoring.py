"""Scores subnets on val with a supernet's weights, each of them only once."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.checkpoint import MODEL_FILE
from xiyolo_search.networks.genome import Genome, format_genome
from xiyolo_search.search.journal import Journal, fingerprint

if TYPE_CHECKING:
    from xiyolo_search.training.subnets import Supernet

METRICS = ("map50", "map50_95")


def contents_of(dataset: Dataset, split: str) -> str:
    """A name that changes with any image, label or class of the split, and not if they move."""
    digest = hashlib.sha256(repr(dataset.class_names).encode())
    for sample in dataset.split(split):
        digest.update(sample.path.read_bytes())
        for labels in (sample.boxes.round(), sample.classes, sample.ignore, sample.crowd):
            digest.update(labels.tobytes())
    return digest.hexdigest()


class SubnetScorer:
    """`before_work` is called ahead of each score that is not cached, and may raise `Paused`."""

    def __init__(
        self,
        supernet: Path,
        dataset: Dataset,
        journal: Journal,
        val_images: int | None,
        before_work: Callable[[], None],
    ) -> None:
        self._folder, self._dataset = supernet, dataset
        self._val_images, self._before_work = val_images, before_work
        with (supernet / MODEL_FILE if supernet.is_dir() else supernet).open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").hexdigest()
        val = [
            (s.path.name, s.boxes.round().tolist(), s.classes.tolist())
            for s in dataset.split("val")
        ]
        train = [s.path.name for s in dataset.split("train")]  # BatchNorm statistics come from it
        self.journal = journal.section("scores", weights, val, val_images, train)

    def __call__(self, genome: Genome) -> dict[str, float]:
        def work() -> dict[str, float]:
            self._before_work()
            scores = self._supernet.score(genome)
            return {metric: getattr(scores, metric) for metric in METRICS}

        return dict(self.journal.remember(fingerprint(format_genome(genome)), work))

    @cached_property
    def _supernet(self) -> "Supernet":
        # Late, so that a machine with no torch can carry on from the cache.
        from xiyolo_search.training.subnets import Supernet

        return Supernet(self._folder, self._dataset, val_images=self._val_images)
