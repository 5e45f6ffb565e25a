import itertools
import os
import random
import shutil
from pathlib import Path

import pytest

from tests.datasets.building import stems, write, write_yolo
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset
from xiyolo_search.datasets.saved_splits import SPLITS_FILE, save_splits


def split_of(folder, names=()):
    write_yolo(folder, folder, names)
    return {stem: split for split, found in stems(load_dataset(folder)).items() for stem in found}


@pytest.mark.parametrize(
    "pattern", ["frame{i}", "{i}_{time}", "{hash:08x}-frame{i}", "f{i}_jpg.rf.{hash:x}"]
)
def test_consecutive_frames_stay_together(tmp_path, pattern):
    bits = random.Random(0).getrandbits
    names = [pattern.format(i=i, time=1700 + 33 * i, hash=bits(32)) for i in range(200)]
    found = split_of(tmp_path, names)
    in_order = [found[name] for name in names]
    assert [in_order.count(split) for split in ("train", "val", "test")] == [140, 30, 30]
    assert all(len(list(run)) >= 10 for _, run in itertools.groupby(in_order))


def test_flights_and_augmented_copies_are_not_divided(tmp_path):
    names = [f"f{f}_{i}_jpg.rf.{copy}" for f in range(8) for i in range(4) for copy in "ab"]
    found = split_of(tmp_path, names)
    assert len({(name[:2], split) for name, split in found.items()}) == 8
    assert set(found.values()) == {"train", "val", "test"}


@pytest.mark.parametrize("count", range(3, 9))
def test_every_split_gets_an_image(tmp_path, count):
    assert set(split_of(tmp_path, map(str, range(count))).values()) == {"train", "val", "test"}


def test_splits_are_seeded_and_survive_new_images(tmp_path):
    names = [f"frame{i}" for i in range(0, 80, 2)]
    first = split_of(tmp_path / "one", names)
    assert split_of(tmp_path / "two", names) == first
    assert load_dataset(tmp_path / "one").warnings == ()

    between = {f"frame{i + 1}": first[f"frame{i}"] for i in range(0, 78, 2)}
    assert split_of(tmp_path / "one", between) == first | between
    flight = [f"later{i}" for i in range(40)]
    grown = split_of(tmp_path / "two", flight)
    assert first.items() <= grown.items()
    assert {grown[name] for name in flight} == {"train", "val", "test"}


def test_a_read_only_folder_keeps_its_splits_with_the_user(tmp_path, monkeypatch):
    folder = tmp_path / "set"
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    first = split_of(folder, "bcdefgh")
    assert not (folder / SPLITS_FILE).exists()
    assert len(list(tmp_path.glob("home/xiyolo/splits/*.json"))) == 1
    assert split_of(folder, "a") == first | {"a": "train"}


def test_a_read_only_images_folder_keeps_the_splits_that_were_made_for_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(os, "access", lambda *_: False)
    write_yolo(tmp_path / "set/images", tmp_path / "set/labels", "abc")
    save_splits(tmp_path / "set/images", {"a.jpg": "test", "b.jpg": "val", "c.jpg": "train"})
    found = stems(load_dataset(tmp_path / "set/images"))
    assert found == {"test": ["a"], "val": ["b"], "train": ["c"]}


def test_stored_splits(tmp_path):
    shutil.copy(Path(__file__).parent / "fixtures/splits-v1.json", tmp_path / SPLITS_FILE)
    assert split_of(tmp_path, "abcd") == {"a": "test", "b": "train", "c": "val", "d": "train"}
    for text, cause in (('{"version": 2}', "newer XiYOLO"), ('{"version": 1, "ima', "damaged")):
        write(tmp_path / SPLITS_FILE, text)
        with pytest.raises(XiyoloError, match=cause):
            load_dataset(tmp_path)


def test_a_test_image_copied_into_train_does_not_train(tmp_path):
    for split, names in (("train", "ab"), ("val", "c"), ("test", "d")):
        write_yolo(tmp_path / split, tmp_path / split, names)
    shutil.copytree(tmp_path / "test", tmp_path / "train", dirs_exist_ok=True)
    dataset = load_dataset(tmp_path)
    assert stems(dataset) == {"train": ["a", "b"], "val": ["c"], "test": ["d"]}
    assert dataset.warnings == ("Images in both train and test, left out of train: 1.",)


def test_a_val_split_that_is_the_train_split_is_made_anew(tmp_path):
    write_yolo(tmp_path / "images", tmp_path / "labels", "abcdef")
    found = stems(load_dataset(write(tmp_path / "data.yaml", "train: images\nval: images")))
    assert (list(found), sorted(itertools.chain(*found.values()))) == (
        ["train", "val", "test"],
        list("abcdef"),
    )


def test_a_test_flight_is_no_test_split_and_a_test_folder_is(tmp_path):
    write_yolo(tmp_path / "flight_test_3", tmp_path / "flight_test_3", "abcd")
    assert list(load_dataset(tmp_path).splits) == ["train", "val", "test"]
    folder = (tmp_path / "flight_test_3").rename(tmp_path / "test")
    assert stems(load_dataset(folder)) == {"test": list("abcd")}


@pytest.mark.parametrize("names", [("classes.txt", "car"), ("data.yaml", "names: [car]")])
def test_the_images_folder_has_the_classes_and_splits_of_its_data_set(tmp_path, names):
    write(tmp_path / names[0], names[1])
    write_yolo(tmp_path / "images", tmp_path / "labels", "bcdefgh")
    load_dataset(tmp_path)
    write_yolo(tmp_path / "images", tmp_path / "labels", "a")
    images, whole = load_dataset(tmp_path / "images"), load_dataset(tmp_path)
    assert (images.class_names, stems(images)) == (("car",), stems(whole))


def test_a_splits_images_folder_is_that_split(tmp_path):
    write_yolo(tmp_path / "valid/images", tmp_path / "valid/labels", "abcd")
    assert stems(load_dataset(tmp_path / "valid/images")) == {"val": list("abcd")}
