"""COCO annotations: one JSON file a split, or one for the whole data set."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Annotation, Contents, Flaws, LabelledBox
from xiyolo_search.datasets.files import ImageIndex
from xiyolo_search.datasets.split_names import split_named_in, splits_of_folders

# The COCO download keeps these beside the boxes, in the same format.
_OTHER_TASKS = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
_SECTIONS = ("images", "annotations", "categories")


def read_coco(files: list[Path], images: list[Path], root: Path, flaws: Flaws) -> Contents:
    """Class names and each split's annotations; no splits if none of the files is COCO's."""
    files = [file for file in files if not file.name.startswith(_OTHER_TASKS)] or files
    class_indices: dict[str, int] = {}
    splits: dict[str, list[Annotation]] = {}
    folder_splits = splits_of_folders(images, root)
    index = None
    for file in files:
        if (document := _read_document(file)) is None:
            continue
        index = index or ImageIndex(images)
        file_split = split_named_in(file.relative_to(root).parts)
        try:
            boxes = _boxes_by_image(document, class_indices)
            for entry in document["images"]:
                name = entry["file_name"]
                if not (image := _choose_image(index.find(name), file, file_split, folder_splits)):
                    flaws.add("Listed images that are not there", f"{name} in {file}")
                    splits.setdefault(file_split or "train", [])
                    continue
                size = float(entry.get("height") or 0), float(entry.get("width") or 0)
                split = file_split or folder_splits[image.parent]
                annotation = Annotation(image, boxes[str(entry["id"])], declared_size=size)
                splits.setdefault(split or "train", []).append(annotation)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"an entry has no {error}" if isinstance(error, KeyError) else error
            raise XiyoloError(f"{file} is not a valid COCO file: {cause}. Correct it.") from None
    return list(class_indices), splits


def _read_document(file: Path) -> dict[str, Any] | None:
    content = file.read_bytes()
    if b'"images"' not in content:
        return None
    try:
        document = json.loads(content, object_hook=_without_outline)
    except (ValueError, RecursionError) as error:
        raise XiyoloError(f"{file} is not valid JSON: {error}. Export it again.") from None
    is_coco = isinstance(document, dict) and all(document.get(key) for key in _SECTIONS)
    return document if is_coco else None


def _without_outline(entry: dict[str, Any]) -> dict[str, Any]:
    """Outlines are most of a COCO file, so they are let go as it is parsed."""
    entry.pop("segmentation", None)
    return entry


def _boxes_by_image(
    document: dict[str, Any], class_indices: dict[str, int]
) -> dict[str, list[LabelledBox]]:
    """Boxes by image id. Classes are joined across files by name, in `class_indices`."""
    used = {str(entry["category_id"]) for entry in document["annotations"]}
    parents = {category.get("supercategory") for category in document["categories"]}
    index_of_id = {}
    for category in sorted(document["categories"], key=lambda category: int(category["id"])):
        name, identifier = str(category["name"]), str(category["id"])
        # Roboflow lists the project itself as a category, the parent of the real ones.
        is_project = name in parents and category.get("supercategory") == "none"
        if identifier in used or not is_project:
            index_of_id[identifier] = class_indices.setdefault(name, len(class_indices))
    if unknown := used - set(index_of_id):
        raise ValueError(f"category_id {min(unknown)} is not among its categories")

    boxes = defaultdict(list)
    for entry in document["annotations"]:
        if len(entry["bbox"]) != 4:
            raise ValueError(f"annotation {entry.get('id')} has no bbox of four numbers")
        left, top, width, height = map(float, entry["bbox"])
        crowd = bool(int(entry.get("iscrowd") or 0))
        ignore = crowd or bool(int(entry.get("ignore") or 0))
        class_index = index_of_id[str(entry["category_id"])]
        boxes[str(entry["image_id"])].append(
            LabelledBox(left, top, left + width, top + height, class_index, ignore, crowd)
        )
    return boxes


def _choose_image(
    found: list[Path], file: Path, split: str | None, folder_splits: dict[Path, str | None]
) -> Path | None:
    """Of the images of one name, the one in the file's split or nearest to the file."""
    if len(found) > 1:
        in_split = [image for image in found if folder_splits[image.parent] == split]
        found = in_split or found
        for folder in file.parents:
            if near := [image for image in found if image.is_relative_to(folder)]:
                found = [image for image in near if image.parent == file.parent] or near
                break
    if len(found) > 1:
        raise XiyoloError(
            f"{file} lists an image that could be {found[0]} or {found[1]}. "
            "Put the folder in its file_name."
        )
    return found[0] if found else None
