"""The output layouts of YOLO files, each turned into boxes and class scores."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

_USUAL_STRIDE_SETS = ((8, 16, 32), (4, 8, 16, 32), (8, 16, 32, 64))
_YOLOV5_ANCHORS = 3
# No file says whether its boxes are fractions of the input or pixels. Their median tells.
_LARGEST_FRACTION = 4


@dataclass(frozen=True)
class OutputLayout:
    """How to read the one output of a YOLO file.

    channels_first: (4 + classes, points) of centre, size and scores. Ours, v5u, v8, 11 and 12.
    channels_last: the same, transposed.
    objectness: (3 x points, 5 + classes), as the original YOLOv5 gives.
    finished: (boxes, 6) of corners, score and class. v10, 26 and files with NMS inside.
    """

    kind: Literal["channels_first", "channels_last", "objectness", "finished"]
    class_count: int | None  # a finished list does not show it
    input_size: tuple[int, int]

    def decode(self, output: np.ndarray, class_count: int) -> tuple[np.ndarray, np.ndarray]:
        """One image's output as corners in pixels (points, 4) and scores (points, classes)."""
        rows = output.T if self.kind == "channels_first" else output
        boxes = rows[:, :4]
        coordinates = np.abs(boxes[boxes != 0])
        if coordinates.size and np.median(coordinates) < _LARGEST_FRACTION:
            boxes = boxes * np.array(self.input_size[::-1] * 2, np.float32)
        if self.kind == "finished":
            return boxes, rows[:, 4:5] * (rows[:, 5:].round() == np.arange(class_count))
        centres, half_sizes = boxes[:, :2], boxes[:, 2:] / 2
        scores = rows[:, 5:] * rows[:, 4:5] if self.kind == "objectness" else rows[:, 4:]
        return np.hstack([centres - half_sizes, centres + half_sizes]), scores


def recognise_layout(shape: tuple[int, ...], input_size: tuple[int, int]) -> OutputLayout | None:
    """The layout of an output of this shape, batch included; None if it is not a YOLO's."""
    if len(shape) != 3 or min(shape[1:]) < 5:
        return None
    _, rows, columns = shape
    point_counts = _point_counts(input_size)
    if columns in point_counts:
        return OutputLayout("channels_first", rows - 4, input_size)
    if rows / _YOLOV5_ANCHORS in point_counts and columns > 5:
        return OutputLayout("objectness", columns - 5, input_size)
    if columns == 6 and (rows <= 300 or rows not in point_counts):
        return OutputLayout("finished", None, input_size)
    if rows in point_counts:
        return OutputLayout("channels_last", columns - 4, input_size)
    return None


def _point_counts(input_size: tuple[int, int]) -> set[int]:
    return {
        sum(math.prod(math.ceil(side / stride) for side in input_size) for stride in strides)
        for strides in _USUAL_STRIDE_SETS
    }
