import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from tests.networks.genomes import uniform_genome
from tests.networks.stored import CLASS_NAMES, write_run
from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_search.export.runtime import run_tflite
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.checkpoint import (
    MODEL_FILE,
    Checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from xiyolo_search.networks.genome import write_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.weights import supernet_convs, weight_shapes

STORED_RUN = Path(__file__).with_name("fixtures") / "run-v1"


def test_a_baseline_is_640_px_with_80_classes_unless_told():
    assert load_network("YOLOv8n").architecture == Baseline("yolov8n", Size(640, 640), 80)
    network = load_network("yolo11s@320x256", size=416, classes=["cat", "dog"])
    assert network.architecture == Baseline("yolo11s", Size(height=256, width=320), 2)
    assert (network.class_names, network.trained) == (("cat", "dog"), False)


def test_a_path_may_hold_any_character(tmp_path):
    path = tmp_path / "me@2nd $try" / "it's@320"
    write_genome(path, uniform_genome())
    assert load_network(path).architecture == uniform_genome()
    assert load_network(f"{path}@128").graph.size == (128, 128)


@pytest.mark.parametrize("architecture", [uniform_genome(), Baseline("yolov5n", Size(64, 96), 3)])
def test_a_run_keeps_its_classes_at_any_size(tmp_path, architecture):
    network = load_network(f"{write_run(tmp_path, architecture)}@128", classes=7)
    assert network.architecture == replace(architecture, size=Size(128, 128))
    assert (network.class_names, network.trained) == (CLASS_NAMES, True)


def test_a_version_1_run_still_computes_what_it_did():
    image = np.linspace(0, 1, 64 * 96 * 3, dtype=np.float32).reshape(64, 96, 3)
    [(output,)] = run_tflite(export_tflite(load_network(STORED_RUN), "fp32"), [image])
    assert output == pytest.approx(np.loadtxt(STORED_RUN / "output.txt").T, abs=1e-4)


def test_a_checkpoint_keeps_the_trainers_state(tmp_path):
    stored = read_checkpoint(STORED_RUN)
    extra = {"step": np.array(7), "strided": np.arange(6.0).reshape(2, 3).T}
    changed = replace(stored, weights=stored.weights | extra, details={"epoch": 3})
    write_checkpoint(tmp_path / "last.safetensors", changed)
    again = read_checkpoint(tmp_path / "last.safetensors")
    assert again.details == {"epoch": 3}
    np.testing.assert_equal(again.weights, changed.weights)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        ("yolov12n", XiyoloError, "Did you mean yolo12n"),
        ("", XiyoloError, "neither a file"),
        ("x" * 5000, XiyoloError, "neither a file"),
        ("yolov8n@300", UsageError, "nearest size is 288"),
        ("yolov8n@0", UsageError, "nearest size is 32"),
        ("yolov8n@99999", UsageError, "nearest size is 4096"),
        ("yolov8n@320px", UsageError, "not an input size"),
        (str(STORED_RUN.parent), XiyoloError, "xiyolo-host train"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_wrong_name_says_what_to_write(model, error, message):
    with pytest.raises(error, match=message):
        load_network(model)


def test_a_run_named_like_a_built_in_is_not_guessed_at(tmp_path, monkeypatch):
    write_run(tmp_path / "xiyolo-n", uniform_genome())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=r"\./xiyolo-n"):
        load_network("xiyolo-n")
    assert load_network("./xiyolo-n").trained
    assert load_network(Path("xiyolo-n")).trained


@pytest.mark.parametrize("kept_bytes", [0, 5, 2000, -1])
def test_a_checkpoint_cut_short_is_refused(tmp_path, kept_bytes):
    (tmp_path / MODEL_FILE).write_bytes((STORED_RUN / MODEL_FILE).read_bytes()[:kept_bytes])
    with pytest.raises(XiyoloError, match="cut short"):
        load_network(tmp_path)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [(None, "not a XiYOLO checkpoint"), ({"xiyolo": json.dumps({"version": 2})}, "newer XiYOLO")],
)
def test_a_foreign_or_newer_checkpoint_is_refused(tmp_path, metadata, message):
    safetensors.numpy.save_file({"w": np.zeros(1)}, tmp_path / MODEL_FILE, metadata)
    with pytest.raises(XiyoloError, match=message):
        load_network(tmp_path)


def test_weights_of_another_network_are_refused(tmp_path):
    stored = read_checkpoint(STORED_RUN)
    write_checkpoint(tmp_path / MODEL_FILE, replace(stored, architecture=uniform_genome()))
    with pytest.raises(XiyoloError, match=r"needs weights backbone1\.down\.weight"):
        load_network(tmp_path)


def test_a_pickle_is_never_opened(tmp_path):
    (tmp_path / "best.pt").write_bytes(b"\x80\x04.")
    with pytest.raises(XiyoloError, match=r"is a \.pt file"):
        load_network(tmp_path / "best.pt")


def test_a_supernet_is_a_checkpoint_but_not_a_network(tmp_path):
    shapes = weight_shapes(supernet_convs(uniform_genome()).values())
    store = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    write_checkpoint(tmp_path / MODEL_FILE, Checkpoint(uniform_genome(), CLASS_NAMES, store, True))
    assert read_checkpoint(tmp_path).supernet
    with pytest.raises(XiyoloError, match="is a supernet"):
        load_network(tmp_path)


def test_a_run_exports_with_no_torch_and_says_that_it_was_not_checked(tmp_path):
    script = "import sys; sys.modules['torch'] = None; import xiyolo_host.cli.main as m; m.main()"
    arguments = ["export", STORED_RUN, "--out", tmp_path / "m.tflite", "--json"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert json.loads(done.stdout)["torch_check"] is None
    assert "skipped, as torch is not installed" in done.stderr
