import io
import json
import zipfile

import numpy as np
import pytest

from tests.networks.genomes import uniform_genome
from tests.networks.stored import CLASS_NAMES, varied_weights
from tests.shared_data import shared_data
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.inspect import TfliteInfo, inspect_tflite
from xiyolo_search.export.lowering import lower
from xiyolo_search.export.tflite import PRECISIONS, export_tflite
from xiyolo_search.networks.loading import Network

UNTRAINED = Network(uniform_genome(repeats=0, width=8))


@pytest.mark.parametrize("precision", PRECISIONS)
def test_our_files_describe_themselves(precision):
    numbered = ("class0", "class1", "class2")
    expected = TfliteInfo(precision, True, numbered, calibrated_on_noise=precision == "int8")
    assert inspect_tflite(export_tflite(UNTRAINED, precision)) == expected
    trained = Network(uniform_genome(), CLASS_NAMES, varied_weights(uniform_genome()))
    content = export_tflite(trained, precision, np.full((1, 64, 96, 3), 90, np.uint8))
    assert inspect_tflite(content) == TfliteInfo(precision, False, CLASS_NAMES)


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("coco_ssd_mobilenet_v1_1.0_quant_2018_06_29", "uint8"),
        ("face_detection_short_range", "fp16"),
        ("kws_ref_model", "int8"),
        ("mobilenet_v1_0.25_128_quant", "uint8"),
        ("palm_detection_lite", "fp16"),
        ("pretrainedResnet", "fp32"),
        ("vww_96_int8", "int8"),
        ("yolo-fastest_192_face_v4", "int8"),
    ],
)
def test_other_peoples_files_give_their_precision(name, precision):
    content = shared_data(f"tflite-models/{name}.tflite").read_bytes()
    assert inspect_tflite(content) == TfliteInfo(precision, None, None)


@pytest.mark.parametrize(
    ("member", "spell"), [("metadata.json", json.dumps), ("temp_meta.txt", repr)]
)
def test_class_names_are_read_from_the_archive_that_ultralytics_appends(member, spell):
    file = io.BytesIO(serialise(lower(UNTRAINED.graph, UNTRAINED.weights), {}))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, spell({"names": dict(enumerate(CLASS_NAMES))}))
    assert inspect_tflite(file.getvalue()) == TfliteInfo("fp32", None, CLASS_NAMES)


@pytest.mark.parametrize("kept_share", [0, 0.001, 0.5, 0.99])
def test_a_file_cut_short_is_refused(kept_share):
    content = export_tflite(UNTRAINED)
    with pytest.raises(XiyoloError, match="TFLite model"):
        inspect_tflite(content[: int(kept_share * len(content))])


def test_damage_gives_an_answer_or_a_clear_error():
    random, content, refused = np.random.default_rng(0), export_tflite(UNTRAINED), 0
    for _ in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(content), size=20)] = random.integers(256, size=20)
        try:
            inspect_tflite(damaged.tobytes())
        except XiyoloError:
            refused += 1
    assert refused > 10
