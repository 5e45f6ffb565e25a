from types import SimpleNamespace

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.datasets.building import voc_xml, write
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import (
    PAD_GREY,
    Letterbox,
    input_size_for,
    load_dataset,
    load_image,
    write_shapes_dataset,
)
from xiyolo_search.datasets.images import read_header


def bright_box(image, level=200):
    ys, xs = np.nonzero(image.max(2) > level)
    return [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]


def write_turned(path, orientation):
    pixels = np.zeros((50, 100), np.uint8)
    pixels[10:30, 10:50] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(path, exif=exif, quality=100)
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_header_and_pixels_agree_on_every_orientation(tmp_path, suffix):
    for orientation in range(1, 9):
        path = write_turned(tmp_path / f"a{suffix}", orientation)
        header, image = read_header(path), load_image(path)
        size = (100, 50) if orientation > 4 else (50, 100)
        assert (header.height, header.width) == image.shape[:2] == size
        if suffix == ".jpg":
            assert header.turn_upright(np.array([[10, 10, 50, 30]])).tolist() == [bright_box(image)]


def test_boxes_drawn_by_a_tool_that_ignores_exif_follow_the_image(tmp_path):
    write(tmp_path / "val/a.xml", voc_xml())
    path = write_turned(tmp_path / "val/a.jpg", 6)
    assert load_dataset(tmp_path).split("val")[0].boxes.tolist() == [bright_box(load_image(path))]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_colours_come_in_rgb_order(tmp_path, mode):
    Image.new("RGB", (4, 2), (255, 0, 0)).convert(mode).save(tmp_path / "ä.png")
    assert load_image(tmp_path / "ä.png").tolist() == [[[255, 0, 0]] * 4] * 2


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "u2"), ("a.tif", "u2"), ("a.tif", "f4")])
def test_thermal_images_keep_their_contrast(tmp_path, name, dtype):
    Image.fromarray(np.array([[7500, 7520, 7600]], dtype)).save(tmp_path / name)
    assert load_image(tmp_path / name).tolist() == [[[0] * 3, [51] * 3, [255] * 3]]


@pytest.mark.parametrize("text", ["", "not an image"])
def test_an_unreadable_image_is_named(tmp_path, text):
    with pytest.raises(XiyoloError, match=r"a\.jpg is not a readable image"):
        load_image(write(tmp_path / "a.jpg", text))


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_cut_off_image_is_found_before_training_and_a_trailer_is_no_fault(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)).save(path)
    content = path.read_bytes()
    path.write_bytes(content + b"telemetry")
    assert read_header(path).width == 64
    path.write_bytes(content[: len(content) // 2])
    assert read_header(path) is None


def test_a_large_jpeg_loads_as_if_decoded_in_full(tmp_path):
    path = write_turned(tmp_path / "a.jpg", 6)
    assert load_image(path, may_shrink_by=3).shape == (50, 25, 3)
    letterbox = Letterbox((100, 50), (32, 32))
    assert bright_box(letterbox.load(path)) == bright_box(letterbox.apply(load_image(path)))


def test_letterboxed_boxes_follow_the_pixels_and_come_back():
    random = np.random.default_rng(0)
    for height, width in random.integers(60, 500, (30, 2)).tolist():
        image = np.zeros((height, width, 3), np.uint8)
        box = np.array([[width // 5, height // 4, width // 2, height - 9]])
        image[box[0, 1] : box[0, 3], box[0, 0] : box[0, 2]] = 255
        letterbox = Letterbox((height, width), (96, 128))
        fitted = letterbox.apply(image)
        assert fitted.shape == (96, 128, 3) and fitted[0, 0, 0] in (0, PAD_GREY)
        assert letterbox.to_input(box)[0] == pytest.approx(bright_box(fitted, 127), abs=1)
        assert letterbox.to_image(letterbox.to_input(box)) == pytest.approx(box, abs=1e-3)


@pytest.mark.parametrize(
    ("sizes", "long_side_px", "expected"),
    [
        ([(1080, 1920)], 640, (352, 640)),
        ([(640, 480)], 320, (320, 256)),
        ([(480, 640)] * 30 + [(640, 480)], 640, (480, 640)),
        ([(480, 640)] * 3 + [(640, 480)], 640, (640, 640)),
        ([(10, 4000)], 100, (32, 96)),
    ],
)
def test_input_size(sizes, long_side_px, expected):
    samples = [SimpleNamespace(height=height, width=width) for height, width in sizes]
    assert input_size_for(samples, long_side_px) == expected


def test_generated_shapes_lie_in_their_boxes(tmp_path):
    dataset = load_dataset(write_shapes_dataset(tmp_path, 8, 2))
    assert [len(split) for split in dataset.splits.values()] == [8, 2, 2]
    for sample in dataset.split("all"):
        extent = [*sample.boxes[:, :2].min(0), *sample.boxes[:, 2:].max(0)]
        assert bright_box(load_image(sample.path), 140) == pytest.approx(extent, abs=3)
