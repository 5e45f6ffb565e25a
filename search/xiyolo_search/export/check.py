"""An exported file's output against torch's, for the same network and images."""

from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.export.runtime import run_tflite
from xiyolo_search.networks.loading import Network

_BEST_POINTS = 20


@dataclass(frozen=True)
class Agreement:
    """Mean differences at each image's best-scoring points, which are where detections are."""

    score_error: float
    box_error_px: float


_FLOAT_LIMIT = Agreement(score_error=0.01, box_error_px=0.5)
_INT8_LIMIT = Agreement(score_error=0.1, box_error_px=4.0)


def compare_with_torch(network: Network, content: bytes, images: np.ndarray) -> Agreement:
    """`images` are (N, height, width, 3) floats from 0 to 1."""
    import torch

    from xiyolo_search.training.hardware import to_torch
    from xiyolo_search.training.interpreter import run_graph

    # On the CPU, as a GPU would round float32 convs to fewer bits.
    weights = to_torch(network.weights, torch.device("cpu"))
    expected = run_graph(network.graph, weights, torch.from_numpy(images)).numpy()
    errors = np.abs(np.stack([output for (output,) in run_tflite(content, images)]) - expected)
    best = np.argsort(expected[:, 4:].max(axis=1), axis=-1)[:, None, -_BEST_POINTS:]
    errors = np.take_along_axis(errors, best, axis=-1)
    height, width = network.graph.size
    box_errors_px = errors[:, :4] * np.array([width, height, width, height])[:, None]
    return Agreement(float(errors[:, 4:].max(axis=1).mean()), float(box_errors_px.mean()))


def judge(agreement: Agreement, precision: str) -> list[str]:
    """Warnings for an int8 file that is off. A float file that is off raises."""
    limit = _INT8_LIMIT if precision == "int8" else _FLOAT_LIMIT
    if agreement.score_error <= limit.score_error and agreement.box_error_px <= limit.box_error_px:
        return []
    finding = (
        f"The {precision} file differs from torch by {agreement.score_error:.3f} in score and "
        f"{agreement.box_error_px:.1f} px in its boxes"
    )
    if precision == "int8":
        return [f"{finding}. Score it with `xiyolo-host eval` before you fly it."]
    advice = "Try --precision fp32." if precision == "fp16" else "Please report this."
    raise XiyoloError(f"{finding}, so it was not written. {advice}")
