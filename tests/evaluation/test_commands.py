import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.cli import run_cli, run_json
from tests.datasets.building import write, write_image, write_yolo
from tests.evaluation.yolo_files import BOX_PX, HEIGHT, WIDTH, yolo_file
from tests.networks.genomes import uniform_genome
from tests.networks.stored import write_run
from xiyolo_host import detect_files, load_dataset, load_detector


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """The model finds the bus in the red image and misses that in the black one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tflite").write_bytes(yolo_file())
    write(tmp_path / "set/data.yaml", "val: val\nnames: ['Bus', '[red]van']")
    for name in ("red", "black"):
        write(tmp_path / f"set/val/{name}.txt", "0 0.375 0.4375 0.5 0.375")
        Image.new("RGB", (WIDTH, HEIGHT), name).save(tmp_path / f"set/val/{name}.png")


def test_eval_json():
    document = run_json("eval", "m.tflite", "--data", "set", "--split", "val")
    assert (document["map50"], document["map50_95"]) == pytest.approx((51 / 101, 51 / 101))
    assert [(c["name"], c["objects"]) for c in document["classes"]] == [("Bus", 2), ("[red]van", 0)]


def test_eval_warns_of_a_lacking_class_which_labels_can_name(tmp_path):
    write(tmp_path / "set/val/black.txt", "1 0.5 0.5 0.5 0.5")
    outcome = run_cli("eval", "m.tflite", "--data", "set")
    assert "score 0 in the means: [red]van" in outcome.stderr
    assert "[red]van" in outcome.stdout and "mAP50 0.500" in outcome.stdout
    labels = write(tmp_path / "labels.txt", "[red]van\nbus\ntrain\n")
    assert "Warning" not in run_cli("eval", "m.tflite", "--data", "set", "--labels", labels).stderr


def test_eval_of_a_run_at_another_size(tmp_path):
    run = write_run(tmp_path / "run", uniform_genome())
    labels = write(tmp_path / "labels.txt", "car\nbus\nvan")
    document = run_json("eval", run, "--data", "set", "--labels", labels, "--size", "64x32")
    assert (document["width_px"], document["height_px"], document["images"]) == (64, 32, 2)
    assert "random weights" in run_cli("eval", "xiyolo-n@64", "--data", "set").stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        ("eval m.tflite --data set --split test", 1, "no labelled test split, only: val"),
        ("eval m.tflite --data set --size 320", 2, "input size built in"),
        ("eval gone.tflite --data set", 1, "gone.tflite: No such file"),
        ("detect m.tflite nowhere", 1, "There is no nowhere"),
        ("detect m.tflite set --min-score nan", 2, "from 0 to 1"),
        ("detect m.tflite set/val --out set/val --force", 2, "would replace"),
    ],
)
def test_refusals(arguments, exit_code, cause):
    assert cause in run_cli(*arguments.split(), exit_code=exit_code).stderr


def test_detect_draws_the_box_it_reports():
    black, red = run_json("detect", "m.tflite", "set")
    assert black["objects"] == []
    assert red["objects"] == [{"name": "bus", "score": 1, "box_px": BOX_PX}]
    is_drawn = (np.array(Image.open(red["picture"])) != (255, 0, 0)).any(2)
    assert is_drawn[16:40, [12, 60]].all() and not is_drawn[20:38, 14:58].any()


def test_detect_keeps_earlier_pictures():
    assert "detections/red.png: 1 bus" in run_cli("detect", "m.tflite", "set").stdout
    assert "detections-2/red.png" in run_cli("detect", "m.tflite", "set").stdout
    again = "detect", "m.tflite", "set", "--out", "detections"
    assert "--force" in run_cli(*again, exit_code=1).stderr
    run_cli(*again, "--force")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_pictures_among_the_data_are_never_taken_for_it(tmp_path, suffix):
    write_yolo(tmp_path / "flat", tmp_path / "flat/labels", "abcdefg", suffix)
    results = detect_files(load_detector("m.tflite").detector, "flat", "flat/found")
    assert all(result.picture.exists() for result in results)
    dataset = load_dataset("flat")
    assert [sample.path.parent.name for sample in dataset.split("all")] == ["flat"] * 7
    assert not any("label file" in warning for warning in dataset.warnings)
    assert len(run_json("detect", "m.tflite", "flat")) == 7


def test_detect_never_replaces_an_image_that_it_did_not_draw(tmp_path):
    write_image(tmp_path / "mine/red.png")
    refusal = run_cli("detect", "m.tflite", "set", "--out", "mine", "--force", exit_code=2)
    assert "would replace mine/red.png" in refusal.stderr


def test_detect_goes_on_past_a_bad_image_and_keeps_equal_names_apart(tmp_path):
    write(tmp_path / "other/black.png", "not an image")
    results = run_json("detect", "m.tflite", "other", "set", exit_code=1)
    assert "not a readable image" in results[0]["error"]
    assert [result["picture"] for result in results] == [
        None,
        "detections/set/val/black.png",
        "detections/set/val/red.png",
    ]


def test_with_no_gpu_a_run_finds_what_it_does_in_torch(tmp_path, monkeypatch):
    run = write_run(tmp_path / "run", uniform_genome())
    image = np.random.default_rng(0).integers(0, 256, (1, 64, 96, 3), np.uint8)
    outputs = {}
    for driver in (None, "/usr/bin/nvidia-smi"):
        monkeypatch.setattr(shutil, "which", lambda _, driver=driver: driver)
        detector = load_detector(run).detector
        outputs[type(detector).__name__] = np.dstack(detector(image))
    assert outputs["TfliteDetector"] == pytest.approx(outputs["TorchDetector"], abs=0.01)


def test_a_tflite_file_is_scored_without_torch():
    script = (
        "import sys; from xiyolo_search.evaluation.eval_model import evaluate_model;"
        "evaluate_model('m.tflite', 'set'); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
