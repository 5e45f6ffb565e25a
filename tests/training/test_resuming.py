import json
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.cli import run_cli, run_json
from tests.training.tiny import TINY
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.training.run_folder import STATE_FILE
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.train import train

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
