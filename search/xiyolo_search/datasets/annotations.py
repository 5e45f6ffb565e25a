"""From the boxes in a label file to a checked sample, counting what had to be mended."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xiyolo_search.datasets.images import ImageHeader, read_header
from xiyolo_search.datasets.samples import Sample


class LabelledBox(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    class_index: int
    ignore: bool = False
    crowd: bool = False


@dataclass(frozen=True)
class Annotation:
    """One image's boxes: fractions of its size, or pixels of the (height, width) declared."""

    image: Path
    boxes: list[LabelledBox]
    in_fractions: bool = False
    declared_size: tuple[float, float] = (0, 0)


Contents = tuple[list[str], dict[str, list[Annotation]]]  # class names, and splits


class Flaws:
    """Counts each kind of flaw, keeping its first example, so that each makes one warning."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, kind: str, example: Path | str, count: int = 1) -> None:
        if count:
            self._counts[kind] += count
            self._examples.setdefault(kind, str(example))

    def warnings(self) -> list[str]:
        return [
            f"{kind}: {count} ({'first: ' if count > 1 else ''}{self._examples[kind]})."
            for kind, count in self._counts.items()
        ]


def make_samples(annotations: list[Annotation], flaws: Flaws) -> list[Sample]:
    samples = []
    for annotation in annotations:
        if header := read_header(annotation.image):
            samples.append(_make_sample(annotation, header, flaws))
        else:
            flaws.add("Unreadable images, left out", annotation.image)
    return samples


def _make_sample(annotation: Annotation, header: ImageHeader, flaws: Flaws) -> Sample:
    distinct = list(dict.fromkeys(annotation.boxes))
    flaws.add("Repeated boxes, kept once", annotation.image, len(annotation.boxes) - len(distinct))
    table = np.array(distinct, float).reshape(-1, len(LabelledBox._fields))
    corner = np.array([header.width, header.height] * 2)
    if annotation.in_fractions:
        boxes = table[:, :4] * corner
    else:
        boxes = _fit_to_image(table[:, :4], annotation, header, flaws)
    boxes = np.minimum(np.maximum(boxes, 0), corner).astype(np.float32)
    has_area = (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])
    table = table[has_area]
    flaws.add("Boxes with no area in the image, dropped", annotation.image, len(boxes) - len(table))
    return Sample(
        annotation.image,
        header.height,
        header.width,
        boxes[has_area],
        classes=table[:, 4].astype(np.int64),
        ignore=table[:, 5] > 0,
        crowd=table[:, 6] > 0,
    )


def _fit_to_image(
    boxes: np.ndarray, annotation: Annotation, header: ImageHeader, flaws: Flaws
) -> np.ndarray:
    """Follow an image that was labelled at another size, or by a tool that ignores EXIF."""
    height, width = annotation.declared_size
    if (height, width) == (header.height, header.width) or not (height > 0 and width > 0):
        return boxes
    if math.isclose(header.width / width, header.height / height, rel_tol=0.01):
        flaws.add("Images resized since they were labelled, boxes scaled", annotation.image)
        return boxes * ([header.width / width, header.height / height] * 2)
    if header.is_transposed and (width, height) == (header.height, header.width):
        return header.turn_upright(boxes)
    flaws.add("Images of another shape than their labels say, boxes kept", annotation.image)
    return boxes
