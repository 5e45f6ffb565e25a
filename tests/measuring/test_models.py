"""Third-party models in the real runner, and the check of their outputs."""

import random
import select

import pytest

from tests.measuring.live import small_model
from tests.shared_data import shared_data
from tests.toolchains import tflite28_python
from xiyolo_agent.errors import ModelError
from xiyolo_agent.runners.python import PythonRunner
from xiyolo_agent.settings import Setup
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.measuring.output_check import check_outputs
from xiyolo_host.models import prepare_model, resolve_models
from xiyolo_search.evaluation.models import load_detector


def load(path, python=None):
    def wait(seconds, descriptors):
        return select.select(descriptors, [], [], max(0, seconds))[0]

    runner = PythonRunner(Setup(threads=1, runner_python=python and str(python)), wait)
    try:
        return runner.load(str(path))
    finally:
        runner.unload()


def test_third_party_models_run_in_the_drones_tflite_and_agree_with_the_host():
    names = resolve_models(shared_data("tflite-models"))
    assert len(names) == 8
    for name in names:
        loaded = load(name, tflite28_python())
        assert loaded.latency_ms > 0
        assert check_outputs(prepare_model(name), loaded.outputs) == "passed", name


def test_nonsense_outputs_get_no_figure(tmp_path):
    path = small_model(tmp_path / "small.tflite")
    model, (good,) = prepare_model(str(path)), load(path).outputs
    assert check_outputs(model, [[1.01 * value for value in good]]) == "passed"
    assert check_outputs(model, None) == "unchecked"
    for wrong in ([0.0] * len(good), [None, *good[1:]], random.Random(0).sample(good, len(good))):
        with pytest.raises(XiyoloError, match="nonsense"):
            check_outputs(model, [wrong])


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_good_boxes_do_not_hide_dead_scores(tmp_path, precision):
    model = prepare_model("yolov8n@96", precision)
    (tmp_path / "model.tflite").write_bytes(model.content)
    (good,) = load(tmp_path / "model.tflite", tflite28_python()).outputs
    assert check_outputs(model, [good]) == "passed"
    boxes, scores = good[: len(good) * 4 // 84], good[len(good) * 4 // 84 :]
    for wrong in ([0.0] * len(scores), random.Random(0).sample(scores, len(scores))):
        with pytest.raises(XiyoloError, match="nonsense"):
            check_outputs(model, [boxes + wrong])


def test_a_file_that_the_runtime_rejects_names_the_runtime(tmp_path):
    (tmp_path / "bad.tflite").write_bytes(b"\0\0\0\0TFL3" + bytes(range(200)))
    with pytest.raises(ModelError, match="ai-edge-litert"):
        load(tmp_path / "bad.tflite")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("zoo", "no .tflite file.*Subfolders"),
        ("zoo/a/best.pt", "Convert it"),
        ("zoo/a/hands.task", "Unpack it"),
        ("zoo/a/palm", r"Did you mean zoo/a/palm\.tflite"),
        ("zoo/a/plam.tflite", r"Did you mean zoo/a/palm\.tflite"),
        ("zoo/a/palm.tflite@320", "size built in"),
        ("zoo/a/palm.tflite", "Git LFS pointer"),
    ],
)
def test_common_slips_get_their_next_step(tmp_path, monkeypatch, name, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zoo/a").mkdir(parents=True)
    for file in ("best.pt", "hands.task", "palm.tflite"):
        (tmp_path / "zoo/a" / file).write_text("version 1")
    with pytest.raises(XiyoloError, match=advice):
        prepare_model(*resolve_models(name))


def test_measuring_and_detecting_take_the_same_files(home):
    small_model(home / "model.tflite").rename(home / "model.lite")
    assert prepare_model("~/model.lite").untrained and load_detector("~/model.lite").warnings
    (home / "model.lite").rename(home / "model.TFLITE")
    (home / "._model.TFLITE").touch()
    assert resolve_models("~") == [str(home / "model.TFLITE")] and load_detector("~").warnings
