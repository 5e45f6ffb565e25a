import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.cli import run_cli, run_json
from tests.training.tiny import TINY
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset
from xiyolo_search.networks.checkpoint import STATE_FILE, read_checkpoint
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.train import train

STOPPED = Path(__file__).with_name("fixtures") / "stopped-v1"
GO_ON = ("train", "genome.toml", "--data", "data", "--epochs", 4, "--out", "run")
TORCHRUN = [
    *(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"),
    *("--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"),
]


@pytest.fixture(scope="module", autouse=True)
def on_the_cpu():
    """A GPU's kernels do not repeat bit for bit, and two processes would need two GPUs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setattr("torch.cuda.is_available", lambda: False)
        yield


@pytest.fixture(scope="module")
def arguments(tiny_path, shapes_path):
    return ["train", str(tiny_path), "--data", str(shapes_path), "--epochs", "3"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, arguments):
    run = tmp_path_factory.mktemp("unbroken")
    run_cli(*arguments, "--out", run)
    return read_checkpoint(run)


@pytest.fixture
def stopped(tmp_path, monkeypatch):
    """A run that the first release stopped after two steps of four, with its data."""
    monkeypatch.chdir(shutil.copytree(STOPPED, tmp_path / "stopped"))
    return Path("run", STATE_FILE)


def assert_same_weights(run, expected):
    for name, weight in read_checkpoint(run).weights.items():
        np.testing.assert_array_equal(weight, expected.weights[name], err_msg=name)


def test_a_killed_run_resumes_to_the_very_same_weights(arguments, unbroken, tmp_path):
    command = [sys.executable, "-m", "xiyolo_host", *arguments, "--out", tmp_path]
    with subprocess.Popen(command) as process:
        while not (tmp_path / STATE_FILE).exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert read_checkpoint(tmp_path / STATE_FILE).details["record"]["steps_done"] > 0
    assert run_json(*arguments, "--out", tmp_path)["finished"]
    assert_same_weights(tmp_path, unbroken)


def test_max_minutes_stops_and_each_repeat_goes_on(arguments, unbroken, tmp_path):
    for steps_done in (1, 2):
        report = run_json(*arguments, "--out", tmp_path, "--max-minutes", 1e-9)
        assert (report["finished"], report["steps_done"]) == (False, steps_done)
    assert (
        "Repeat the command" in run_cli(*arguments, "--out", tmp_path, "--max-minutes", 1e-9).stdout
    )
    run_cli(*arguments, "--out", tmp_path)
    assert_same_weights(tmp_path, unbroken)


def test_a_version_1_run_resumes(stopped):
    assert run_json(*GO_ON, "--max-minutes", 1e-9)["steps_done"] == 3
    assert read_checkpoint(stopped).weights["adam/0/step"] == 3
    assert run_json(*GO_ON)["finished"]


def test_other_flags_are_refused_with_the_values_that_resume(stopped):
    refusal = run_cli(*GO_ON, "--epochs", 9, "--size", 64, exit_code=1).stderr
    assert "size (was 32)" in refusal
    assert "epochs (was 4)" in refusal


def test_other_images_with_the_same_names_and_labels_are_other_data(stopped):
    for image in Path("data").rglob("*.pgm"):
        image.write_bytes(image.read_bytes().replace(b"\xdc", b"\x01"))
    assert "differs in: images" in run_cli(*GO_ON, exit_code=1).stderr


def test_a_supernet_of_the_first_release_goes_on(stopped):
    supernet = (*GO_ON, "--supernet", "--out", "supernet")
    assert "differs in: network, space" in run_cli(*supernet, exit_code=1).stderr
    assert run_json(*supernet, "--space", "full")["finished"]


def test_the_state_is_not_taken_for_a_model(stopped):
    for model, message in [("run", "has no model yet"), (stopped, "is for resuming")]:
        assert message in run_cli("export", model, "--out", "m.tflite", exit_code=1).stderr


def test_the_model_of_an_unfinished_run_says_so(stopped, monkeypatch):
    monkeypatch.setattr("xiyolo_search.training.settings.FEWEST_STEPS_A_VALIDATION", 1)
    run_cli(*GO_ON, "--max-minutes", 1e-9)
    for command in (["eval", "run", "--data", "data"], ["export", "run", "--out", "m.tflite"]):
        assert "weights of epoch 3 of 4" in run_cli(*command).stderr
    run_cli(*GO_ON)
    assert "unfinished" not in run_cli("eval", "run", "--data", "data").stderr


def test_a_run_among_its_data_is_not_taken_for_data(stopped):
    before = load_dataset("data")
    train("genome.toml", before, "data/train", Settings(epochs=1), init=str(stopped))
    after = load_dataset("data")
    assert (len(after.split("train")), after.warnings) == (len(before.split("train")), ())


def test_of_two_runs_started_on_one_folder_only_one_goes_on(shapes, tmp_path):
    def another_run_saves(_):
        shutil.copy(STOPPED / "run" / STATE_FILE, tmp_path)

    with pytest.raises(XiyoloError, match="holds another run"):
        train(TINY, shapes, tmp_path, Settings(epochs=1), on_step=another_run_saves)
    assert [path.name for path in tmp_path.iterdir()] == [STATE_FILE]


def test_images_that_stream_from_disk_train_alike(shapes, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr("xiyolo_search.training.batches.CACHE_BYTES", 100_000)
    train(TINY, shapes, tmp_path, Settings(epochs=3))
    assert_same_weights(tmp_path, unbroken)


@pytest.mark.parametrize("flags", [[], ["--supernet"]])
def test_two_processes_under_torchrun_go_on_with_a_run(arguments, flags, tmp_path):
    arguments = [*arguments, *flags, "--out", str(tmp_path)]
    run_cli(*arguments, "--max-minutes", 1e-9)
    done = subprocess.run(
        [*TORCHRUN, "-m", "xiyolo_host", *arguments, "--json"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    first, _, last = (sum(epoch["losses"].values()) for epoch in report["epochs"])
    assert (report["finished"], report["batch"]) == (True, 8)
    assert last < 0.8 * first
    assert read_checkpoint(tmp_path).details["record"]["steps_done"] == 48
