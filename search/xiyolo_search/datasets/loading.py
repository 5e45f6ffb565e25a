"""Telling which layout a data set has, and reading it."""

import os
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Annotation, Contents, Flaws, make_samples
from xiyolo_search.datasets.coco import read_coco
from xiyolo_search.datasets.data_yaml import DataYaml
from xiyolo_search.datasets.files import IMAGE_SUFFIXES, find_files, find_images, suffix_of
from xiyolo_search.datasets.label_files import CLASS_LISTS, NoLabelsError, is_beside_its_labels
from xiyolo_search.datasets.plain_folder import listed_classes, read_plain_folder
from xiyolo_search.datasets.samples import Dataset, tidy_names
from xiyolo_search.datasets.saved_splits import load_splits
from xiyolo_search.datasets.splitting import complete_splits
from xiyolo_search.datasets.yolo import numbered_classes, read_yolo

_YAML_SUFFIXES = (".yaml", ".yml")
_USUAL_YAML_STEMS = ("data", "dataset")


def load_dataset(path: Path | str, *, need_labels: bool = True) -> Dataset:
    """Read a data.yaml, a COCO .json, or a folder in YOLO, VOC, COCO or LabelMe layout.

    Without `need_labels`, a folder of unlabelled images is a train split with no classes.
    """
    path = Path(os.path.abspath(os.path.expanduser(path)))
    if not path.exists():
        raise XiyoloError(f"There is no data set at {path}. Give its folder or its data.yaml.")
    flaws = Flaws()
    try:
        root, (class_names, annotations) = _read_layout(path, flaws)
    except NoLabelsError:
        bare = [] if need_labels else find_files(path, IMAGE_SUFFIXES)
        if readable := make_samples([Annotation(image, []) for image in bare], flaws):
            return Dataset(path, path, (), {"train": readable}, tuple(flaws.warnings()))
        raise
    samples = {split: make_samples(members, flaws) for split, members in annotations.items()}
    if not any(len(sample.boxes) for members in samples.values() for sample in members):
        cause = f"{path} holds no labelled object. Check that its label files hold boxes."
        raise XiyoloError("\n".join([cause, *flaws.warnings()]))
    splits, notes = complete_splits(samples, root)
    class_names = class_names or numbered_classes(s for split in splits.values() for s in split)
    return Dataset(path, root, tidy_names(class_names), splits, (*flaws.warnings(), *notes))


def _read_layout(path: Path, flaws: Flaws) -> tuple[Path, Contents]:
    if path.is_dir():
        if description := _find_description(path):
            return description.path.parent, _read_described(description, flaws)
        root, names = path, []
        if is_beside_its_labels(path) and not load_splits(path):
            root = path.parent  # which has the classes and the splits of these images
            names = description.class_names() if (description := _find_description(root)) else []
        return root, read_plain_folder(root, find_images(path), names, flaws)
    if suffix_of(path) in _YAML_SUFFIXES:
        return path.parent, _read_described(DataYaml.read(path), flaws)
    if suffix_of(path) == ".json":
        root = path.parents[1] if path.parent.name.lower() == "annotations" else path.parent
        names, splits = read_coco([path], find_files(root, IMAGE_SUFFIXES), root, flaws)
        if splits:
            return root, (names, splits)
    raise XiyoloError(
        f"{path} is neither a data.yaml nor a COCO file with images, annotations and categories. "
        "Give one of those, or the data set's folder, unpacked."
    )


def _find_description(folder: Path) -> DataYaml | None:
    """The folder's data.yaml, under any name, or that of the one folder it was unpacked to."""
    entries = [entry for entry in sorted(folder.iterdir()) if entry.name[0] not in "._"]
    if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink():
        return _find_description(entries[0])
    files = [entry for entry in entries if suffix_of(entry) in _YAML_SUFFIXES]
    if usual := [file for file in files if file.stem.lower() in _USUAL_YAML_STEMS]:
        return DataYaml.read(usual[0])
    found = [each for each in map(DataYaml.read, files) if each.fields.keys() & {"names", "nc"}]
    if len(found) > 1:
        names = ", ".join(each.path.name for each in found)
        raise XiyoloError(f"{folder} has several data set descriptions ({names}). Give one.")
    return found[0] if found else None


def _read_described(description: DataYaml, flaws: Flaws) -> Contents:
    folder = description.path.parent
    names = description.class_names()
    if not (split_images := description.split_images(flaws)):
        if not names:
            raise XiyoloError(f"{description.path} has no `train`, `val` or `names`. Add them.")
        return read_plain_folder(folder, find_images(folder), names, flaws)
    names = names or listed_classes([folder / name for name in CLASS_LISTS])
    splits = {}
    for split, images in split_images.items():
        try:
            splits[split] = read_yolo(images, len(names), flaws, description.has_keypoints)
        except NoLabelsError:
            if split != "test" or len(split_images) == 1:
                raise
            flaws.add("Test images with no labels, left out", images[0], len(images))
    return names, splits
