"""LabelMe's annotations, which X-AnyLabeling writes too: one JSON file an image."""

import json
import math
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.named_objects import LabelFile, NamedObject

_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def is_labelme_file(path: Path) -> bool:
    return b'"shapes"' in path.read_bytes()


def read_labelme_file(path: Path) -> LabelFile:
    try:
        document = json.loads(path.read_bytes().strip() or '{"shapes": []}')
        height, width = (float(document.get(key) or 0) for key in ("imageHeight", "imageWidth"))
        shapes = [s for s in document["shapes"] if s.get("shape_type") not in _WITHOUT_AREA]
        return LabelFile((height, width), list(map(_read_shape, shapes)))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise XiyoloError(f"{path} is not a LabelMe annotation: {cause}. Correct it.") from None


def _read_shape(shape: dict[str, Any]) -> NamedObject:
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if shape.get("shape_type") == "circle":  # its centre, then a point on it
        (x, y), radius = points[0], math.dist(*points)
        points = [(x - radius, y - radius), (x + radius, y + radius)]
    if not (name := str(shape["label"] or "").strip()):
        raise ValueError("a shape has no label")
    xs, ys = zip(*points, strict=True)
    corners = min(xs), min(ys), max(xs), max(ys)
    return NamedObject(name, corners, shape.get("difficult") is True)
