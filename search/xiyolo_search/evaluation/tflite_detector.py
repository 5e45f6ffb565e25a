"""A YOLO .tflite file, ours or another tool's, as a detector on this machine's CPU."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.samples import tidy_names
from xiyolo_search.evaluation.yolo_outputs import OutputLayout, recognise_layout
from xiyolo_search.export.inspect import is_ours

_MOST_THREADS = 8
_COARSEST_SCORE_STEP = 0.05


class TfliteDetector:
    """Takes NHWC or NCHW, colour or grey, float or quantised inputs and outputs."""

    def __init__(self, content: bytes, class_names: Sequence[str] | None = None) -> None:
        self._content = content
        # An interpreter for each thread scales better than one that splits each op among them.
        self._pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), _MOST_THREADS))
        self._local = threading.local()
        inputs, outputs = self._pool.submit(self._describe).result()
        self._input, self._output = inputs[0], outputs[0]

        shape = self._input["shape"].tolist()
        self._is_nchw = len(shape) == 4 and shape[3] not in (1, 3)
        height, width, self._channels = shape[2:] + shape[1:2] if self._is_nchw else shape[1:]
        self.input_size: tuple[int, int] = height, width
        output_shape = tuple(self._output["shape"].tolist())
        layout: OutputLayout | None
        if is_ours(content):  # whose strides could make its shape look like another layout
            layout = OutputLayout("channels_first", output_shape[1] - 4, self.input_size)
        else:
            layout = recognise_layout(output_shape, self.input_size)
        if layout is None:
            raise _not_yolo(inputs, outputs)
        self._layout = layout
        self.class_names = _class_names(class_names, layout.class_count)
        self._input_of_pixel = _pixel_table(self._input)

    @property
    def has_coarse_scores(self) -> bool:
        """Whether scores share an integer output's scale with boxes in pixels, and so collapse."""
        return bool(self._output["quantization"][0] > _COARSEST_SCORE_STEP)

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = zip(*self._pool.map(self._detect, images), strict=True)
        return np.stack(boxes), np.stack(scores)

    def _describe(self) -> tuple[list[Any], list[Any]]:
        interpreter = self._interpreter()
        inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
        shapes = [tensor["shape"].tolist() for tensor in inputs]
        takes_image = len(shapes) == 1 and len(shapes[0]) == 4 and {1, 3} & {*shapes[0][1::2]}
        if not takes_image or len(outputs) != 1:
            raise _not_yolo(inputs, outputs)
        return inputs, outputs

    def _interpreter(self) -> Interpreter:
        if not hasattr(self._local, "interpreter"):
            try:
                interpreter = Interpreter(model_content=self._content, num_threads=1)
                interpreter.allocate_tensors()
            except (ValueError, RuntimeError) as error:
                raise XiyoloError(f"LiteRT cannot run it on this machine's CPU: {error}") from None
            self._local.interpreter = interpreter
        return self._local.interpreter

    def _detect(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._channels == 1:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        values = cv2.LUT(image, self._input_of_pixel).reshape(*self.input_size, self._channels)
        interpreter = self._interpreter()
        # Assigning in place also fills every slot of a file with a larger fixed batch.
        interpreter.tensor(self._input["index"])()[:] = (
            values.transpose(2, 0, 1) if self._is_nchw else values
        )
        interpreter.invoke()
        output = interpreter.get_tensor(self._output["index"])[0].astype(np.float32, copy=False)
        scale, zero_point = self._output["quantization"]
        if scale:
            output = (output - zero_point) * scale
        return self._layout.decode(output, len(self.class_names))


def _pixel_table(tensor: Any) -> np.ndarray:
    """The input's value for each of the 256 levels of a pixel."""
    levels, dtype = np.arange(256), tensor["dtype"]
    if np.issubdtype(dtype, np.floating):
        return (levels / 255).astype(dtype)
    scale, zero_point = tensor["quantization"]
    limits = np.iinfo(dtype)
    if not 0 < scale < 0.5:  # the file takes whole pixels, and divides them itself
        return (levels + (limits.min if limits.bits == 8 else 0)).astype(dtype)
    return np.clip(np.round(levels / 255 / scale) + zero_point, limits.min, limits.max).astype(
        dtype
    )


def _class_names(names: Sequence[str] | None, count: int | None) -> tuple[str, ...]:
    if not names:
        if count is None:
            raise XiyoloError("it does not name its classes. List them with --labels FILE.")
        return tuple(f"class{index}" for index in range(count))
    if count not in (None, len(names)):
        raise XiyoloError(
            f"it gives {count} scores for each box, but there are {len(names)} class names. "
            "Check the labels; pose, segmentation and oriented-box models are not read."
        )
    return tidy_names(names)


def _not_yolo(inputs: list[Any], outputs: list[Any]) -> XiyoloError:
    taken, given = (
        " and ".join("x".join(map(str, tensor["shape"])) for tensor in tensors)
        for tensors in (inputs, outputs)
    )
    return XiyoloError(
        f"it takes {taken} and gives {given}, so it is not a YOLO box detector, which takes one "
        "image and gives one tensor such as 1x(4+classes)x8400 or 1x300x6."
    )
