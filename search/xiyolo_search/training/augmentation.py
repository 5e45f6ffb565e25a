"""Mosaic, scale, shift, flip and colour changes, writing each output pixel once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from xiyolo_search.datasets import PAD_GREY
from xiyolo_search.networks.size import Size

MAX_ZOOM = 1.4  # and as far the other way
MAX_SHIFT_SHARE = 0.1
MAX_HUE_TURNS = 0.015
MAX_SATURATION_CHANGE = 0.5
MAX_BRIGHTNESS_CHANGE = 0.3
MIN_VISIBLE_SHARE = 0.25
MIN_SIDE_PX = 1.0


class Scene(NamedTuple):
    image: np.ndarray  # uint8 (height, width, 3)
    boxes: np.ndarray  # (n, 4) in its pixels
    labels: np.ndarray


def augment(sources: Sequence[Scene], size: Size, random: np.random.Generator) -> Scene:
    """A new scene from one source, or a mosaic (arXiv 2004.10934) of four."""
    rows, columns = [0, size.height], [0, size.width]
    if len(sources) > 1:
        for edges in (rows, columns):
            edges.insert(1, round(edges[-1] * random.uniform(0.25, 0.75)))
    canvas = np.empty((*size, 3), np.uint8)
    boxes, labels = [], []
    for index, source in enumerate(sources):
        row, column = divmod(index, 2)
        top, left = rows[row], columns[column]
        tile = _view(source, Size(rows[row + 1] - top, columns[column + 1] - left), size, random)
        canvas[top : rows[row + 1], left : columns[column + 1]] = tile.image
        boxes.append(tile.boxes + np.array([left, top] * 2))
        labels.append(tile.labels)
    image = cv2.transform(canvas, _colour_matrix(random))
    return Scene(image, np.concatenate(boxes).astype(np.float32), np.concatenate(labels))


def _view(source: Scene, tile: Size, size: Size, random: np.random.Generator) -> Scene:
    """A random part of the source, at about the scale at which all of it fits `size`."""
    source_extent, extent = np.array(source.image.shape[1::-1]), np.array(tile[::-1])
    zoom = min(size[::-1] / source_extent) * MAX_ZOOM ** random.uniform(-1, 1)
    shift = extent * MAX_SHIFT_SHARE * random.uniform(-1, 1, 2)
    offset = (extent - zoom * source_extent) * random.random(2) + shift
    scale = np.array([zoom, zoom])
    if random.random() < 0.5:
        scale[0], offset[0] = -zoom, extent[0] - offset[0]

    # Boxes count from pixels' edges, and OpenCV from their centres.
    matrix = np.column_stack([np.diag(scale), offset + (scale - 1) / 2])
    image = cv2.warpAffine(source.image, matrix, tile[::-1], borderValue=(PAD_GREY,) * 3)
    corners = np.sort(source.boxes.reshape(-1, 2, 2) * scale + offset, axis=1)
    visible = corners.clip(0, extent)
    whole_size, visible_size = (each[:, 1] - each[:, 0] for each in (corners, visible))
    kept = (visible_size.prod(1) >= MIN_VISIBLE_SHARE * whole_size.prod(1)) & (
        visible_size.min(1) >= MIN_SIDE_PX
    )
    return Scene(image, visible[kept].reshape(-1, 4), source.labels[kept])


def _colour_matrix(random: np.random.Generator) -> np.ndarray:
    """Hue turns about the grey axis and saturation scales away from it, so both are linear."""
    hue, saturation, brightness = random.uniform(-1, 1, 3)
    grey = np.full((3, 3), 1 / 3)
    turn = cv2.Rodrigues(np.full(3, hue * MAX_HUE_TURNS * math.tau / math.sqrt(3)))[0]
    colour = (1 + saturation * MAX_SATURATION_CHANGE) * (turn - grey)
    return (1 + brightness * MAX_BRIGHTNESS_CHANGE) * (grey + colour)
