import shutil

import cv2
import numpy as np
import pytest
import torch

from tests.cli import run_cli, run_json
from xiyolo_search.datasets import write_shapes_dataset
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.networks.loading import load_network

EPOCHS = 16


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_path, shapes_path):
    run = tmp_path_factory.mktemp("trained")
    return run, run_json(
        "train", tiny_path, "--data", shapes_path, "--epochs", EPOCHS, "--out", run
    )


def test_it_really_learns_through_train_export_and_eval(trained, shapes_path, tmp_path):
    run, report = trained
    run_cli("export", run, "--out", tmp_path / "tiny.tflite")
    scores = run_json("eval", tmp_path / "tiny.tflite", "--data", shapes_path, "--split", "test")
    assert report["finished"]
    assert scores["map50"] > 0.9
    assert scores["map50_95"] > 0.5


def test_the_reported_score_is_that_of_the_saved_model(trained, shapes_path):
    run, report = trained
    scores = run_json("eval", run, "--data", shapes_path, "--split", "val")
    assert scores["map50_95"] == pytest.approx(report["map50_95"], abs=0.02)


def test_a_finished_run_holds_its_model_and_pictures(trained):
    run, _ = trained
    names = sorted(path.name for path in run.iterdir())
    assert names == ["curves.png", "model.safetensors", "predictions.jpg"]
    assert cv2.imread(str(run / "curves.png")).std() > 0
    assert load_network(run).class_names == ("disc", "square", "triangle")


def test_a_finished_run_is_reported_again_even_if_its_data_moved(
    trained, tiny_path, shapes_path, tmp_path
):
    run, report = trained
    moved = shutil.copytree(shapes_path.parent, tmp_path / "moved")
    assert run_json("train", tiny_path, "--data", moved, "--epochs", EPOCHS, "--out", run) == report


def test_another_run_is_never_overwritten(trained, tiny_path, shapes_path, tmp_path):
    run, _ = trained
    before = (run / "model.safetensors").read_bytes()
    other_data = write_shapes_dataset(tmp_path, 8, 4, (64, 96), seed=1)
    same = [tiny_path, "--data", shapes_path, "--epochs", EPOCHS, "--out", run]
    for arguments, named in [
        ([*same, "--epochs", 3], "epochs"),
        ([*same, "--size", "64x64"], "size"),
        ([*same, "--data", other_data], "data"),
        ([run, *same[1:]], "init"),
    ]:
        assert f"differs in: {named}" in run_cli("train", *arguments, exit_code=1).stderr
    assert (run / "model.safetensors").read_bytes() == before


def test_a_run_is_fine_tuned_for_other_classes(trained, tiny_path, tmp_path):
    data = write_shapes_dataset(tmp_path / "data", 32, 16, (64, 96), seed=2)
    data.write_text(data.read_text().replace("triangle", "wedge, absent"))
    arguments = ["train", tiny_path, "--data", data, "--epochs", 4, "--out"]
    tuned = run_json(*arguments, tmp_path / "tuned", "--init", trained[0])
    scratch = run_json(*arguments, tmp_path / "scratch")
    assert load_network(tmp_path / "tuned").class_names == ("disc", "square", "wedge", "absent")
    assert tuned["map50_95"] > scratch["map50_95"] + 0.15


def test_init_from_another_network_is_refused(trained, shapes_path, tmp_path):
    arguments = ["yolov8n", "--data", shapes_path, "--init", trained[0], "--out", tmp_path]
    assert "another network" in run_cli("train", *arguments, exit_code=1).stderr


def test_a_baseline_with_attention_trains_at_the_shape_of_the_data(tmp_path):
    data = write_shapes_dataset(tmp_path / "data", 4, 2, (64, 128))
    run = tmp_path / "run"
    run_cli("train", "yolo12n", "--data", data, "--size", 64, "--epochs", 2, "--out", run)
    assert load_network(run).graph.size == (32, 64)
    assert all(np.isfinite(weight).all() for weight in read_checkpoint(run).weights.values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--epochs", 0], "--epochs must be above 0"),
        (["--learning-rate", "nan"], "--learning-rate must be above 0"),
        (["--max-minutes", -1], "--max-minutes must be above 0"),
        (["--seed", -1], "--seed"),
        (["--batch", 1], "at least the 2"),
        (["--batch", 10**6], "at most 8192"),
        (["--size", 100], "multiple of 32"),
        (["--space", "paper"], "Add --supernet"),
        (["--supernet"], "needs a genome"),
    ],
)
def test_wrong_usage_is_named(flags, message, shapes_path, tmp_path):
    arguments = ["yolov8n", "--data", shapes_path, "--out", tmp_path, *flags]
    assert message in run_cli("train", *arguments, exit_code=2).stderr


def test_divergence_is_an_error_and_leaves_no_model(tiny_path, shapes_path, tmp_path):
    arguments = [tiny_path, "--data", shapes_path, "--out", tmp_path, "--learning-rate", 1e30]
    assert "diverged" in run_cli("train", *arguments, exit_code=1).stderr
    assert not (tmp_path / "model.safetensors").exists()


def test_a_full_gpu_gets_advice(tiny_path, shapes_path, tmp_path, monkeypatch):
    def step(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("xiyolo_search.training.learner.Learner.step", step)
    arguments = [tiny_path, "--data", shapes_path, "--out", tmp_path]
    assert "Lower --batch" in run_cli("train", *arguments, exit_code=1).stderr


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_it_learns_on_a_gpu(tiny_path, shapes_path, tmp_path):
    torch.cuda.reset_peak_memory_stats()
    resting = torch.cuda.memory_allocated()
    report = run_json("train", tiny_path, "--data", shapes_path, "--epochs", 24, "--out", tmp_path)
    assert torch.cuda.max_memory_allocated() > resting
    assert report["map50"] > 0.9
