"""Finding objects in image files and saving pictures of them: what `xiyolo-host detect` does."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.datasets.files import IMAGE_SUFFIXES, find_files, suffix_of
from xiyolo_search.datasets.images import load_image
from xiyolo_search.evaluation.detections import DISPLAY_MIN_SCORE, Detector, detect_image
from xiyolo_search.evaluation.drawing import draw_detections

_DEFAULT_FOLDER = "detections"
_KEPT_SUFFIXES = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class FoundObject:
    name: str
    score: float
    box_px: list[float]  # left, top, right, bottom in the upright image


@dataclass(frozen=True)
class ImageResult:
    image: Path
    picture: Path | None
    objects: list[FoundObject] = field(default_factory=list)
    error: str | None = None


def detect_files(
    detector: Detector,
    sources: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    min_score: float = DISPLAY_MIN_SCORE,
    force: bool = False,
) -> Iterator[ImageResult]:
    """Draw on a copy of each image, and of each folder's images, in `out` or a new folder."""
    if not 0 <= min_score <= 1:
        raise UsageError(f"The least score must be from 0 to 1, not {min_score}.")
    paths = list(map(Path, [sources] if isinstance(sources, str | Path) else sources))
    for image_path, picture in _plan_pictures(paths, Path(out or _new_folder()), force).items():
        try:
            image = load_image(image_path)
        except XiyoloError as error:
            yield ImageResult(image_path, None, error=str(error))
            continue
        found = detect_image(detector, image, min_score)
        drawn = cv2.cvtColor(draw_detections(image, found, detector.class_names), cv2.COLOR_RGB2BGR)
        write_atomically(picture, cv2.imencode(picture.suffix, drawn)[1].tobytes())
        objects = [
            FoundObject(detector.class_names[index], round(score, 4), [round(x, 1) for x in box])
            for index, score, box in zip(
                found.classes, found.scores.tolist(), found.boxes.tolist(), strict=True
            )
        ]
        yield ImageResult(image_path, picture, objects)


def _plan_pictures(sources: Sequence[Path], out: Path, force: bool) -> dict[Path, Path]:
    """Where each image's picture goes. Folders are kept, so that equal names do not collide."""
    images = {Path(os.path.abspath(i)): i for source in sources for i in _images_at(source, out)}
    common = os.path.commonpath([image.parent for image in images])
    originals = {image.resolve() for image in images}
    plan = {}
    for absolute, image in images.items():
        picture = out / absolute.relative_to(common)
        if suffix_of(picture) not in _KEPT_SUFFIXES:
            picture = picture.with_name(f"{picture.name}.png")
        if picture.resolve() in originals:
            raise UsageError(f"Drawing into {out} would replace {image}. Choose another --out.")
        if picture.exists() and not force:
            raise XiyoloError(
                f"{picture} exists. Choose another --out, or replace it with --force."
            )
        plan[image] = picture
    return plan


def _images_at(source: Path, out: Path) -> list[Path]:
    if source.is_file():
        return [source]
    images = find_files(source, IMAGE_SUFFIXES)
    if not images:
        raise XiyoloError(f"{source} is neither an image nor a folder that holds any.")
    # Pictures of an earlier run into a folder inside the source are not images to draw on.
    drawn = out.resolve()
    return [image for image in images if not image.resolve().is_relative_to(drawn)] or images


def _new_folder() -> Path:
    names = (_DEFAULT_FOLDER + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(Path(name) for name in names if not os.path.lexists(name))
