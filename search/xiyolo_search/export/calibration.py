"""The range of values that each tensor of a float program takes on sample images."""

from collections.abc import Iterable

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.program import Program, Tensor
from xiyolo_search.export.runtime import run_tflite

Range = tuple[float, float]


def measure_ranges(
    program: Program, tensors: list[Tensor], images: Iterable[np.ndarray]
) -> dict[Tensor, Range]:
    probe = serialise(Program(program.nodes, program.input, tensors), {})
    extremes = np.array(
        [[(value.min(), value.max()) for value in outputs] for outputs in run_tflite(probe, images)]
    )
    if not np.isfinite(extremes).all():
        raise XiyoloError("The network overflows on the calibration images. Train it again.")
    # A percentile would gain a little on common objects, and clip the features of rare ones.
    lows, highs = extremes[..., 0].min(axis=0), extremes[..., 1].max(axis=0)
    return dict(zip(tensors, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))
