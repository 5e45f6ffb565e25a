"""Fitting images into a network's input without distorting them. Sizes are (height, width)."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from xiyolo_search.datasets.images import load_image
from xiyolo_search.datasets.samples import Sample

PAD_GREY = 114


@dataclass(frozen=True)
class Letterbox:
    """An image scaled to fit an input, centred, with grey either side."""

    image_size: tuple[int, int]
    input_size: tuple[int, int]

    @property
    def scaled_size(self) -> tuple[int, int]:
        height, width = self.image_size
        scale = min(self.input_size[0] / height, self.input_size[1] / width)
        return max(1, round(height * scale)), max(1, round(width * scale))

    @property
    def top_left(self) -> tuple[int, int]:
        height, width = self.scaled_size
        return (self.input_size[0] - height) // 2, (self.input_size[1] - width) // 2

    def apply(self, image: np.ndarray) -> np.ndarray:
        (height, width), (top, left) = self.scaled_size, self.top_left
        canvas = np.full((*self.input_size, 3), PAD_GREY, np.uint8)
        canvas[top : top + height, left : left + width] = resize(image, (height, width))
        return canvas

    def load(self, path: Path) -> np.ndarray:
        """`apply` to an image file, without decoding detail that would be scaled away."""
        return self.apply(load_image(path, self.image_size[0] / self.scaled_size[0]))

    def to_input(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes (n, 4) in the image's pixels, moved to the input's."""
        scale, offset = self._box_transform()
        return boxes * scale + offset

    def to_image(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes (n, 4) in the input's pixels, moved to the image's and clipped to it."""
        scale, offset = self._box_transform()
        return np.clip((boxes - offset) / scale, 0, _for_corners(self.image_size))

    def _box_transform(self) -> tuple[np.ndarray, np.ndarray]:
        scale = _for_corners(self.scaled_size) / _for_corners(self.image_size)
        return scale, _for_corners(self.top_left)


def load_input(sample: Sample, input_size: tuple[int, int]) -> np.ndarray:
    return Letterbox((sample.height, sample.width), input_size).load(sample.path)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # Past a halving, bilinear sampling skips pixels, and small objects with them.
    method = cv2.INTER_AREA if image.shape[0] > 2 * size[0] else cv2.INTER_LINEAR
    return cv2.resize(image, size[::-1], interpolation=method)


def _for_corners(size: tuple[int, int]) -> np.ndarray:
    return np.array(size[::-1] * 2, np.float32)
