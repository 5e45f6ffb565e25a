"""Telling which layout a data set has, and reading it."""

import os
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Annotation, Flaws, make_samples
from xiyolo_search.datasets.coco import read_coco
from xiyolo_search.datasets.data_yaml import DataYaml
from xiyolo_search.datasets.files import IMAGE_SUFFIXES, find_files, read_lines, suffix_of
from xiyolo_search.datasets.label_files import CLASS_LISTS, IMAGE_FOLDERS, NoLabelsError
from xiyolo_search.datasets.samples import Dataset, tidy_names
from xiyolo_search.datasets.split_names import sort_into_splits
from xiyolo_search.datasets.splitting import SPLITS_FILE, complete_splits
from xiyolo_search.datasets.voc import read_voc
from xiyolo_search.datasets.yolo import numbered_classes, read_yolo

_YAML_SUFFIXES = (".yaml", ".yml")
_USUAL_YAML_STEMS = ("data", "dataset")
_Contents = tuple[list[str], dict[str, list[Annotation]]]  # class names, and splits


def load_dataset(path: Path | str, *, need_labels: bool = True) -> Dataset:
    """Read a data.yaml, a COCO .json, or a folder in YOLO, Pascal VOC or COCO layout.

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
        raise XiyoloError("\n".join([f"{path} holds no labelled object.", *flaws.warnings()]))
    splits, notes = complete_splits(samples, root)
    class_names = class_names or numbered_classes(s for split in splits.values() for s in split)
    return Dataset(path, root, tidy_names(class_names), splits, (*flaws.warnings(), *notes))


def _read_layout(path: Path, flaws: Flaws) -> tuple[Path, _Contents]:
    if path.is_dir():
        if description := _find_description(path):
            return description.path.parent, _read_described(description, flaws)
        return path, _read_folder(path, [], flaws)
    if suffix_of(path) in _YAML_SUFFIXES:
        return path.parent, _read_described(DataYaml.read(path), flaws)
    if suffix_of(path) == ".json":
        root = path.parents[1] if path.parent.name.lower() == "annotations" else path.parent
        names, splits = read_coco([path], find_files(root, IMAGE_SUFFIXES), root, flaws)
        if splits:
            return root, (names, splits)
    raise XiyoloError(
        f"{path} is neither a data.yaml nor a COCO file with images, annotations and categories. "
        "Give one of those, or the data set's folder."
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


def _read_described(description: DataYaml, flaws: Flaws) -> _Contents:
    folder = description.path.parent
    names = description.class_names()
    if not (split_images := description.split_images(flaws)):
        if not names:
            raise XiyoloError(f"{description.path} has no `train`, `val` or `names`. Add them.")
        return _read_folder(folder, names, flaws)
    names = names or _listed_classes([folder / name for name in CLASS_LISTS])
    splits = {}
    for split, images in split_images.items():
        try:
            splits[split] = read_yolo(images, len(names), flaws, description.has_keypoints)
        except NoLabelsError:
            if split != "test" or len(split_images) == 1:
                raise
            flaws.add("Test images with no labels, left out", images[0], len(images))
    return names, splits


def _read_folder(root: Path, names: list[str], flaws: Flaws) -> _Contents:
    files = find_files(root, {*IMAGE_SUFFIXES, ".json", ".xml", ".txt", ".names", ".labels"})
    images, jsons, xmls, texts = (
        [file for file in files if suffix_of(file.name) in suffixes and file.name != SPLITS_FILE]
        for suffixes in (IMAGE_SUFFIXES, [".json"], [".xml"], [".txt"])
    )
    if not images:
        raise XiyoloError(f"No images ({' '.join(sorted(IMAGE_SUFFIXES))}) are under {root}.")
    coco_names, coco_splits = read_coco(jsons, images, root, flaws)
    if coco_splits:
        return coco_names, coco_splits
    if any(file.name == "annotations.xml" for file in xmls):
        raise XiyoloError(f"{root} is in CVAT's own format. Export it as YOLO, VOC or COCO.")

    images = _without_masks_and_plots(images, xmls + texts, root)
    stems = {image.stem for image in images}
    xml_count, text_count = (sum(file.stem in stems for file in kind) for kind in (xmls, texts))
    if xml_count > text_count or (xmls and not text_count):
        names, annotations = read_voc(images, flaws)
    else:
        names = names or _listed_classes(files)
        annotations = read_yolo(images, len(names), flaws)
    return names, sort_into_splits(annotations, texts, root, flaws)


def _without_masks_and_plots(images: list[Path], labels: list[Path], root: Path) -> list[Path]:
    """Where some folders are named as images' are, only those and any with labels inside."""
    named = {
        folder
        for folder in {image.parent for image in images}
        if IMAGE_FOLDERS.intersection(part.lower() for part in folder.relative_to(root).parts)
    }
    label_stems = {os.path.splitext(label)[0] for label in labels}
    kept = named | {image.parent for image in images if os.path.splitext(image)[0] in label_stems}
    return [image for image in images if image.parent in kept] if named else images


def _listed_classes(files: list[Path]) -> list[str]:
    """The names in classes.txt or its like. Where there are several lists, they must agree."""
    for list_name in CLASS_LISTS:
        lists = {f: read_lines(f) for f in files if f.name.lower() == list_name and f.is_file()}
        if lists:
            longest = max(lists, key=lambda file: len(lists[file]))
            for file, names in lists.items():
                if names != lists[longest][: len(names)]:
                    raise XiyoloError(f"{file} and {longest} disagree. Give them the same classes.")
            return lists[longest]
    return []
