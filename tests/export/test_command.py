import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli import run_cli, run_json
from tests.networks.genomes import uniform_genome
from tests.networks.stored import CLASS_NAMES, varied_weights, write_run
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset, write_shapes_dataset
from xiyolo_search.export import exporting
from xiyolo_search.export.inspect import TfliteInfo, inspect_tflite
from xiyolo_search.export.runtime import noise_images, run_tflite
from xiyolo_search.export.tflite import PRECISIONS, export_tflite
from xiyolo_search.export.vendor import server_files
from xiyolo_search.networks.loading import Network


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), uniform_genome())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_shapes_dataset(tmp_path_factory.mktemp("data"), train_images=6, held_out_images=2)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my model.tflite"


def test_an_untrained_export_is_fp16_checked_and_marked(out):
    outcome = run_cli("export", "xiyolo-n@96x64", "--out", out)
    assert "untrained, fp16, 96x64 px" in outcome.stdout
    assert "Against torch" in outcome.stdout
    assert "not for detecting" in outcome.stderr
    assert inspect_tflite(out.read_bytes()).untrained


def test_int8_is_calibrated_on_the_users_images(run, data, out):
    assert "--data" in run_cli("export", run, "--out", out, "--precision=int8", exit_code=2).stderr
    result = run_json("export", run, "--out", out, "--precision=int8", "--data", data)
    assert inspect_tflite(out.read_bytes()) == TfliteInfo("int8", False, CLASS_NAMES)
    assert 0 < result["torch_check"]["score_error"] < 0.05
    assert json.loads(Path(result["config_file"]).read_text())["delegate"] == "nnapi"


def test_int8_of_a_run_uses_the_data_that_it_was_trained_on(run, data, out, tmp_path):
    named = tmp_path / "named.tflite"
    run_cli("export", run, "--out", named, "--precision=int8", "--data", data)
    remembering = write_run(tmp_path, uniform_genome(), data=str(data))
    run_cli("export", remembering, "--out", out, "--precision=int8")
    assert out.read_bytes() == named.read_bytes()


@pytest.mark.parametrize("patterns", [("*.txt", "*.yaml"), ("train", "test", "*.yaml")])
def test_int8_needs_neither_labels_nor_a_train_split(run, data, out, tmp_path, patterns):
    part = shutil.copytree(data.parent, tmp_path / "part", ignore=shutil.ignore_patterns(*patterns))
    result = run_json("export", run, "--out", out, "--precision=int8", "--data", part)
    assert inspect_tflite(out.read_bytes()) == TfliteInfo("int8", False, CLASS_NAMES)
    assert 0 < result["torch_check"]["score_error"] < 0.05


def test_another_models_labels_are_not_left_beside_the_file(run, out):
    labels = Path(run_json("export", run, "--out", out, "--no-check")["labels_file"])
    out.unlink()
    labels.write_text("cat\ndog\n")
    assert "another model's" in run_cli("export", run, "--out", out, exit_code=1).stderr
    assert (out.exists(), labels.read_text()) == (False, "cat\ndog\n")


def test_an_untrained_model_takes_the_datas_classes(data, out):
    result = run_json("export", "yolov8n", "--size=64", "--data", data, "--out", out, "--no-check")
    assert tuple(result["class_names"]) == load_dataset(data).class_names
    assert (result["width_px"], result["torch_check"]) == (64, None)


def test_a_file_that_disagrees_with_torch_is_not_written(out, monkeypatch):
    other = export_tflite(Network(uniform_genome()))
    monkeypatch.setattr(exporting, "export_tflite", lambda *_: other)
    with pytest.raises(XiyoloError, match="differs from torch"):
        exporting.export_model(
            Network(uniform_genome(), None, varied_weights(uniform_genome())), out
        )
    assert not list(out.parent.iterdir())


def test_exporting_again_replaces_only_what_export_wrote(run, out):
    first = run_json("export", "yolov8n@32", "--out", out)
    labels, config = Path(first["labels_file"]), Path(first["config_file"])
    edited = config.read_text().replace("hires_small_color", "tracking")
    config.write_text(edited)
    warnings = run_cli("export", run, "--out", out).stderr
    assert "Replaced the earlier" in warnings and "has been edited" in warnings
    assert (config.read_text(), labels.read_text().split()[0]) == (edited, "person")
    assert "holds trained weights" in run_cli("export", "yolov8n", "--out", out, exit_code=1).stderr


def test_someone_elses_file_is_replaced_only_by_force(run, out):
    out.write_text("the only copy")
    assert "--force" in run_cli("export", run, "--out", out, exit_code=1).stderr
    assert out.read_text() == "the only copy"
    run_cli("export", run, "--out", out, "--force")
    assert inspect_tflite(out.read_bytes()).class_names == CLASS_NAMES


@pytest.mark.parametrize(
    ("name", "message"), [("m.conf", ".tflite"), ("m" * 120 + ".tflite", "127")]
)
def test_an_unfit_file_name_is_refused(run, tmp_path, name, message):
    assert message in run_cli("export", run, "--out", tmp_path / name, exit_code=2).stderr


def test_labels_fit_the_servers_buffer_and_stay_one_a_line():
    labels = server_files(Path("m.tflite"), ["é" * 40, "two\nlines"], "fp16")[Path("m_labels.txt")]
    assert labels.decode().split("\n") == ["é" * 31, "two_lines", ""]


def detections_by_the_servers_rules(folder, config_name, frame_width, frame_height):
    """What voxl-tflite-server 0.5.1 finds before NMS, as (class name, left, top, width, height)."""
    config = json.loads((folder / config_name).read_text())
    assert (config["model_architecture"], config["norm_type"]) == ("YOLOV8", "HARD_DIVISION")
    model, labels = (folder / Path(config[key]).name for key in ("model", "labels"))
    [(output,)] = run_tflite(model.read_bytes(), noise_images(uniform_genome().size, 1))
    assert output.dtype == np.float32
    names = [line.split(" ", 1)[-1] for line in labels.read_text("utf-8").splitlines()]
    frame = np.array([frame_width, frame_height] * 2)
    return [
        (names[np.argmax(scores)], *(np.array([x - w / 2, y - h / 2, w, h]) * frame).astype(int))
        for x, y, w, h, *scores in output.T
        if max(scores) > 0.45
    ]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_vendors_server_finds_the_boxes_that_the_network_means(data, out, precision):
    # Each point of stride 32 sees class 1, reaching 1, 2, 3 and 4 strides left, up, right and down.
    weights = varied_weights(uniform_genome())
    for name, array in weights.items():
        if ".logits." in name:
            array[:] = -10 if name.endswith("bias") else 0
    weights["head.class32.logits.bias"][1] = 2
    weights["head.box32.logits.bias"].reshape(4, 16)[range(4), [1, 2, 3, 4]] = 10
    network = Network(uniform_genome(), CLASS_NAMES, weights)
    export = exporting.export_model(network, out, precision, load_dataset(data))

    found = detections_by_the_servers_rules(out.parent, export.config_file.name, 960, 640)
    assert {name for name, *_ in found} == {"traffic_light"}
    expected = [(x - 320, y - 640, 1280, 1920) for y in (160, 480) for x in (160, 480, 800)]
    tolerance_px = 10 if precision == "int8" else 1
    assert np.array([box for _, *box in found]) == pytest.approx(
        np.array(expected), abs=tolerance_px
    )
