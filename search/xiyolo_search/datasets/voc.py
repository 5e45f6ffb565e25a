"""Pascal VOC annotations: one XML file an image."""

from pathlib import Path
from xml.etree import ElementTree

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.named_objects import LabelFile, NamedObject

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read_voc_file(path: Path) -> LabelFile:
    try:
        content = path.read_bytes().strip() or b"<annotation/>"
        root = ElementTree.fromstring(content)
        if root.tag != "annotation":
            raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
        height, width = (_number(root.findtext(f"size/{s}") or "0") for s in ("height", "width"))
        return LabelFile((height, width), list(map(_read_object, root.findall("object"))))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise XiyoloError(f"{path} is not a Pascal VOC annotation: {error}. Correct it.") from None


def _read_object(element: ElementTree.Element) -> NamedObject:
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
    return NamedObject(name, (left, top, right, bottom), difficult)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
