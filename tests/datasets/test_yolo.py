import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.datasets.building import BOX, YOLO_LINE, boxes, stems, write, write_image, write_yolo
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset

PATHS = "train: images/train\nval: images/val\n"
SPLITS = {"train": ["a", "b"], "val": ["c"]}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "set"
    for split, names in SPLITS.items():
        write_yolo(root / "images" / split, root / "labels" / split, names)
    write(root / "data.yaml", PATHS + "names: [car, bus]")
    return root


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 0.3 0.4 0.4 0.4\r\n\r\n",
        "# made by hand\n  0\t.3\t4e-1\t0.4  0.4 ",
        "0,0.3,0.4,0.4,0.4",
        "0, 0.3, 0.4, 0.4, 0.4",
        "0 0,3 0,4 0,4 0,4",
        "0;0,3;0,4;0,4;0,4",
        "0.0 0.3 0.4 0.4 0.4 0.97",
        "0 0.3 0.4 0.4 0.4 17",
        "0 0.1 0.2 0.5 0.3 0.2 0.6",
        "0 0.1 0.2 0.5 0.2 0.5 0.6 0.1 0.6",
        YOLO_LINE * 2,
        YOLO_LINE + "1 0.5 0.5 0 0",
    ],
)
def test_spellings_of_one_box(root, text):
    write(root / "labels/val/c.txt", text)
    assert boxes(load_dataset(root).split("val")) == [[BOX]]


def test_keypoints_are_not_taken_for_a_polygon(root):
    write(root / "data.yaml", PATHS + "kpt_shape: [1, 2]\nnames: [car]")
    write(root / "labels/val/c.txt", "0 0.3 0.4 0.4 0.4 0.9 0.9")
    assert boxes(load_dataset(root).split("val")) == [[BOX]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 30 20 40 20", "fractions"),
        ("0 nan 0.4 0.4 0.4", "fractions"),
        ("2 0.3 0.4 0.4 0.4", "from 0 to 1"),
        ("-1 0.3 0.4 0.4 0.4", "from 0 to 1"),
        ("car 0.3 0.4 0.4 0.4", "only numbers"),
        ("0 0.3 0.4", "x, y, width, height"),
    ],
)
def test_a_bad_line_is_named(root, line, cause):
    write(root / "labels/val/c.txt", YOLO_LINE + line)
    with pytest.raises(XiyoloError, match=rf"c\.txt, line 2 .*{cause}"):
        load_dataset(root)


def test_any_label_text_gives_boxes_in_the_image_or_a_clear_error(root):
    words = st.sampled_from(["0", "1", ".5", "0,2", "1.2", "-0.1", "inf", "1e400", "x", ";", "\n"])

    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    @given(st.lists(words, max_size=12))
    def check(fields):
        write(root / "labels/val/c.txt", " ".join(["0", *fields]))
        try:
            (found,) = boxes(load_dataset(root).split("val"))
        except XiyoloError as error:
            assert "c.txt, line" in str(error)
        else:
            assert all(0 <= x1 < x2 <= 100 and 0 <= y1 < y2 <= 50 for x1, y1, x2, y2 in found)

    check()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("names:\n  1: bus\n  0: car", ("car", "bus")),
        ("names: {'0': car, '2': bus}", ("car", "1", "bus")),
        ("Names:\r\n- no\r\n- 007\r\ntest:\r\n", ("no", "007")),
        ('names:\n\t0:\xa0red\xa0car\n\t1:\n\t2: "bus\\e"', ("red car", "1", "bus")),
        ("names: car, bus", ("car", "bus")),
        ("names: other.names", ("van",)),
        ("nc: 2\ntest: null", ("0", "1")),
        ("", ("0",)),
    ],
)
def test_class_names(root, text, expected):
    write(root / "other.names", "van\n\n")
    dataset = load_dataset(write(root / "data.yaml", PATHS + text))
    assert (dataset.class_names, dataset.warnings) == (expected, ())


@pytest.mark.parametrize(
    "paths",
    [
        "path: /content/datasets/set\n" + PATHS,
        "path: ../set\ntrain: [images/train]\nvalid: ./images/val/",
        "train: /home/ann/set/images/train\nval: C:\\set\\images\\val",
        "path: images\ntrain: train\nval: val",
        "train: lists/train.txt\nval: lists/val.txt",
    ],
)
def test_paths_from_other_machines(root, paths):
    write(root / "lists/train.txt", "./images/train/a.jpg\r\n\r\n/old/set/images/train/b.jpg\r\n")
    write(root / "lists/val.txt", "..\\images\\val\\c.jpg")
    dataset = load_dataset(write(root / "data.yaml", paths + "\nnames: [car]"))
    assert (stems(dataset), dataset.warnings) == (SPLITS, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PATHS + "nc: 3\nnames: [car]", "nc: 3"),
        (PATHS + "nc: 999999999", "from 0 to 10000"),
        (PATHS + "names: [[car]]", "write the classes as"),
        ("train: images/train\nval: vall/images", "no images are at .*vall"),
        ("train: nowhere", "no images are at .*nowhere"),
        ("train: {a: b}", "must be a path"),
        ("train: [a", "not valid YAML"),
        pytest.param("[" * 5000, "not valid YAML", id="deep"),
        ("", "no `train`"),
    ],
)
def test_a_bad_description_is_explained(root, text, cause):
    with pytest.raises(XiyoloError, match=cause):
        load_dataset(write(root / "data.yaml", text))


def test_roboflow_export_beside_another(tmp_path):
    write_yolo(tmp_path / "train/images", tmp_path / "train/labels", ["other"])
    root = tmp_path / "export"
    write_yolo(root / "train/images", root / "train/labels", SPLITS["train"])
    write_yolo(root / "valid/images", root / "valid/labels", SPLITS["val"])
    paths = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    write(root / "data.yaml", paths + "nc: 1\nnames: ['car']\nroboflow:\n  version: 1")
    dataset = load_dataset(root)
    assert stems(dataset) == SPLITS
    with pytest.raises(XiyoloError, match=r"(?s)no labelled test split.*\.\./test/images"):
        dataset.split("test")


def test_cvat_export_with_equal_names_in_each_subset(tmp_path):
    for subset in ("Train", "Validation"):
        folder = tmp_path / f"obj_{subset}_data"
        write_yolo(folder, folder, ["frame_0"], ".PNG")
        write(tmp_path / f"{subset}.txt", f"data/{folder.name}/frame_0.PNG\n")
    write(tmp_path / "obj.names", "car\nbus\n")
    dataset = load_dataset(tmp_path)
    assert dataset.class_names == ("car", "bus")
    assert [s.path.parent.name for s in dataset.split("val")] == ["obj_Validation_data"]
    assert (len(dataset.split("train")), dataset.warnings) == (1, ())


@pytest.mark.parametrize(
    ("images", "labels"),
    [("images", "labels"), (".", "."), ("Images", "Labels"), ("photos", "labels"), (".", "labels")],
)
def test_plain_folders(tmp_path, images, labels):
    write_yolo(tmp_path / images, tmp_path / labels, "abcd", ".JPG")
    write(tmp_path / labels / "classes.txt", "\ufefftraffic light\r\nbus\r\n")
    write(tmp_path / "notes.json", '{"categories": []}')
    write(tmp_path / images / "._a.JPG", "left by macOS")
    (tmp_path / images / "loop").symlink_to(tmp_path)
    dataset = load_dataset(tmp_path)
    assert dataset.class_names == ("traffic light", "bus")
    assert boxes(dataset.split("all")) == [[BOX]] * 4
    assert len(dataset.warnings) == 1  # of the splits that were made


def test_misnamed_labels_are_counted_and_then_an_error(root):
    labels = root / "labels/train"
    write_yolo(root / "images/train", labels, "defghijk")
    for name in "ab":
        (labels / f"{name}.txt").rename(labels / f"{name}_.txt")
    dataset = load_dataset(root)
    assert stems(dataset)["train"] == list("defghijk")
    assert "no label file, left out (an empty one marks background): 2" in dataset.warnings[0]
    for name in "defghijk":
        (labels / f"{name}.txt").rename(labels / f"{name}_.txt")
    with pytest.raises(XiyoloError, match=r"None of the 10 images.*labels/train/a\.txt"):
        load_dataset(root)


def test_a_few_unlabelled_images_are_background_and_many_are_not(root):
    write_yolo(root / "images/train", root / "labels/train", "defghijk")
    write_image(root / "images/train/sky.jpg")
    dataset = load_dataset(root)
    assert boxes(dataset.split("train"))[-1] == []
    assert "taken as background: 1" in dataset.warnings[0]
    write_image(root / "images/train/sea.jpg")
    assert len(load_dataset(root).split("train")) == 10


def test_unreadable_images_and_an_unlabelled_test_split_are_counted(root):
    write(root / "images/train/a.jpg", "not an image")
    write_image(root / "images/test/d.jpg")
    dataset = load_dataset(write(root / "data.yaml", PATHS + "test: images/test"))
    assert stems(dataset) == {"train": ["b"], "val": ["c"]}
    assert [warning.split(" (")[0] for warning in dataset.warnings] == [
        "Test images with no labels, left out: 1",
        "Unreadable images, left out: 1",
    ]


def test_what_is_no_data_set(tmp_path):
    with pytest.raises(XiyoloError, match="There is no data set at"):
        load_dataset(tmp_path / "absent")
    with pytest.raises(XiyoloError, match="No images"):
        load_dataset(tmp_path)
    with pytest.raises(XiyoloError, match=r"neither a data\.yaml"):
        load_dataset(write(tmp_path / "set.zip", ""))
    write_yolo(tmp_path, tmp_path, text="")
    with pytest.raises(XiyoloError, match="no labelled object"):
        load_dataset(tmp_path)
    write(tmp_path / "annotations.xml", "<annotations/>")
    with pytest.raises(XiyoloError, match="CVAT's own format"):
        load_dataset(tmp_path)


def test_an_export_among_the_images_changes_nothing(tmp_path):
    write_yolo(tmp_path / "val", tmp_path / "val", "abcdefghij")
    write_image(tmp_path / "val/background.jpg")
    write(tmp_path / "val/people.tflite", "")
    write(tmp_path / "val/people_labels.txt", "person")
    assert len(load_dataset(tmp_path).split("val")) == 11
