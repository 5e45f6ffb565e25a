"""The counts are those that each data set's own README gives."""

import pytest

from tests.shared_data import shared_data
from xiyolo_search.datasets import input_size_for, load_dataset


@pytest.mark.parametrize(
    ("name", "classes", "size", "images_boxes_ignored"),
    [
        ("hit-uav", 4, (320, 416), [(2029, 17518, 0), (290, 2453, 0), (579, 4780, 0)]),
        ("voc2007-mini", 20, (416, 416), [(2250, 7079, 1416), (250, 764, 127), (1000, 3174, 593)]),
        ("coco-tiny", 80, (416, 416), [(13, 74, 1), (18, 105, 1)]),
    ],
)
def test_counts(name, classes, size, images_boxes_ignored):
    dataset = load_dataset(shared_data(name))
    assert [
        (len(split), sum(len(s.boxes) for s in split), sum(s.ignore.sum() for s in split))
        for split in dataset.splits.values()
    ] == images_boxes_ignored
    assert len(dataset.class_names) == classes
    assert input_size_for(dataset.split("train"), 416) == size
    assert dataset.warnings == ()


def test_bccd_loses_only_its_two_empty_boxes():
    dataset = load_dataset(shared_data("bccd"))
    assert dataset.class_names == ("Platelets", "RBC", "WBC")
    assert [len(split) for split in dataset.splits.values()] == [205, 87, 72]
    assert sum(len(sample.boxes) for sample in dataset.split("all")) == 4888 - 2
    (warning,) = dataset.warnings
    assert "no area in the image, dropped: 2" in warning
