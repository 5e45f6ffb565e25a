"""The split that a data set's own folder names and lists give to each image."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from xiyolo_search.datasets.annotations import Annotation, Flaws
from xiyolo_search.datasets.files import ImageIndex, read_lines

SPLIT_WORDS = {
    word: split
    for split, words in {
        "train": ("train", "training", "trainval"),
        "val": ("val", "valid", "validation"),
        "test": ("test", "testing"),
    }.items()
    for word in words
}


def split_named_in(parts: Sequence[str]) -> str | None:
    """The split in the last part of a path that names one: `valid`, `instances_train2017.json`."""
    for part in reversed(parts):
        for word in reversed(re.findall("[a-z]+", part.lower())):
            if word in SPLIT_WORDS:
                return SPLIT_WORDS[word]
    return None


def splits_of_folders(images: Iterable[Path], root: Path) -> dict[Path, str | None]:
    """The split that its name gives to each folder of images."""
    parts = {
        folder: folder.relative_to(root).parts for folder in {image.parent for image in images}
    }
    splits = {folder: split_named_in(names) for folder, names in parts.items()}
    if "train" in splits.values():
        return splits
    # With no train beside it, `flight_test_3` is just a name. Only a bare `test` is a split.
    return {
        folder: split_named_in([n for n in (root.name, *names) if _bare_word(n) in SPLIT_WORDS])
        for folder, names in parts.items()
    }


def sort_into_splits(
    annotations: list[Annotation], text_files: list[Path], root: Path, flaws: Flaws
) -> dict[str, list[Annotation]]:
    """By lists such as train.txt or ImageSets/Main/val.txt, then by folder names, else train."""
    listed: dict[str, set[Path]] = defaultdict(set)
    fully_listed = set()
    for owner, files in _lists_by_owner(text_files, root).items():
        index = ImageIndex(each.image for each in annotations if each.image.is_relative_to(owner))
        for file in files:
            word = _bare_word(file.stem)
            images = _listed_images(file, index, flaws)
            listed["trainval" if word == "trainval" else SPLIT_WORDS[word]] |= images
            if images and SPLIT_WORDS[word] == "train":
                fully_listed.add(owner)
    listed["train"] |= listed.pop("trainval", set()) - listed["val"]

    folder_splits = splits_of_folders((each.image for each in annotations), root)
    splits = defaultdict(list)
    for annotation in annotations:
        image = annotation.image
        names = [name for name, images in listed.items() if image in images]
        by_folder = folder_splits[image.parent]
        if names or by_folder or not fully_listed.intersection(image.parents):
            for name in names or [by_folder or "train"]:
                splits[name].append(annotation)
        else:
            flaws.add("Images in no split's list, left out", image)
    return splits


def _bare_word(name: str) -> str:
    """`train` for Train2017."""
    return re.sub(r"20\d\d$", "", name.lower())


def _lists_by_owner(text_files: list[Path], root: Path) -> dict[Path, list[Path]]:
    """Lists by the folder whose images they name: each year of a VOCdevkit has its own."""
    lists = defaultdict(list)
    for file in text_files:
        if _bare_word(file.stem) not in SPLIT_WORDS:
            continue
        folders = [part.lower() for part in file.parent.relative_to(root).parts]
        if folders[-2:] == ["imagesets", "main"]:
            lists[file.parents[2]].append(file)
        elif folders[-1:] in (["imagesets"], ["splits"], ["lists"]):
            lists[file.parents[1]].append(file)
        elif not folders:
            lists[root].append(file)
    return lists


def _listed_images(file: Path, index: ImageIndex, flaws: Flaws) -> set[Path]:
    images = set()
    for line in read_lines(file):
        if found := index.find(line):
            images.update(found)
        else:
            flaws.add("Listed images that are missing or unlabelled", f"{line} in {file}")
    return images
