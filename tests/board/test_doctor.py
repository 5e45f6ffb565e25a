import json

import pytest

from tests.cli import run_cli, run_json
from xiyolo_agent.lock import device_lock


def _system_files(board):
    paths = (path for folder in ("sys", "etc") for path in (board.root / folder).rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_a_stock_drone_is_examined_and_left_as_it_was(board, on_sentinel, tmp_path):
    board.install_tflite()
    before = _system_files(board)
    with board.program("voxl-camera-server", 1.5), board.program("my-diary", 1):
        report = run_json("doctor", *on_sentinel)
    assert _system_files(board) == before
    assert not list((board.root / "tmp").glob("xiyolo*")) and not (board.root / "data").exists()
    assert not (board.root / "stand-in/cpu-modes").exists()

    assert (report["board"], report["sdk"], report["python"][:3]) == ("VOXL 2", "1.6.4", "3.6")
    assert report["ready"] == {"cpu": [], "gpu": [], "npu": []}
    works = {
        (r["delegate"], r["runner"]): r["precision"] for r in report["runners"] if not r["problem"]
    }
    assert works == {
        ("cpu", "native"): "fp16",
        ("cpu", "benchmark_model"): "fp16",
        ("gpu", "native"): "fp16",
        ("gpu", "benchmark_model"): "fp16",
        ("npu", "native"): "int8",
    }
    pipe, listener = report["sensors"]
    assert 2 < pipe["rate_hz"] < 7 and pipe["step_w"] in (None, 0.12)
    assert listener["idle_power_w"] == pytest.approx(5.02, abs=0.03)
    assert listener["step_w"] == pytest.approx(0.05, abs=0.001) and listener["idle_noise_w"] > 0
    assert set(report["busy_cores"]) == {"voxl-camera-ser", "other programs"}
    for private in ("127.0.0.1", "3735928559", "my-diary", str(board.root), str(tmp_path)):
        assert private not in json.dumps(report)


def test_it_ends_with_the_commands_that_work(board, on_sentinel):
    board.autopilot.current_10ma = 0
    board.behave(gpu="absent")
    lines = run_cli("doctor", *on_sentinel).stdout.splitlines()
    assert "  no   voxl: The sensor voxl (Power Module) reads 0 A at 12.0 V." in lines
    assert any("no   gpu by benchmark_model" in line and "unsupported" in line for line in lines)
    assert lines[-2].startswith("Next")
    assert lines[-1].startswith("  xiyolo-host measure --device sentinel --host ")
    assert lines[-1].endswith("--delegate cpu --sensor px4")


@pytest.mark.parametrize(
    ("mishap", "obstacle"),
    [
        (lambda board: setattr(board.autopilot, "armed", True), "is armed"),
        (lambda board: board.autopilot.stop(), "counts as armed"),
        (lambda board: board.heat_to(95), "above the limit"),
    ],
)
def test_it_runs_no_model_when_that_is_not_safe(board, on_sentinel, mishap, obstacle):
    mishap(board)
    report = run_json("doctor", *on_sentinel, exit_code=1)
    assert obstacle in report["obstacle"] and report["advice"][0] == report["obstacle"]
    assert report["sdk"] == "1.6.4" and report["runners"] == [] and report["ready"] == {}
    assert not (board.root / "stand-in/started").exists()


def test_it_waits_its_turn():
    with device_lock():
        report = run_json("doctor", "--device", "local", exit_code=1)
    assert "Another run is using this device" in report["obstacle"]


def test_a_machine_with_no_sensor_gets_advice_with_nothing_private(tmp_path, monkeypatch):
    monkeypatch.setenv("XIYOLO_SYSTEM_ROOT", str(tmp_path))
    flags = ["--runner", "python", "--runner-python", "/home/someone/python"]
    flags += ["--sensor", "serial:/dev/serial/by-id/usb-FTDI_A50285BI"]
    report = run_json("doctor", "--device", "local", *flags, exit_code=1)
    assert report["advice"] and report["ready"] == {}
    assert "there is no ~/python" in report["runners"][0]["problem"]
    assert "voxl" not in [each["sensor"] for each in report["sensors"]]
    assert "someone" not in json.dumps(report) and "A50285BI" not in json.dumps(report)
