"""A data set as every layout is read into: paths, sizes and boxes, with no pixels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its objects. Sizes and boxes are those of the image turned upright."""

    path: Path
    height: int
    width: int
    boxes: np.ndarray  # float32 (n, 4): left, top, right, bottom in pixels, inside the image
    classes: np.ndarray  # int64 (n,): indices into the class names
    ignore: np.ndarray  # bool (n,): `difficult` or `iscrowd`; neither a hit nor a miss
    crowd: np.ndarray  # bool (n,): those of the ignored boxes that hold many objects


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class names and splits. `warnings` counts what was skipped or mended, for the user."""

    source: Path  # what `load_dataset` was given, made absolute
    root: Path  # the folder that holds it
    class_names: tuple[str, ...]
    splits: dict[str, list[Sample]]
    warnings: tuple[str, ...] = ()

    def split(self, name: str) -> list[Sample]:
        """The samples of "train", "val" or "test", or "all" for each image once."""
        if name == "all":
            return list({s.path: s for samples in self.splits.values() for s in samples}.values())
        if name not in self.splits:
            cause = f"{self.root} has no labelled {name} split, only: {', '.join(self.splits)}."
            raise XiyoloError("\n".join([cause, *self.warnings]))
        return self.splits[name]


def tidy_names(names: Iterable[str]) -> tuple[str, ...]:
    """Class names on one line each, with no control codes. A blank one becomes its number."""
    tidied = (re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", name).strip() for name in names)
    return tuple(name or str(index) for index, name in enumerate(tidied))


def class_key(name: str) -> str:
    """What spellings of one class share: "Traffic light", "traffic_light", "TrafficLight"."""
    return re.sub(r"[\s_]|(?<=\D)-", "", name).casefold()
