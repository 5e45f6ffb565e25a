"""Which of a model's classes stands for each of a data set's."""

from collections.abc import Sequence

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.samples import class_key

# Pascal VOC's names for COCO's classes.
_SYNONYMS = {
    "aeroplane": "airplane",
    "motorbike": "motorcycle",
    "sofa": "couch",
    "tvmonitor": "tv",
}


def match_classes(model_names: Sequence[str], data_names: Sequence[str]) -> dict[int, int]:
    """The model's class index for each class index of the data that the model has.

    Classes match by name. Where either side has only numbers, they match by position.
    """
    model_keys, data_keys = _keys(model_names), _keys(data_names)
    if len(model_keys) == len(data_keys) and (
        model_keys == data_keys or is_unnamed(model_names) or is_unnamed(data_names)
    ):
        return {index: index for index in range(len(data_keys))}
    index_of = {key: index for index, key in enumerate(model_keys)}
    matches = {index: index_of[key] for index, key in enumerate(data_keys) if key in index_of}
    if not matches:
        raise XiyoloError(
            f"The model's classes ({_listing(model_names)}) are not the data set's "
            f"({_listing(data_names)}). Score it on the data it was trained for or, if only the "
            "names differ, give the model's classes in order with --labels FILE."
        )
    return matches


def is_unnamed(names: Sequence[str]) -> bool:
    return all(key in (str(i), f"class{i}") for i, key in enumerate(_keys(names)))


def _keys(names: Sequence[str]) -> list[str]:
    return [_SYNONYMS.get(key, key) for key in map(class_key, names)]


def _listing(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
