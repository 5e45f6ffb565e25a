"""Drawing detections on an image."""

import colorsys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xiyolo_search.evaluation.detections import Detections

_HUE_STEP = 5 / 12  # visits twelve hues, with neighbouring classes far apart
_SMALL_BOX_LINES = 3  # a box lower than this many lines of text could vanish behind a label


def draw_detections(
    image: np.ndarray, detections: Detections, class_names: Sequence[str]
) -> np.ndarray:
    """A copy of an RGB image with a box and a label on each detection.

    In a crowd, a label that would hide a small object or a better detection's label is left out.
    """
    picture = Image.fromarray(image)
    draw = ImageDraw.Draw(picture)
    line_px = max(1, round(max(picture.size) / 500))
    font = ImageFont.load_default(max(10, max(picture.size) // 60))
    order = np.argsort(-detections.scores)
    for index in order[::-1]:
        left, top, right, bottom = detections.boxes[index].tolist()
        outline = _colour(detections.classes[index])
        draw.rectangle((left, top, max(left, right), max(top, bottom)), None, outline, line_px)

    text_height = int(font.getbbox("Ag")[3]) + 1
    boxes = detections.boxes.round().astype(int).tolist()
    is_taken = np.zeros(image.shape[:2], bool)
    for left, top, right, bottom in boxes:
        if bottom - top < _SMALL_BOX_LINES * text_height:
            is_taken[top:bottom, left:right] = True
    for index in order:
        text = f"{class_names[detections.classes[index]]} {detections.scores[index]:.2f}"
        if place := _place_label(
            boxes[index], int(font.getlength(text)) + 2, text_height, is_taken
        ):
            left, top, right, bottom = place
            draw.rectangle((left, top, right - 1, bottom - 1), _colour(detections.classes[index]))
            draw.text((left + 1, top), text, "black", font)
    return np.array(picture)


def _place_label(
    box: list[int], width: int, height: int, is_taken: np.ndarray
) -> tuple[int, int, int, int] | None:
    """Take the free corners above the box, below it or just inside it; None if all are taken."""
    left = max(0, min(box[0], is_taken.shape[1] - width))
    above, below = box[1] - height, box[3]
    # A gap lets the label clear a second box on the same object.
    for top in (above, below, above - height // 2, below + height // 2, box[1]):
        area = is_taken[top : top + height, left : left + width]
        if top >= 0 and len(area) == height and not area.any():
            area[:] = True
            return left, top, left + width, top + height
    return None


def _colour(class_index: int) -> tuple[int, ...]:
    hue = (0.3 + class_index * _HUE_STEP) % 1
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.55, 1))
