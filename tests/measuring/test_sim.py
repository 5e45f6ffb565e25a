"""The main job, on the real agent and real inference with a simulated sensor."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.cli import run_cli, run_json
from tests.measuring.live import BRIEFLY, assert_nothing_left, small_model
from xiyolo_host.runs.reading import read_run

CONTRACT_KEYS = {
    *("model", "device", "delegate", "precision", "simulated", "run_file", "error"),
    *("peak_memory_mb", "inferences", "latency_ms", "duration_s", "mean_power_w", "energy_j"),
    *("idle_power_w", "net_mj", "net_mj_low", "net_mj_high", "total_mj"),
}


def test_the_default_model_is_measured_replayed_and_reused(tmp_path):
    command = ["measure", "--device", "sim", "--out", tmp_path]
    (result,) = run_json(*command)

    assert result.keys() >= CONTRACT_KEYS
    assert (result["model"], result["delegate"], result["precision"]) == ("xiyolo-n", "cpu", "fp16")
    assert result["simulated"] and result["untrained"] and not result["reused"]
    assert result["stopped_by"] == "tolerance"
    assert result["net_mj_high"] - result["net_mj"] <= 0.05 * result["net_mj"]
    # The simulated board idles at 5 W and adds 4 W while the model runs.
    assert result["net_mj"] == pytest.approx(4 * result["latency_ms"], rel=0.1)
    assert result["total_mj"] == pytest.approx(9 * result["latency_ms"], rel=0.1)
    assert result["latency_p50_ms"] <= result["latency_p90_ms"] <= result["latency_p99_ms"]
    assert result["peak_memory_mb"] > 20
    assert read_run(result["run_file"]).op_table.macs > 1e7
    assert_nothing_left()

    assert run_json("replay", result["run_file"]) == [result]

    again = run_cli(*command, "--csv", tmp_path / "results.csv")
    for word in ("simulated", "untrained", "reused", "reaching the tolerance"):
        assert word in again.stdout
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert (float(row["net_mj"]), row["simulated"]) == (result["net_mj"], "True")


def test_a_bad_model_does_not_end_a_sweep_and_names_are_only_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = small_model(Path("""models/=a "b" 'c' $(touch hacked) [red].tflite"""))
    Path("models/cut.tflite").write_bytes(odd.read_bytes()[:5000])
    Path("models/text.TFLITE").write_text("not a model")

    flags = ["--device", "sim", *BRIEFLY, "--tolerance", 0.1]  # a lucky brief run reaches 5%
    results = run_json("measure", "models", "yolo9", *flags, exit_code=1)

    assert [result["model"] for result in results] == [
        *(str(odd), "models/cut.tflite", "models/text.TFLITE", "yolo9")
    ]
    assert [bool(result["error"]) for result in results] == [False, True, True, True]
    assert results[0]["stopped_by"] == "max-seconds"
    assert any("--max-seconds" in warning for warning in results[0]["warnings"])
    assert results[1]["net_mj"] is None
    assert not list(tmp_path.parent.rglob("hacked"))
    assert str(odd) in run_cli("replay", results[0]["run_file"]).stdout


def test_a_paced_run_counts_frames_and_times_inferences(tmp_path):
    model = small_model(tmp_path / "small.tflite")
    # So light a load cannot move the sensor, which on a calmer board may then seem stalled.
    flags = ["--device", "sim:busy", "--out", tmp_path, "--fps", 5, "--duration", 2]
    (result,) = run_json("measure", model, *flags)
    assert (result["stopped_by"], result["conditions"]["fps"]) == ("duration", 5)
    assert 8 <= result["inferences"] <= 11
    assert result["latency_ms"] < 150  # not the 200 ms between frames


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--delegate", "gpu"], "cpu only"),
        (["--tolerance", "0"], "--tolerance"),
        (["--max-seconds", "nan"], "--max-seconds"),
        (["--tolerance", "200%"], "not 200"),
        (["--duration", "25h"], "not 90000"),
        (["--fps", "0"], "--fps"),
        (["--gain", "-1"], "gain"),
        (["--threads", "0"], "threads"),
        (["--size", "big"], "big"),
        (["--host", "sim:loud"], "quiet, typical, busy"),
    ],
)
def test_wrong_usage(tmp_path, flags, message):
    outcome = run_cli("measure", "--device", "sim", "--out", tmp_path, *flags, exit_code=2)
    assert message in outcome.stderr


def test_local_with_no_sensor_names_sim(tmp_path, monkeypatch):
    monkeypatch.setenv("XIYOLO_SYSTEM_ROOT", str(tmp_path))
    outcome = run_cli("measure", "--device", "local", "--out", tmp_path, "--json", exit_code=1)
    assert "no power sensor" in outcome.stderr and "--device sim" in outcome.stderr
    assert json.loads(outcome.stdout)[0]["net_mj"] is None


def test_deploy_sends_only_what_differs(tmp_path):
    model = small_model(tmp_path / "small.tflite")
    first = run_json("deploy", model, "--device", "sim")
    assert first["files_sent"] > 20 and first["runner"].startswith("python")
    again = run_cli("deploy", model, "--device", "sim").stdout
    assert again.startswith("Nothing to send")
    assert f"record {first['model_paths'][str(model)]} --name {model} " in again

    Path(first["agent_folder"], "xiyolo_agent/lock.py").write_text("damaged")
    shutil.copy(__file__, first["model_paths"][str(model)])
    mended = run_json("deploy", model, "--device", "sim")
    assert (mended["files_sent"], mended["obstacle"]) == (2, None)
