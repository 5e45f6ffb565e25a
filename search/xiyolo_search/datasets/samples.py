"""A data set as every layout is read into: paths, sizes and boxes, with no pixels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.size import STEP_PX, USUAL_SIDE_PX, Size, SizeLike, parse_size

_USUAL_SHARE = 0.9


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


Splits = dict[str, list[Sample]]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class names and splits. `warnings` counts what was skipped or mended, for the user."""

    source: Path  # what `load_dataset` was given, made absolute
    root: Path  # the folder that holds it
    class_names: tuple[str, ...]
    splits: Splits
    warnings: tuple[str, ...] = ()

    def split(self, name: str) -> list[Sample]:
        """The samples of "train", "val" or "test", or "all" for each image once."""
        if name == "all":
            return list({s.path: s for samples in self.splits.values() for s in samples}.values())
        if name not in self.splits:
            cause = f"{self.root} has no labelled {name} split, only: {', '.join(self.splits)}."
            advice = f"Add one or, in `eval`, give --split {next(iter(self.splits))}."
            raise XiyoloError("\n".join([f"{cause} {advice}", *self.warnings]))
        return self.splits[name]

    @property
    def typical_samples(self) -> list[Sample]:
        """What an input's shape and int8's ranges are taken from: train, if there is one."""
        return self.splits.get("train") or self.split("all")

    def input_size(self, size: SizeLike | None = None) -> Size:
        """One number is the long side, in the images' shape. With none it is theirs, up to 640."""
        samples = self.typical_samples
        if size is None:
            longest_px = max(max(sample.height, sample.width) for sample in samples)
            size = min(USUAL_SIDE_PX, longest_px + -longest_px % STEP_PX)
        exact = parse_size(size)
        is_one_number = not isinstance(size, tuple) and str(size).strip().isdigit()
        return input_size_for(samples, exact.width) if is_one_number else exact

    def box_sides_px(self, size: Size) -> np.ndarray:
        """The width and height of each box to learn from, at that input size."""
        return np.concatenate(
            [
                (s.boxes[:, 2:] - s.boxes[:, :2])[~s.ignore]
                * min(size.height / s.height, size.width / s.width)
                for s in self.typical_samples
            ]
        )


def input_size_for(samples: Sequence[Sample], long_side_px: int) -> Size:
    """The input that nine images in ten fit with their long side at `long_side_px`.

    Sides are rounded to the nearest multiple of 32. A mix of portrait and landscape gives a square.
    """
    sizes = np.array([(sample.height, sample.width) for sample in samples], float)
    shape = np.quantile(sizes / sizes.max(1, keepdims=True), _USUAL_SHARE, axis=0, method="higher")
    steps = np.maximum(1, np.floor(shape * long_side_px / STEP_PX + 0.5))
    return Size(*(int(count) * STEP_PX for count in steps))


def spread(samples: Sequence[Sample], most: int | None) -> list[Sample]:
    """Evenly spaced, as neighbours are often frames of one flight."""
    count = min(len(samples), most or len(samples))
    return [samples[index] for index in np.linspace(0, len(samples) - 1, count, dtype=int)]


def tidy_names(names: Iterable[str]) -> tuple[str, ...]:
    """Class names on one line each, with no control codes. A blank one becomes its number."""
    tidied = (re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", name).strip() for name in names)
    return tuple(name or str(index) for index, name in enumerate(tidied))


def class_key(name: str) -> str:
    """What spellings of one class share: "Traffic light", "traffic_light", "TrafficLight"."""
    return re.sub(r"[\s_]|(?<=\D)-", "", name).casefold()
