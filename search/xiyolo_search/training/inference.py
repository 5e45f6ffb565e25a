"""A network as a detector that the evaluator can score."""

import numpy as np
import torch

from xiyolo_search.networks.loading import Network
from xiyolo_search.training.hardware import best_device, fastest_dtype, to_input, to_torch
from xiyolo_search.training.interpreter import run_graph


class TorchDetector:
    """Runs on the GPU if there is one, in float32, or with `fast` in the precision of training."""

    def __init__(self, network: Network, *, fast: bool = False) -> None:
        self.class_names = network.class_names
        self.input_size: tuple[int, int] = network.graph.size
        self._graph = network.graph
        self._device = best_device()
        self._dtype = fastest_dtype(self._device) if fast else torch.float32
        self._weights = to_torch(network.weights, self._device)

    def raw_output(self, images: np.ndarray) -> np.ndarray:
        """What the network's TFLite file gives, (N, 4 + classes, points), for uint8 NHWC RGB."""
        with torch.no_grad():
            inputs = to_input(images, self._device, self._dtype)
            return run_graph(self._graph, self._weights, inputs).cpu().numpy()

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes (N, points, 4) as x1, y1, x2, y2 in input pixels; scores (N, points, classes)."""
        output = self.raw_output(images).transpose(0, 2, 1)
        extent = np.array(self.input_size[::-1], np.float32)
        centre, half_size = output[..., :2] * extent, output[..., 2:4] * extent / 2
        return np.concatenate([centre - half_size, centre + half_size], axis=-1), output[..., 4:]
