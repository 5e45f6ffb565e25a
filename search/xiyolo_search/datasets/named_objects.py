"""Layouts with one label file an image, in which each object carries its class's name."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xiyolo_search.datasets.annotations import Annotation, Flaws, LabelledBox
from xiyolo_search.datasets.label_files import pair_with_labels
from xiyolo_search.datasets.samples import class_key


class NamedObject(NamedTuple):
    name: str
    corners: tuple[float, float, float, float]  # left, top, right, bottom in pixels
    difficult: bool


class LabelFile(NamedTuple):
    size: tuple[float, float]  # (height, width), or zeros if the file gives none
    objects: list[NamedObject]


def read_named_objects(
    images: list[Path], suffix: str, read_file: Callable[[Path], LabelFile], flaws: Flaws
) -> tuple[list[str], list[Annotation]]:
    """Class names in alphabetical order, and the annotations of these images."""
    files = {
        image: read_file(label) if label else LabelFile((0, 0), [])
        for image, label in pair_with_labels(images, suffix, flaws).items()
    }
    spellings = {each.name for file in files.values() for each in file.objects}
    by_key = {class_key(name): name for name in sorted(spellings)}
    names = [by_key[key] for key in sorted(by_key)]
    index = {name: names.index(by_key[class_key(name)]) for name in spellings}
    return names, [
        Annotation(
            image,
            [LabelledBox(*corners, index[name], difficult) for name, corners, difficult in objects],
            declared_size=size,
        )
        for image, (size, objects) in files.items()
    ]
