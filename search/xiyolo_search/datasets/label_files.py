"""Pairing images with their label files, for the layouts that have one file an image."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Flaws
from xiyolo_search.datasets.files import IMAGE_SUFFIXES, suffix_of
from xiyolo_search.export.vendor import labels_path

IMAGE_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages"})
CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")
_LABEL_FOLDERS = ("labels", "label", "annotations", "annotation", "annots", "ann", "xml", "xmls")
# By YOLO's convention an image with no label file shows no object, and such images are up to a
# tenth of a set. More than that is unfinished labelling, which would teach a model to miss things.
_MOST_BACKGROUND_SHARE = 0.1


class NoLabelsError(XiyoloError):
    """Not one of the images has a label file."""


def pair_with_labels(images: list[Path], suffix: str, flaws: Flaws) -> dict[Path, Path | None]:
    """Each usable image's label file, or None for an image that shows only background."""
    by_folder = defaultdict(list)
    for image in images:
        by_folder[image.parent].append(image)
    pairs: dict[Path, Path | None] = {}
    left_out = []
    for folder, folder_images in by_folder.items():
        labels, has_strays = _find_labels(folder, folder_images, suffix)
        # Stray labels suggest misnamed files, and a folder with none was never labelled.
        for image in folder_images:
            if image in labels or (labels and not has_strays):
                pairs[image] = labels.get(image)
            else:
                left_out.append(image)
    if not pairs:
        first = images[0]
        places = [folder / (first.stem + suffix) for folder in _label_folders(first.parent)]
        raise NoLabelsError(
            f"None of the {len(images)} images has a label file of its own name. "
            f"For {first}, looked for {', '.join(map(str, places))}. Name the folder that holds "
            "both images and labels, or export them as YOLO, Pascal VOC, COCO or LabelMe."
        )

    background = [image for image, label in pairs.items() if label is None]
    if len(background) > _MOST_BACKGROUND_SHARE * len(pairs):
        left_out += background
        pairs = {image: label for image, label in pairs.items() if label}
    elif background:
        flaws.add("Images with no label file, taken as background", background[0], len(background))
    for image in left_out:
        flaws.add("Images with no label file, left out (an empty one marks background)", image)
    return pairs


def is_beside_its_labels(folder: Path) -> bool:
    return folder.name.lower() in IMAGE_FOLDERS and any(_label_folders_in(folder.parent))


def _find_labels(folder: Path, images: list[Path], suffix: str) -> tuple[dict[Path, Path], bool]:
    """The labels of a folder's images, and whether files that match no image lie among them."""
    best: dict[Path, Path] = {}
    best_files: dict[str, Path] = {}
    for label_folder in filter(Path.is_dir, _label_folders(folder)):
        files = {
            file.stem: file
            for file in label_folder.iterdir()
            if suffix_of(file) == suffix and file.name not in CLASS_LISTS and file.name[0] != "."
        }
        by_stem = {stem.lower(): file for stem, file in files.items()} | files
        labels = {
            image: by_stem[stem]
            for image in images
            for stem in (image.name.lower(), image.stem.lower(), image.stem)
            if stem in by_stem
        }
        if len(labels) > len(best):
            best, best_files = labels, files
    stems = {file.stem.lower() for file in folder.iterdir() if suffix_of(file) in IMAGE_SUFFIXES}
    unused = set(best_files.values()) - set(best.values())
    stems |= {labels_path(model).stem.lower() for model in folder.glob("*.tflite")}  # of `export`
    return best, any(file.stem.lower() not in stems for file in unused)


def _label_folders(folder: Path) -> list[Path]:
    """Where the labels of a folder of images may be: by convention, nearby, or in it."""
    parts = folder.parts
    conventional = []
    for depth in reversed(range(1, len(parts))):
        if parts[depth].lower() in IMAGE_FOLDERS:
            parent, rest = Path(*parts[:depth]), parts[depth + 1 :]
            siblings = list(_label_folders_in(parent)) or [parent / "labels"]
            conventional += [sibling.joinpath(*rest) for sibling in siblings]
    nearby = [*_label_folders_in(folder)]
    for sibling in _label_folders_in(folder.parent):
        nearby.append(sibling / folder.name if (sibling / folder.name).is_dir() else sibling)
    return list(dict.fromkeys([*conventional, folder, *nearby]))


def _label_folders_in(parent: Path) -> Iterator[Path]:
    for name in _LABEL_FOLDERS:
        for spelling in (name, name.capitalize(), name.upper()):
            if (parent / spelling).is_dir():
                yield parent / spelling
