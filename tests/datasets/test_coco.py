import pytest

from tests.datasets.building import BOX, boxes, stems, write, write_coco, write_image
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset


def test_roboflow_export_with_equal_names_in_each_split(tmp_path):
    categories = [
        {"id": 0, "name": "vehicles", "supercategory": "none"},
        {"id": 1, "name": "car", "supercategory": "vehicles"},
    ]
    for folder in ("train", "valid", "test"):
        write_image(tmp_path / folder / "a.jpg")
        write_coco(tmp_path / folder / "_annotations.coco.json", ["a.jpg"], categories)
    dataset = load_dataset(tmp_path)
    assert (dataset.class_names, dataset.warnings) == (("car",), ())
    assert [s.path.parent.name for s in dataset.split("all")] == ["train", "valid", "test"]
    assert boxes(dataset.split("val")) == [[BOX]]
    assert stems(load_dataset(tmp_path / "valid/_annotations.coco.json")) == {"val": ["a"]}


def test_classes_are_joined_by_name_and_other_tasks_passed_over(tmp_path):
    for split, names in (("train", ["bus", "car"]), ("val", ["car", "bus"])):
        write_image(tmp_path / f"{split}2017/{split}.jpg")
        categories = [{"id": 7 * i + 1, "name": name} for i, name in enumerate(names)]
        file = tmp_path / f"annotations/instances_{split}2017.json"
        write_coco(file, [f"{split}.jpg", "gone.jpg"], categories, iscrowd=split == "val")
    write_coco(tmp_path / "annotations/person_keypoints_val2017.json", ["val.jpg"], bbox=[])
    dataset = load_dataset(tmp_path)
    train, val = dataset.split("all")
    assert [dataset.class_names[sample.classes[0]] for sample in (train, val)] == ["car", "bus"]
    assert (train.ignore[0], val.ignore[0], val.crowd[0]) == (False, True, True)
    assert "not there: 2 (first: gone.jpg" in dataset.warnings[0]
    assert stems(load_dataset(file)) == {"val": ["val"]}


def test_label_studio_export_with_paths_of_its_server(tmp_path):
    for name in "abc":
        write_image(tmp_path / "images" / f"{name}.jpg")
    paths = ["images\\a.jpg", "/data/upload/1/b.jpg", "../../media/c.JPG"]
    write_coco(tmp_path / "result.json", paths, bbox=["10", "10", "40", "20"])
    assert boxes(load_dataset(tmp_path).split("all")) == [[BOX]] * 3


def test_a_name_that_two_images_have_is_refused(tmp_path):
    write_image(tmp_path / "day/a.jpg")
    write_image(tmp_path / "night/a.jpg")
    with pytest.raises(XiyoloError, match=r"could be .*day/a\.jpg or .*night/a\.jpg"):
        load_dataset(write_coco(tmp_path / "boxes.json", ["a.jpg"]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"category_id": 5}, "category_id 5"), ({"bbox": [1, 2]}, "no bbox of four numbers")],
)
def test_a_bad_entry_is_explained(tmp_path, changes, cause):
    write_image(tmp_path / "a.jpg")
    with pytest.raises(XiyoloError, match=cause):
        load_dataset(write_coco(tmp_path / "boxes.json", ["a.jpg"], **changes))


def test_a_cut_off_file_is_refused(tmp_path):
    write_image(tmp_path / "a.jpg")
    write(tmp_path / "boxes.json", '{"images": [')
    with pytest.raises(XiyoloError, match=r"boxes\.json is not valid JSON"):
        load_dataset(tmp_path)
