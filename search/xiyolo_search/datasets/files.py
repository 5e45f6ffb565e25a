"""Finding a data set's files, by walking its folder or from names written on another machine."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.checkpoint import CURVES_FILE, MODEL_FILE, PREDICTIONS_FILE

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm"})
PICTURE_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
PICTURE_MARK = "Drawn on by XiYOLO"  # in the EXIF of each picture that `detect` writes
_MARK_WITHIN_BYTES = 256


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files under a folder with one of these suffixes in any letter case, in frame order.

    Pictures that XiYOLO drew are passed over: they would teach a model its own boxes.
    """
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        parent_path = Path(parent)
        folders[:] = sorted(
            (name for name in folders if not _is_hidden(name) and not _loops(parent_path / name)),
            key=frame_order,
        )
        wanted = [name for name in names if suffix_of(name) in suffixes and not _is_hidden(name)]
        if MODEL_FILE in names:  # a run among the data
            wanted = [name for name in wanted if name not in (CURVES_FILE, PREDICTIONS_FILE)]
        found += [parent_path / name for name in sorted(wanted, key=frame_order)]
    return [file for file in found if not is_drawn_picture(file)]


def find_images(folder: Path) -> list[Path]:
    if images := find_files(folder, IMAGE_SUFFIXES):
        return images
    raise XiyoloError(
        f"No images are under {folder}, other than any that XiYOLO drew. Name the folder that "
        f"holds them, or convert them to one of {' '.join(sorted(IMAGE_SUFFIXES))}."
    )


def is_drawn_picture(path: Path) -> bool:
    if suffix_of(path) not in PICTURE_FORMATS or not path.is_file():
        return False
    with suppress(OSError), path.open("rb", buffering=0) as file:
        return PICTURE_MARK.encode() in file.read(_MARK_WITHIN_BYTES)
    return False  # whoever reads the image reports it


def suffix_of(path: Path | str) -> str:
    return os.path.splitext(path)[1].lower()


def frame_order(name: str) -> tuple[str, str]:
    """A sort key that puts frame9 before frame10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), name), name


def path_parts(written: str) -> list[str]:
    """The parts of a path written on any system."""
    return [part for part in written.replace("\\", "/").split("/") if part not in ("", ".")]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise XiyoloError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def read_lines(path: Path) -> list[str]:
    """The lines of a list of names or paths, without blank ones, comments and quotes."""
    lines = (line.strip().strip('"') for line in read_text(path).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


class ImageIndex:
    """Finds images by the end of a path, whatever its start, its letter case or its suffix."""

    def __init__(self, images: Iterable[Path]) -> None:
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for image in images:
            for ending in _endings(image.parts):
                self._by_ending[ending].append(image)

    def find(self, written: str) -> list[Path]:
        """The images that share the longest ending with this path."""
        parts = path_parts(written)
        for ending in _endings(parts):
            if images := self._by_ending.get(ending):
                return [image for image in images if image.name == parts[-1]] or images
        return []


def _endings(parts: Collection[str]) -> list[tuple[str, ...]]:
    *folders, name = [part.lower() for part in parts] or [""]
    stem = os.path.splitext(name)[0] if suffix_of(name) in IMAGE_SUFFIXES else name
    return [(*folders[start:], stem) for start in range(len(folders) + 1)][-4:]


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _loops(folder: Path) -> bool:
    """Whether a link leads back to a folder that the walk came through."""
    return folder.is_symlink() and any(
        parent.resolve().is_relative_to(folder.resolve()) for parent in folder.parents
    )
