"""`measure --device sentinel`, through a real sshd, on the stand-in board."""

import json

import pytest

from tests.board import models
from tests.board.autopilot import INFERENCE_MJ
from tests.board.waiting import once
from tests.cli import run_json
from xiyolo_agent.runners.base import tiny_model

BOTH_SDKS = pytest.mark.parametrize("board", ["1.5", "1.6"], indirect=True)
FP16 = tiny_model("fp16")
BRIEF = ("--max-seconds", 3)


@pytest.fixture
def measure(on_sentinel, tmp_path):
    def run(*arguments, exit_code=0):
        flags = [*on_sentinel, "--out", tmp_path / "runs"]
        return run_json("measure", *arguments, *flags, exit_code=exit_code)

    return run


@BOTH_SDKS
def test_the_npu_of_a_stock_drone_measures_int8_and_says_so(board, measure):
    board.install_tflite()
    (result,) = measure("--delegate", "npu", "--size", 64, "--max-seconds", 12)
    conditions = result["conditions"]
    assert (result["model"], result["precision"]) == ("xiyolo-n", "int8")
    assert "because the NPU refused FP16" in result["warnings"][0]
    # The model's input, and the decoding of its boxes, stay in floats.
    assert result["delegate"] == "npu+cpu" and conditions["delegated_share"] > 0.8
    assert conditions["accelerator"] == "libunifiedhal-driver.so2"
    assert conditions["runtime"] == f"TensorFlow Lite {board.tflite_version}"
    assert (conditions["board"], conditions["cpu_mode"]) == ("VOXL 2", "auto")
    assert result["details"]["output_check"] == "passed"
    assert result["net_mj"] == pytest.approx(INFERENCE_MJ, rel=0.3)


@pytest.mark.parametrize("behaviour", ["takes-reshapes", "crashes-on-floats", "nonsense-on-floats"])
def test_any_other_failure_of_fp16_on_the_npu_gets_int8_too(board, measure, behaviour):
    board.install_tflite()
    board.behave(npu=behaviour)
    (result,) = measure("--delegate", "npu", "--size", 64, *BRIEF)
    assert result["precision"] == "int8"


def test_a_named_precision_or_a_users_file_is_never_swapped(board, measure):
    board.install_tflite()
    arguments = ("xiyolo-n@64", FP16, "--delegate", "npu", "--precision", "fp16")
    for result in measure(*arguments, exit_code=1):
        assert "took none of the model's ops" in result["error"] and result["net_mj"] is None


def test_nonsense_from_the_npu_is_not_hidden_by_decoding_on_the_cpu(board, measure):
    board.install_tflite()
    board.behave(npu="nonsense")
    (result,) = measure("--delegate", "npu", "--size", 64, exit_code=1)
    assert "computes nonsense" in result["error"] and result["net_mj"] is None


def test_with_no_compiler_benchmark_model_measures_the_gpu(board, measure):
    board.behave(gpu="no-softmax")
    (result,) = measure(FP16, "--delegate", "gpu", "--sensor", "px4", "--max-seconds", 12)
    assert (result["delegate"], result["conditions"]["runner"]) == ("gpu+cpu", "benchmark_model")
    assert result["conditions"]["sensor"] == "px4 (Power Module)"
    assert (result["inferences"], result["details"]["output_check"]) == (None, "unchecked")
    assert "took 33% of the ops and the CPU the rest (GATHER, SOFTMAX)" in str(result["warnings"])
    # Its latency comes from another moment than its power, so a busy machine moves their product.
    assert result["net_mj"] == pytest.approx(INFERENCE_MJ, rel=0.6)


@pytest.mark.parametrize("board", ["1.5"], indirect=True)
def test_a_drone_with_no_route_is_told_what_each_runner_lacks(measure):
    (result,) = measure("--delegate", "npu", exit_code=1)
    for reason in ("--external-delegate", "qrb5165-tflite", "benchmark_model_mai"):
        assert reason in result["error"]


def test_a_pace_is_kept_and_recorded(board, measure):
    board.install_tflite()
    (result,) = measure(FP16, "--delegate", "gpu", "--fps", 5, *BRIEF)
    assert (result["delegate"], result["conditions"]["fps"]) == ("gpu", 5)
    with open(result["run_file"]) as file:
        (block,) = [record for record in map(json.loads, file) if record["type"] == "block"]
    assert block["inferences"] == pytest.approx(5 * (block["end_s"] - block["start_s"]), abs=2)


def test_benchmark_model_refuses_a_pace_before_loading(board, measure):
    (result,) = measure(FP16, "--delegate", "gpu", "--fps", 5, exit_code=1)
    assert "cannot keep a pace" in result["error"] and result["run_file"] is None
    assert not (board.root / "stand-in/started").exists()


def test_a_sustained_run_shows_throttling(board, measure):
    board.install_tflite()
    limit = "sys/devices/system/cpu/cpu7/cpufreq/scaling_max_freq"
    once(lambda: board.work_ms > 1000, lambda: board.write(limit, 1500000))  # past the warm-up
    (result,) = measure(FP16, "--duration", 6)
    assert (result["stopped_by"], result["conditions"]["sustained_s"]) == ("duration", 6)
    assert result["details"]["throttled"]
    assert result["net_mj"] == pytest.approx(INFERENCE_MJ, rel=0.3)


def test_a_sweep_resumes_after_a_pack_swap(board, measure, saved, tmp_path):
    board.install_tflite()
    arguments = (FP16, saved(models.conv_then_softmax()), "--delegate", "gpu", "--cells", 3, *BRIEF)
    once(
        lambda: len(list(tmp_path.glob("runs/*.jsonl"))) == 2,
        lambda: setattr(board.autopilot, "voltage_v", 10.2),
    )
    errors = [result["error"] for result in measure(*arguments, exit_code=1)]
    assert errors.count(None) == 1 and "Swap the pack" in "".join(filter(None, errors))
    board.autopilot.voltage_v = 12.0
    assert [result["reused"] for result in measure(*arguments)] == [not each for each in errors]
