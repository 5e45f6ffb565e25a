"""data.yaml: the class names of a YOLO data set, and where its splits are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Flaws
from xiyolo_search.datasets.files import (
    IMAGE_SUFFIXES,
    find_files,
    path_parts,
    read_lines,
    read_text,
    suffix_of,
)
from xiyolo_search.datasets.split_names import SPLIT_WORDS, split_named_in
from xiyolo_search.datasets.yolo import MOST_CLASSES

_NULLS = ("null", "None", "~")
_ROBOFLOW_VAL = "../valid/images"  # written even when the export has no such folder


@dataclass(frozen=True)
class DataYaml:
    path: Path
    fields: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "DataYaml":
        import yaml

        # Pasted from a web page or typed, these look like spaces, which YAML insists on.
        text = read_text(path).replace("\xa0", " ").expandtabs(2)
        try:
            # BaseLoader keeps every value as text, so classes named `no` or `007` stay so.
            document = yaml.load(text, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise XiyoloError(f"{path} is not valid YAML: {error}") from None
        items = document.items() if isinstance(document, dict) else []
        return cls(
            path, {key.lower(): value for key, value in items if value and value not in _NULLS}
        )

    @property
    def has_keypoints(self) -> bool:
        return "kpt_shape" in self.fields

    def class_names(self) -> list[str]:
        """The names, or numbers where only `nc` is given; empty if there is neither."""
        names, count = self.fields.get("names"), self.fields.get("nc")
        if count is not None:
            count = self._class_number(count)
        if names is None:
            return [str(index) for index in range(count or 0)]
        if isinstance(names, str):
            file = self._locate(names, self._bases())
            names = read_lines(file) if file else [name.strip() for name in names.split(",")]
        if isinstance(names, dict):
            by_index = {self._class_number(key): name for key, name in names.items()}
            indices = range(max(by_index, default=-1) + 1)
            names = [by_index.get(index, str(index)) for index in indices]
        if not all(isinstance(name, str) for name in names):
            raise XiyoloError(f"{self.path}: write the classes as `names: [person, car]`.")
        if count not in (None, len(names)):
            raise XiyoloError(
                f"{self.path} says `nc: {count}` but has {len(names)} names. Make them agree."
            )
        return names

    def split_images(self, flaws: Flaws) -> dict[str, list[Path]]:
        """The images of each split that the file names and that is present."""
        splits: dict[str, list[Path]] = {}
        absent = []
        for key, value in self.fields.items():
            if not (split := SPLIT_WORDS.get(key)):
                continue
            entries = value if isinstance(value, list) else [value]
            if not all(isinstance(entry, str) for entry in entries):
                raise XiyoloError(f"{self.path}: `{key}` must be a path or a list of paths.")
            for entry in entries:
                if images := self._images_at(entry, flaws):
                    splits.setdefault(split, []).extend(images)
                    continue
                places = " or ".join(str(base / entry) for base in self._bases())
                absent.append(f"{self.path} says `{key}: {entry}`, but no images are at {places}")
                # Scoring needs no train split and training no test split, but half a split, or
                # a made-up val in place of a mistyped one, would give wrong figures.
                if len(entries) > 1 or (split == "val" and entry != _ROBOFLOW_VAL):
                    raise XiyoloError(f"{absent[-1]}. Correct the path, or remove it.")
                flaws.add("Splits not found", absent[-1])
        if absent and not splits:
            raise XiyoloError(f"{absent[0]}. Correct the path.")
        return splits

    def _images_at(self, entry: str, flaws: Flaws) -> list[Path]:
        bases = self._bases()
        place = self._locate(entry, bases)
        if place is None:
            return []
        if place.is_dir():
            return find_files(place, IMAGE_SUFFIXES)
        if suffix_of(place) in IMAGE_SUFFIXES:
            return [place]
        images = []
        for line in read_lines(place):
            image = self._locate(line, [place.parent, *bases])
            if image and image.is_file():
                images.append(image)
            else:
                flaws.add("Listed images that are not there", f"{line} in {place}")
        return images

    def _bases(self) -> list[Path]:
        """The folders that paths may start from; `path` is often that of another machine."""
        written = str(self.fields.get("path", ".")).replace("\\", "/")
        root, folder = Path(os.path.expanduser(written)), self.path.parent
        bases = [folder / root, folder, *([root] if root.parts else [])]
        return list(dict.fromkeys(Path(os.path.abspath(base)) for base in bases))

    @staticmethod
    def _locate(written: str, bases: list[Path]) -> Path | None:
        """The path as written or else, for a data set that has moved, its longest ending."""
        parts = path_parts(written)
        endings = ["/".join(parts[start:]) for start in range(1, len(parts))]
        if parts and not suffix_of(parts[-1]) and not split_named_in(parts[-1:]):
            endings = endings[:-1]  # a bare `images` could be any split's
        candidates = [os.path.expanduser(written.replace("\\", "/")), *endings]
        if parts[:1] == [".."] and endings:
            # Roboflow writes ../train/images for the folder beside the file.
            candidates.insert(0, endings[0])
        for candidate in candidates:
            for base in bases:
                if os.path.exists(place := os.path.normpath(os.path.join(base, candidate))):
                    return Path(place)
        return None

    def _class_number(self, text: Any) -> int:
        if not (isinstance(text, str) and text.isdecimal() and float(text) <= MOST_CLASSES):
            raise XiyoloError(
                f"{self.path}: `nc` and class numbers must be whole, from 0 to {MOST_CLASSES}."
            )
        return int(text)
