"""Drawing detections on an image."""

import colorsys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xiyolo_search.evaluation.detections import Detections

_HUE_STEP = 5 / 12  # visits twelve hues, with neighbouring classes far apart


def draw_detections(
    image: np.ndarray, detections: Detections, class_names: Sequence[str]
) -> np.ndarray:
    """A copy of an RGB image with a box and a label on each detection.

    In a crowd, a label that would hide a better detection's label is left out.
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

    text_height = int(font.getbbox("Ag")[3])
    is_covered = np.zeros(image.shape[:2], bool)
    for index in order:
        text = f"{class_names[detections.classes[index]]} {detections.scores[index]:.2f}"
        text_width = int(font.getlength(text)) + 2
        left, top = detections.boxes[index, :2].astype(int).tolist()
        left, top = max(0, min(left, picture.width - text_width)), max(0, top - text_height)
        area = is_covered[top : top + text_height, left : left + text_width]
        if not area.any():
            area[:] = True
            corners = left, top, left + text_width, top + text_height
            draw.rectangle(corners, _colour(detections.classes[index]))
            draw.text((left + 1, top), text, "black", font)
    return np.array(picture)


def _colour(class_index: int) -> tuple[int, ...]:
    hue = (0.3 + class_index * _HUE_STEP) % 1
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.65, 1))
