"""Finding objects in image files and saving pictures of them: what `xiyolo-host detect` does."""

import io
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_search.datasets.files import (
    PICTURE_FORMATS,
    PICTURE_MARK,
    find_images,
    is_drawn_picture,
    suffix_of,
)
from xiyolo_search.datasets.images import load_image
from xiyolo_search.evaluation.detections import DISPLAY_MIN_SCORE, Detector, detect_image
from xiyolo_search.evaluation.drawing import draw_detections

_DEFAULT_FOLDER = "detections"
_MOST_IMAGES_AT_ONCE = 4  # each is held whole, a few times over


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
    on_result: Callable[[ImageResult], object] = lambda _: None,
) -> list[ImageResult]:
    """Draw on a copy of each image, and of each folder's images, in `out` or a new folder."""
    if not 0 <= min_score <= 1:
        raise UsageError(f"The least score must be from 0 to 1, not {min_score}.")
    paths = list(map(Path, [sources] if isinstance(sources, str | Path) else sources))
    plan = _plan_pictures(paths, Path(out or _new_folder()), force)
    results = []
    pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), _MOST_IMAGES_AT_ONCE))
    try:
        for result in pool.map(partial(_detect_file, detector, min_score), plan, plan.values()):
            on_result(result)
            results.append(result)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _detect_file(detector: Detector, min_score: float, path: Path, picture: Path) -> ImageResult:
    try:
        image = load_image(path)
    except XiyoloError as error:
        return ImageResult(path, None, error=str(error))
    found = detect_image(detector, image, min_score)
    _save_picture(picture, draw_detections(image, found, detector.class_names))
    objects = [
        FoundObject(detector.class_names[index], round(score, 4), [round(x, 1) for x in box])
        for index, score, box in zip(
            found.classes, found.scores.tolist(), found.boxes.tolist(), strict=True
        )
    ]
    return ImageResult(path, picture, objects)


def _save_picture(path: Path, pixels: np.ndarray) -> None:
    exif, encoded = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Software] = PICTURE_MARK
    kind = PICTURE_FORMATS[suffix_of(path)]
    Image.fromarray(pixels).save(encoded, kind, exif=exif, quality=95, compress_level=1)
    write_atomically(path, encoded.getvalue())


def _plan_pictures(sources: Sequence[Path], out: Path, force: bool) -> dict[Path, Path]:
    """Where each image's picture goes. Folders are kept, so that equal names do not collide."""
    images = {Path(os.path.abspath(i)): i for source in sources for i in _images_at(source)}
    common = os.path.commonpath([image.parent for image in images])
    plan = {}
    for absolute, image in images.items():
        picture = out / absolute.relative_to(common)
        if suffix_of(picture) not in PICTURE_FORMATS:
            picture = picture.with_name(f"{picture.name}.png")
        if picture.exists() and not is_drawn_picture(picture):
            raise UsageError(f"Drawing into {out} would replace {picture}. Choose another --out.")
        if picture.exists() and not force:
            raise XiyoloError(
                f"{picture} exists. Choose another --out, or replace it with --force."
            )
        plan[image] = picture
    return plan


def _images_at(source: Path) -> list[Path]:
    if not source.exists():
        raise XiyoloError(f"There is no {source}. Name an image or a folder of images.")
    return [source] if source.is_file() else find_images(source)


def _new_folder() -> Path:
    names = (_DEFAULT_FOLDER + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(Path(name) for name in names if not os.path.lexists(name))
