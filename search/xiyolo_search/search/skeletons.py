"""The base that a space starts from when the user names none."""

from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.loading import with_strides_for
from xiyolo_search.networks.size import Size
from xiyolo_search.search.space import nano_skeleton, plain_skeleton


def skeleton_for(kind: str, dataset: Dataset, size: Size) -> Genome:
    classes = len(dataset.class_names)
    if kind == "shape":
        return with_strides_for(dataset, plain_skeleton(size, classes))
    return nano_skeleton(size, classes)
