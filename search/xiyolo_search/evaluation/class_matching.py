"""Which of a model's classes stands for each of a data set's."""

from collections.abc import Sequence
from dataclasses import dataclass

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.samples import class_key

# Pascal VOC's names for COCO's classes.
_SYNONYMS = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
}


@dataclass(frozen=True)
class ClassMatch:
    indices: dict[int, int]  # the model's class for each of the data's that it has
    by_position: bool = False


def match_classes(model_names: Sequence[str], data_names: Sequence[str]) -> ClassMatch:
    """Match by name or, where one side has only numbers and the counts allow it, by position."""
    model_keys, data_keys = _keys(model_names), _keys(data_names)
    in_order = {index: index for index in range(len(data_keys))}
    if model_keys == data_keys:
        return ClassMatch(in_order)
    index_of = {key: index for index, key in enumerate(model_keys)}
    if named := {index: index_of[key] for index, key in enumerate(data_keys) if key in index_of}:
        return ClassMatch(named)
    # Data with no names shows only its highest class, so the model may know more.
    if (_is_unnamed(model_keys) and len(data_keys) == len(model_keys)) or (
        _is_unnamed(data_keys) and len(data_keys) <= len(model_keys)
    ):
        return ClassMatch(in_order, by_position=True)
    raise XiyoloError(
        f"The model's classes ({_listing(model_names)}) are not the data set's "
        f"({_listing(data_names)}). Score it on the data it was trained for or, if only the "
        "names differ, list the model's classes in order with --labels FILE."
    )


def _is_unnamed(keys: list[str]) -> bool:
    return all(key in (str(index), f"class{index}") for index, key in enumerate(keys))


def _keys(names: Sequence[str]) -> list[str]:
    return [_SYNONYMS.get(key, key) for key in map(class_key, names)]


def _listing(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
