"""Each fault gives its cause, keeps what was finished and leaves nothing running."""

import resource
import signal

import pytest

from tests.cli import run_cli, run_json
from tests.measuring.live import (
    BRIEFLY,
    assert_nothing_left,
    device_processes,
    failed_results,
    measuring,
    small_model,
    wait_for_record,
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def one_model(tmp_path, out):
    return [small_model(tmp_path / "a.tflite"), "--device", "sim", "--out", out]


@pytest.fixture
def two_models(tmp_path, one_model):
    return [small_model(tmp_path / "b.tflite", "yolov5n@32"), *one_model, "--max-seconds", 6]


def test_after_ctrl_c_the_same_command_measures_only_what_is_missing(two_models, out):
    with measuring(*two_models) as host:
        wait_for_record(out, "start", count=2)
        host.send_signal(signal.SIGINT)
        before = failed_results(host)
    assert sorted((result["error"] or "")[:11] for result in before) == ["", "Interrupted"]
    assert_nothing_left()

    after = run_json("measure", *two_models)
    assert [result["reused"] for result in after] == [not result["error"] for result in before]


def test_a_killed_host_leaves_a_run_that_replays_and_a_second_run_is_refused(one_model, out):
    with measuring(*one_model, "--tolerance", 0.01) as host:
        wait_for_record(out, "start")
        assert "Another run" in run_cli("measure", *one_model, exit_code=1).stderr
        wait_for_record(out, "load", count=3)
        host.kill()
    assert_nothing_left()
    (result,) = run_json("replay", out)
    assert result["net_power_w"] == pytest.approx(4, rel=0.2)
    assert result["stopped_by"] is None and "cut off" in result["warnings"][0]


def test_a_crashing_model_costs_one_result(two_models, out):
    with measuring(*two_models) as host:
        wait_for_record(out, "start")
        device_processes("python_program")[0].send_signal(signal.SIGSEGV)
        results = failed_results(host)
    (crashed,) = [result for result in results if result["error"]]
    assert "SIGSEGV" in crashed["error"] and crashed["net_mj"] is None
    assert run_json("replay", crashed["run_file"], exit_code=1)[0]["error"] == crashed["error"]


def test_a_killed_agent_takes_its_runner_along(one_model, out):
    with measuring(*one_model) as host:
        wait_for_record(out, "load")
        device_processes("python_program")[0].parent().kill()
        assert "killed" in failed_results(host)[0]["error"]
    assert_nothing_left()


def test_a_full_disk(one_model, out):
    run_cli("deploy", one_model[0], "--device", "sim")

    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    with measuring(*one_model, *BRIEFLY, prepare=shrink_disk) as host:
        assert f"Cannot write {out}" in failed_results(host)[0]["error"]
    assert_nothing_left()
    assert not list(out.iterdir())
