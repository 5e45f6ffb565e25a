from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.yolo_files import BOX_PX, HEIGHT, WIDTH, yolo_file
from tests.networks.genomes import uniform_genome
from tests.shared_data import shared_data
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.evaluation import detect_image
from xiyolo_search.evaluation.models import load_detector
from xiyolo_search.evaluation.tflite_detector import TfliteDetector
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.loading import Network, load_network
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import STRIDE_SETS
from xiyolo_search.training.inference import TorchDetector


def load(tmp_path, content):
    (tmp_path / "model.tflite").write_bytes(content)
    return load_detector(tmp_path / "model.tflite")


@pytest.mark.parametrize("layout", ["channels_first", "channels_last", "objectness", "finished"])
@pytest.mark.parametrize("options", [{}, {"pixels": True}, {"nchw": True}, {"int8": True}], ids=str)
def test_every_layout_gives_the_same_box(tmp_path, layout, options):
    loaded = load(tmp_path, yolo_file(layout, **options))
    image = np.full((2 * HEIGHT, 2 * WIDTH, 3), (204, 0, 51), np.uint8)
    found = detect_image(loaded.detector, image)
    assert found.boxes == pytest.approx(2 * np.array([BOX_PX]), abs=0.6)
    assert found.scores == pytest.approx([0.8], abs=0.005)
    assert (loaded.detector.class_names[found.classes[0]], loaded.warnings) == ("bus", [])


def test_our_export_gives_what_torch_gives():
    network = Network(uniform_genome())
    images = np.random.default_rng(0).integers(0, 256, (5, 64, 96, 3), np.uint8)
    boxes, scores = TfliteDetector(export_tflite(network, "fp32"))(images)
    torch_boxes, torch_scores = TorchDetector(network)(images)
    assert boxes == pytest.approx(torch_boxes, abs=0.01)
    assert scores == pytest.approx(torch_scores, rel=1e-3)


@pytest.mark.parametrize("strides", STRIDE_SETS)
def test_our_own_files_are_read_whatever_their_strides(strides):
    # The usual strides give 84 points at this size, and 80 classes give 84 rows.
    genome = replace(uniform_genome(), size=Size(64, 64), classes=80, strides=strides)
    assert len(TfliteDetector(export_tflite(load_network(genome), "fp32")).class_names) == 80


def test_scores_on_the_scale_of_pixels_are_warned_of(tmp_path):
    (warning,) = load(tmp_path, yolo_file(pixels=True, int8=True)).warnings
    assert "rounds most of them to 0" in warning


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"names": ["person"]}, "3 scores .* 1 class names"),
        ({"layout": "finished", "names": []}, "--labels"),
    ],
)
def test_names_must_fit_the_output(tmp_path, options, cause):
    with pytest.raises(XiyoloError, match=cause):
        load(tmp_path, yolo_file(**options))


def test_a_damaged_file_is_named(tmp_path):
    with pytest.raises(XiyoloError, match=r"model\.tflite: "):
        load(tmp_path, yolo_file()[:300])


def test_other_kinds_of_model_are_refused():
    files = sorted(shared_data("tflite-models").glob("*.tflite"))
    assert files
    for file in files:
        with pytest.raises(XiyoloError, match="not a YOLO box detector"):
            load_detector(file)
