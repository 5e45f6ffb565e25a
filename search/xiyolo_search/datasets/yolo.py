"""YOLO label files: a line an object, `class x y width height` or `class x1 y1 x2 y2 x3 y3 ...`."""

import re
from collections.abc import Iterable
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Annotation, Flaws, LabelledBox
from xiyolo_search.datasets.files import read_text
from xiyolo_search.datasets.label_files import pair_with_labels
from xiyolo_search.datasets.samples import Sample

MOST_CLASSES = 10_000
# Boxes may overhang the image a little. Far past it, the numbers are pixels or per cent.
_FRACTION_RANGE = (-0.5, 1.5)


def read_yolo(
    images: list[Path], class_count: int, flaws: Flaws, has_keypoints: bool = False
) -> list[Annotation]:
    """The annotations of these images. A class count of 0 means that it is unknown."""
    return [
        Annotation(
            image,
            _read_boxes(label, class_count or MOST_CLASSES, has_keypoints) if label else [],
            in_fractions=True,
        )
        for image, label in pair_with_labels(images, ".txt", flaws).items()
    ]


def numbered_classes(samples: Iterable[Sample]) -> list[str]:
    """Names for the classes of a data set that gives none."""
    highest = max(sample.classes.max(initial=0) for sample in samples)
    return [str(index) for index in range(highest + 1)]


def _read_boxes(path: Path, class_count: int, has_keypoints: bool) -> list[LabelledBox]:
    boxes = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := _split_fields(line.partition("#")[0]):
            try:
                boxes.append(_parse_box(fields[:5] if has_keypoints else fields, class_count))
            except ValueError as error:
                raise XiyoloError(f"{path}, line {number} ({line[:60]!r}): {error}.") from None
    return boxes


def _split_fields(line: str) -> list[str]:
    line = line.replace(";", " ").replace('"', " ")
    if "," in line:
        # Between digits, on a line already split by something else, a comma is a decimal mark.
        if "." not in line and len(line.split()) >= 5:
            line = re.sub(r"(?<=\d),(?=\d)", ".", line)
        line = line.replace(",", " ")
    return line.split()


def _parse_box(fields: list[str], class_count: int) -> LabelledBox:
    try:
        class_index, *values = map(float, fields)
    except ValueError:
        raise ValueError("expected only numbers, as in `0 0.5 0.5 0.2 0.1`") from None
    if not (class_index.is_integer() and 0 <= class_index < class_count):
        raise ValueError(
            f"the class must be a whole number from 0 to {class_count - 1}. "
            "Correct it, or add the class to the data set's names"
        )
    if len(values) == 5:  # a confidence or a track number follows the box
        values.pop()
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class and then x, y, width, height, or a polygon's x, y pairs")
    lowest, highest = _FRACTION_RANGE
    if not all(lowest <= value <= highest for value in values):
        raise ValueError("coordinates must be fractions of the image's size, from 0 to 1")
    if len(values) > 4:
        xs, ys = values[::2], values[1::2]
        return LabelledBox(min(xs), min(ys), max(xs), max(ys), int(class_index))
    x, y, width, height = values
    return LabelledBox(
        x - width / 2, y - height / 2, x + width / 2, y + height / 2, int(class_index)
    )
