"""Reading images, upright and as 8-bit RGB."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from xiyolo_estimator.errors import XiyoloError

# What each EXIF orientation does to the stored pixels: transpose first, then mirror.
_TRANSPOSED = (5, 6, 7, 8)
_MIRRORED_IN_X = (2, 3, 6, 7)
_MIRRORED_IN_Y = (3, 4, 7, 8)

_SHRINK_FLAGS = (
    (8, cv2.IMREAD_REDUCED_COLOR_8),
    (4, cv2.IMREAD_REDUCED_COLOR_4),
    (2, cv2.IMREAD_REDUCED_COLOR_2),
)
_JPEG_START = b"\xff\xd8"
_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_ENDING_BYTES = 8


@dataclass(frozen=True)
class ImageHeader:
    """The size of the upright image, and the EXIF orientation that makes it so."""

    height: int
    width: int
    orientation: int

    @property
    def is_transposed(self) -> bool:
        return self.orientation in _TRANSPOSED

    def turn_upright(self, boxes: np.ndarray) -> np.ndarray:
        """Boxes (n, 4) drawn on the pixels as stored, moved to the upright image."""
        boxes = boxes[:, [1, 0, 3, 2]] if self.is_transposed else boxes.copy()
        if self.orientation in _MIRRORED_IN_X:
            boxes[:, [0, 2]] = self.width - boxes[:, [2, 0]]
        if self.orientation in _MIRRORED_IN_Y:
            boxes[:, [1, 3]] = self.height - boxes[:, [3, 1]]
        return boxes


def load_image(path: Path, may_shrink_by: float = 1) -> np.ndarray:
    """uint8 (height, width, 3) RGB, turned as its EXIF orientation says.

    A JPEG decodes much faster at a half, a quarter or an eighth, if it may shrink that much.
    """
    encoded = np.fromfile(path, np.uint8)
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    if encoded[:2].tobytes() == _JPEG_START:
        flags = next((flag for factor, flag in _SHRINK_FLAGS if factor <= may_shrink_by), flags)
    image = cv2.imdecode(encoded, flags) if encoded.size else None
    if image is None:
        raise XiyoloError(f"{path} is not a readable image. Save it as JPEG or PNG, or remove it.")
    if image.dtype != np.uint8:
        # Thermal cameras use a narrow band of their 16 bits: the top 8 alone would be flat.
        image = cv2.normalize(image, image, 0, 255, cv2.NORM_MINMAX).round().astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)


def read_header(path: Path) -> ImageHeader | None:
    """An image's size and orientation from its first bytes; None if it is unreadable."""
    try:
        with path.open("rb") as file, Image.open(file) as image:
            width, height = image.size
            # Asking a PNG with no EXIF in its header would decode all of it, and Pillow has
            # already turned the size of a TIFF.
            exif = image.getexif() if "exif" in image.info else Image.Exif()
            orientation = exif.get(ExifTags.Base.Orientation, 1)
            file.seek(-_ENDING_BYTES, os.SEEK_END)
            if not file.read().endswith(_ENDINGS.get(image.format or "", b"")):
                load_image(path)  # cut off, or with a camera's own data after it
    except (XiyoloError, OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    if orientation in _TRANSPOSED:
        height, width = width, height
    return ImageHeader(height, width, orientation)
