import pytest

from tests.datasets.building import BOX, boxes, stems, voc_object, voc_xml, write, write_image
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset


def write_year(folder, names, **lists):
    for name in names:
        write_image(folder / "JPEGImages" / f"{name}.jpg")
        write_image(folder / "SegmentationClass" / f"{name}.png")
        write(folder / "Annotations" / f"{name}.xml", voc_xml())
    for split, members in lists.items():
        write(folder / "ImageSets/Main" / f"{split}.txt", "\n".join(members))


def one_sample(folder, xml):
    write_image(folder / "val/a.jpg")
    write(folder / "val/a.xml", xml)
    return load_dataset(folder).split("val")[0]


def test_vocdevkit_joins_its_years_and_keeps_test_out_of_train(tmp_path):
    write_year(tmp_path / "VOC2007", "abc", trainval="ab", val="b", test="c", train_val=["a  1"])
    write_year(tmp_path / "VOC2012", "defg", train="d", val="e", trainval="de")
    write(tmp_path / "VOC2012/ImageSets/Action/train.txt", "f")
    dataset = load_dataset(tmp_path)
    assert stems(dataset) == {"train": ["a", "d"], "val": ["b", "e"], "test": ["c"]}
    (warning,) = dataset.warnings
    assert "in no split's list, left out: 2" in warning


def test_val_is_made_from_trainval_alone(tmp_path):
    write_year(tmp_path, "abcdef", trainval="abcd", test="ef")
    found = stems(load_dataset(tmp_path))
    assert (sorted(found["train"] + found["val"]), found["test"]) == (list("abcd"), list("ef"))


@pytest.mark.parametrize(
    "xml",
    [
        '\ufeff<?xml version="1.0"?>\r\n' + voc_xml(),
        voc_xml(voc_object(corners=("10.0", "10.0", "50.0", " 30,0 "))),
        voc_xml(voc_object(corners=(50, 30, 11, 11))),
        voc_xml(voc_object(extra="<part><name>door</name><bndbox><xmin>1</xmin></bndbox></part>")),
        voc_xml(size=(0, 0)),
        voc_xml(voc_object(corners=(21, 21, 100, 60)), size=(200, 100)),
    ],
)
def test_spellings_of_one_box(tmp_path, xml):
    assert boxes([one_sample(tmp_path, xml)]) == [[BOX]]


def test_difficult_objects_and_spellings_of_a_class(tmp_path):
    hard = voc_object("Car", (1, 1, 5, 5), "<difficult>1</difficult>")
    sample = one_sample(tmp_path, voc_xml(voc_object(" car\n"), hard, voc_object("bus")))
    assert sample.classes.tolist() == [1, 1, 0]
    assert (sample.ignore.tolist(), sample.crowd.any()) == ([False, True, False], False)


@pytest.mark.parametrize(
    "xml", [voc_xml()[:-9], "<svg/>", voc_xml(voc_object("")), voc_xml(voc_object(corners="abcd"))]
)
def test_a_bad_file_is_named(tmp_path, xml):
    with pytest.raises(XiyoloError, match=r"a\.xml is not a Pascal VOC annotation"):
        one_sample(tmp_path, xml)
