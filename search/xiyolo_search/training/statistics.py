"""Fresh BatchNorm statistics, which averaged weights and subnets both need before they are used."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from xiyolo_search.networks.graph import Graph
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.weights import Weights
from xiyolo_search.training.batches import Batches, Scenes
from xiyolo_search.training.hardware import best_device, fastest_dtype, to_input, to_numpy, to_torch
from xiyolo_search.training.interpreter import run_to_logits
from xiyolo_search.training.processes import Processes
from xiyolo_search.training.settings import Schedule

NORM_BATCH = 16


def norm_batches(scenes: Scenes, size: Size, images: int) -> Iterator[Tensor]:
    """About `images` mosaics, which see four times as many scenes; the same ones on every call."""
    steps = max(1, images // NORM_BATCH)
    batches = Batches(scenes, Schedule(2, NORM_BATCH, steps), lambda _: size, 0, Processes())
    return (batches[step].images for step in range(steps))


def with_fresh_statistics(graph: Graph, weights: Weights, batches: Iterable[Tensor]) -> Weights:
    """A copy of `weights` whose statistics are the means over `batches`."""
    device = best_device()
    tensors = to_torch(weights, device)
    with torch.no_grad():
        for seen, images in enumerate(batches, start=1):
            inputs = to_input(images, device, fastest_dtype(device))
            run_to_logits(graph, tensors, inputs, norm_momentum=1 / seen)
    return to_numpy(tensors)
