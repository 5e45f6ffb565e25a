"""Pascal VOC annotations: one XML file an image."""

from pathlib import Path
from xml.etree import ElementTree

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.annotations import Annotation, Flaws, LabelledBox
from xiyolo_search.datasets.label_files import pair_with_labels
from xiyolo_search.datasets.samples import class_key

_SIDES = ("xmin", "ymin", "xmax", "ymax")
_Object = tuple[str, tuple[float, float, float, float], bool]  # name, corners, difficult


def read_voc(images: list[Path], flaws: Flaws) -> tuple[list[str], list[Annotation]]:
    """Class names in alphabetical order, and the annotations of these images."""
    files = {
        image: _read_file(label) if label else ((0.0, 0.0), [])
        for image, label in pair_with_labels(images, ".xml", flaws).items()
    }
    spellings = {name for _, objects in files.values() for name, _, _ in objects}
    by_key = {class_key(name): name for name in sorted(spellings)}
    names = [by_key[key] for key in sorted(by_key)]
    index = {name: names.index(by_key[class_key(name)]) for name in spellings}
    return names, [
        Annotation(
            image,
            [LabelledBox(*corners, index[name], difficult) for name, corners, difficult in objects],
            declared_size=size,
        )
        for image, (size, objects) in files.items()
    ]


def _read_file(path: Path) -> tuple[tuple[float, float], list[_Object]]:
    try:
        content = path.read_bytes().strip() or b"<annotation/>"
        root = ElementTree.fromstring(content)
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
        height, width = (_number(root.findtext(f"size/{s}") or "0") for s in ("height", "width"))
        return (height, width), [_read_object(element) for element in root.findall("object")]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise XiyoloError(f"{path} is not a Pascal VOC annotation: {error}.") from None


def _read_object(element: ElementTree.Element) -> _Object:
    name = element.findtext("name", "").strip()
    texts = [element.findtext(f"bndbox/{side}", "").strip() for side in _SIDES]
    if not (name and all(texts)):
        raise ValueError(f"each <object> needs a <name>, and a <bndbox> with {', '.join(_SIDES)}")
    x1, y1, x2, y2 = map(_number, texts)
    (left, right), (top, bottom) = sorted((x1, x2)), sorted((y1, y2))
    # VOC counts whole pixels from 1, both ends included. Tools that write decimals give edges.
    if all(map(str.isdecimal, texts)) and left < right and top < bottom:
        left, top = left - 1, top - 1
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    return name, (left, top, right, bottom), difficult


def _number(text: str) -> float:
    return float(text.replace(",", "."))
