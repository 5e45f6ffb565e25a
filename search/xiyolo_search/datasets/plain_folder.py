"""A data set with nothing to describe it, whose layout shows in the files that it holds."""

import os
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Contents, Flaws
from xiyolo_search.datasets.coco import read_coco
from xiyolo_search.datasets.files import find_files, read_lines, suffix_of
from xiyolo_search.datasets.label_files import CLASS_LISTS, IMAGE_FOLDERS
from xiyolo_search.datasets.labelme import is_labelme_file, read_labelme_file
from xiyolo_search.datasets.named_objects import read_named_objects
from xiyolo_search.datasets.saved_splits import SPLITS_FILE
from xiyolo_search.datasets.split_names import sort_into_splits
from xiyolo_search.datasets.voc import read_voc_file
from xiyolo_search.datasets.yolo import read_yolo


def read_plain_folder(root: Path, images: list[Path], names: list[str], flaws: Flaws) -> Contents:
    files = find_files(root, (".json", ".xml", ".txt", ".names", ".labels"))
    jsons, xmls, texts = (
        [file for file in files if suffix_of(file.name) == suffix and file.name != SPLITS_FILE]
        for suffix in (".json", ".xml", ".txt")
    )
    coco_names, coco_splits = read_coco(jsons, images, root, flaws)
    if coco_splits:
        return coco_names, coco_splits
    if any(file.name == "annotations.xml" for file in xmls):
        raise XiyoloError(f"{root} is in CVAT's own format. Export it as YOLO, VOC or COCO.")

    images = _without_masks_and_plots(images, xmls + texts, root)
    stems = {image.stem for image in images}
    xml_count, text_count = (sum(file.stem in stems for file in kind) for kind in (xmls, texts))
    if not (xml_count or text_count) and any(is_labelme_file(f) for f in jsons if f.stem in stems):
        names, annotations = read_named_objects(images, ".json", read_labelme_file, flaws)
    elif xml_count > text_count or (xmls and not text_count):
        names, annotations = read_named_objects(images, ".xml", read_voc_file, flaws)
    else:
        names = names or listed_classes(files)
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


def listed_classes(files: list[Path]) -> list[str]:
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
