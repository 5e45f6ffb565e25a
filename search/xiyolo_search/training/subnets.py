"""Taking subnets out of a trained supernet, and scoring them."""

from dataclasses import replace
from pathlib import Path

from torch import Tensor

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import Dataset, spread
from xiyolo_search.evaluation import Evaluator, Scores
from xiyolo_search.networks.architecture import Architecture, build_graph
from xiyolo_search.networks.checkpoint import Checkpoint, read_checkpoint
from xiyolo_search.networks.genome import STAGES, Genome
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.weights import Weights, slice_weights, supernet_convs
from xiyolo_search.training.batches import Scenes
from xiyolo_search.training.inference import TorchDetector
from xiyolo_search.training.statistics import norm_batches, with_fresh_statistics


class Supernet:
    """A trained supernet and its data. `val_images` caps the images that a score looks at."""

    def __init__(
        self,
        run: str | Path,
        dataset: Dataset,
        *,
        val_images: int | None = None,
        norm_images: int = 32,
    ) -> None:
        self.checkpoint = read_checkpoint(run)
        if not self.checkpoint.supernet:
            raise XiyoloError(f"{run} is one network. Make a supernet with `train --supernet`.")
        if self.checkpoint.class_names != dataset.class_names:
            raise XiyoloError(
                f"The supernet {run} knows {', '.join(self.checkpoint.class_names)}, but "
                f"{dataset.root} has {', '.join(dataset.class_names)}. Name the data that it "
                "was trained on."
            )
        samples = spread(dataset.split("train"), 4 * norm_images)
        self._scenes = Scenes(samples, self.checkpoint.architecture.size)
        self._evaluator = Evaluator(spread(dataset.split("val"), val_images), dataset.class_names)
        self._norm_images = norm_images
        self._norm_batches: dict[Size, list[Tensor]] = {}

    def extract(self, genome: Genome) -> Network:
        """The subnet as a network of its own, with fresh BatchNorm statistics."""
        genome = replace(genome, classes=len(self.checkpoint.class_names))
        size = genome.size
        if size not in self._norm_batches:
            self._norm_batches[size] = list(norm_batches(self._scenes, size, self._norm_images))
        inherited = subnet_weights(self.checkpoint, genome)
        weights = with_fresh_statistics(build_graph(genome), inherited, self._norm_batches[size])
        return Network(genome, self.checkpoint.class_names, weights)

    def score(self, genome: Genome) -> Scores:
        """The subnet's accuracy on val. No score depends on those before it."""
        return self._evaluator.evaluate(TorchDetector(self.extract(genome), fast=True))


def subnet_weights(supernet: Checkpoint, genome: Architecture) -> Weights:
    """`genome`'s slices of the supernet's weights, for the supernet's classes."""
    largest = supernet.architecture
    if not isinstance(genome, Genome) or not isinstance(largest, Genome):
        raise XiyoloError("A supernet holds only XiYOLO genomes. Train a baseline from scratch.")
    if (genome.block, genome.strides) != (largest.block, largest.strides):
        raise XiyoloError(
            f'The supernet holds only genomes with block = "{largest.block}" and strides = '
            f"{list(largest.strides)}. Train this one from scratch."
        )
    limits = _extents(largest)
    for gene, value in _extents(genome).items():
        if value > limits[gene]:
            raise XiyoloError(
                f"The supernet does not hold this genome: its {gene} is {value}, and the "
                f"supernet's at most {limits[gene]}. Train the genome from scratch."
            )
    graph = build_graph(replace(genome, classes=largest.classes))
    return slice_weights(supernet.weights, supernet_convs(largest), graph)


def _extents(genome: Genome) -> dict[str, int]:
    extents = {name: getattr(genome, name) for name in ("stem_width", "head_width", "head_repeats")}
    for stage, genes in zip(STAGES, genome.stages, strict=True):
        extents |= {f"{stage} repeats": genes.repeats, f"{stage} width": genes.width}
    return extents
