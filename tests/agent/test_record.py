"""The agent alone: a plain copy of its folder, Python 3.6, and no host."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.cli import run_json
from tests.measuring.live import small_model
from tests.shared_data import ROOT
from tests.toolchains import python36, tflite28_python


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(ROOT / "agent", tmp_path / "agent")


def agent(copy, *arguments, board=()):
    command = [*board, python36(), "-m", "xiyolo_agent", *map(str, arguments)]
    return subprocess.run(command, cwd=copy, capture_output=True, text=True)


def test_every_file_is_python_36(copy):
    subprocess.run([python36(), "-m", "compileall", "-qf", "."], cwd=copy, check=True)


def test_record_writes_a_run_that_replays(copy, tmp_path):
    model, out = small_model(tmp_path / "small.tflite"), tmp_path / "run.jsonl"
    flags = ["record", model, "--out", out, "--seconds", 10, "--runner-python", tflite28_python()]
    board = [sys.executable, "-m", "xiyolo_host.simulation.board", "sim:quiet+2"]
    recording = agent(copy, *flags, "--threads", 1, "--name", "mine", board=board)
    assert recording.returncode == 0, recording.stderr

    (result,) = run_json("replay", out)
    assert result["simulated"] and result["conditions"]["runtime"] == "tflite-runtime 2.8.0"
    assert result["model"] == "mine"
    assert result["net_power_w"] == pytest.approx(2, rel=0.2)

    recorded = out.read_bytes()
    assert "exists already" in agent(copy, *flags, board=board).stderr
    assert out.read_bytes() == recorded


def test_a_sensor_that_never_moves_is_an_error_not_zero_joules(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("XIYOLO_SYSTEM_ROOT", str(tmp_path))
    os.makedirs(chip := tmp_path / "sys/class/hwmon/hwmon0")
    (chip / "name").write_text("ina226")
    (chip / "power1_input").write_text("5000000")
    model, out = small_model(tmp_path / "small.tflite"), tmp_path / "run.jsonl"
    recording = agent(copy, "record", model, "--out", out, "--runner-python", sys.executable)
    assert recording.returncode == 1 and "has read the same" in recording.stderr
    assert run_json("replay", out, exit_code=1)[0]["net_mj"] is None
