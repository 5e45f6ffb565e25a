import json

import pytest

from tests.datasets.building import BOX, boxes, write, write_image
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset


def write_labelme(folder, *shapes):
    write_image(folder / "val/a.jpg")
    entries = [{"label": name, "shape_type": kind, "points": at} for name, kind, at in shapes]
    document = {"shapes": entries, "imageHeight": 50, "imageWidth": 100}
    return write(folder / "val/a.json", "\ufeff" + json.dumps(document))


def test_each_shape_with_an_area_gives_its_bounding_box(tmp_path):
    write_labelme(
        tmp_path,
        ("van", "rectangle", [[50, 30], [10, 10]]),
        ("bus", "polygon", [[60, 5], [90, 20], [70, 40]]),
        ("Van", "circle", [[20, 20], [23, 24]]),
        ("nose", "point", [[5, 5]]),
    )
    dataset = load_dataset(tmp_path)
    assert (dataset.class_names, dataset.warnings) == (("bus", "van"), ())
    assert boxes(dataset.split("val")) == [[BOX, [60, 5, 90, 40], [15, 15, 25, 25]]]
    assert dataset.split("val")[0].classes.tolist() == [1, 0, 1]


@pytest.mark.parametrize("points", [[], [[1]], [["x", 2]], None])
@pytest.mark.parametrize("kind", ["rectangle", "circle"])
def test_a_damaged_shape_names_its_file(tmp_path, kind, points):
    write_labelme(tmp_path, ("van", kind, points))
    with pytest.raises(XiyoloError, match=r"a\.json is not a LabelMe annotation"):
        load_dataset(tmp_path)


def test_a_shape_needs_a_label(tmp_path):
    write_labelme(tmp_path, (None, "rectangle", [[1, 1], [9, 9]]))
    with pytest.raises(XiyoloError, match="a shape has no label"):
        load_dataset(tmp_path)


def test_a_cameras_own_json_is_no_label(tmp_path):
    write_labelme(tmp_path).write_text('{"altitude_m": 60}')
    assert len(load_dataset(tmp_path, need_labels=False).split("all")) == 1
