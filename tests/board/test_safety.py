"""The rules that the agent enforces by itself, under Python 3.6 on the stand-in board."""

import time

import psutil
import pytest

from tests.board.stand_in import PITMODE_KHZ
from tests.board.waiting import once, wait_for
from xiyolo_agent.runners.base import tiny_model
from xiyolo_agent.settings import Plan
from xiyolo_host.devices.process import DeviceError, checked

FP16 = str(tiny_model("fp16"))


def _receive_until(agent, record_type):
    while (record := checked(agent.process.receive()))["type"] != record_type:
        pass
    return record


def _start_measuring(agent):
    agent.process.send({"type": "load", "path": FP16})
    header = _receive_until(agent, "header")
    agent.process.send({"type": "measure", "plan": Plan(600, 60)._asdict()})
    return header


def _processes(board, word):
    """This board's, with that word in their command."""
    found = []
    for process in psutil.process_iter(["cmdline", "environ"]):
        is_ours = (process.info["environ"] or {}).get("XIYOLO_SYSTEM_ROOT") == str(board.root)
        if is_ours and word in (process.info["cmdline"] or []):
            found.append(process)
    return found


@pytest.mark.parametrize(
    ("state", "sensor", "message"),
    [
        ({"armed": True}, None, "is armed"),
        ({"armed": True}, "px4", "is armed"),
        ({"beating": False}, "px4", "No heartbeat .* counts as armed"),
        ({"voltage_v": 10.2, "charge_percent": 3}, None, r"3\.40 V a cell for 3 cells"),
        ({"voltage_v": 13.8, "charge_percent": 3}, None, r"3\.45 V a cell for 4 cells"),
        ({"voltage_v": 16.0, "current_10ma": 0}, None, r"reads 0 A at 16\.0 V"),
    ],
)
def test_it_does_not_start(board, state, sensor, message):
    vars(board.autopilot).update(state)
    with pytest.raises(DeviceError, match=message), board.session(sensor=sensor):
        pass
    assert not (board.root / "stand-in/cpu-modes").exists()


def test_it_does_not_start_without_the_pipe_even_with_another_sensor(board):
    board.autopilot.stop()
    board.write("sys/class/hwmon/hwmon0/name", "ina231")
    board.write("sys/class/hwmon/hwmon0/power1_input", 5000000)
    with pytest.raises(DeviceError, match="voxl-mavlink-server"), board.session(sensor="hwmon"):
        pass


@pytest.mark.parametrize(
    ("state", "settings"),
    [
        ({"voltage_v": 12.0, "charge_percent": 0}, {}),
        ({"voltage_v": 13.8, "charge_percent": 100}, {}),
        ({"voltage_v": 10.0, "charge_percent": 0}, {"cells": 0}),
    ],
)
def test_a_bench_supply_is_not_a_flat_pack(board, state, settings):
    vars(board.autopilot).update(state)
    with board.session(**settings) as agent:
        assert agent.ready["sensor"] == "voxl (Power Module)"


@pytest.mark.parametrize("sensor", ["voxl", "px4"])
def test_arming_stops_the_load_within_a_second_and_leaves_the_flight_clocks(board, sensor):
    with board.session("gpu", sensor=sensor, cpu_mode="performance") as agent:
        _start_measuring(agent)
        _receive_until(agent, "load")
        worked_ms = board.work_ms
        wait_for(lambda: board.work_ms > worked_ms)
        board.autopilot.armed, armed_s = True, time.time()
        with pytest.raises(DeviceError, match="is armed"):
            _receive_until(agent, "block")
    assert (board.root / "stand-in/work").stat().st_mtime < armed_s + 1
    assert not _processes(board, f"--graph={FP16}")
    assert board.read("stand-in/cpu-modes").split() == ["perf", "auto"]
    assert str(PITMODE_KHZ) not in board.cpu_settings()


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda board: setattr(board.autopilot, "beating", False), "No heartbeat"),
        (lambda board: board.heat_to(91), "91 C, above the limit of 90 C"),
        (lambda board: board.autopilot.stop(), "closed its pipe"),
    ],
)
def test_it_stops(board, mishap, message):
    with board.session() as agent:
        mishap(board)
        with pytest.raises(DeviceError, match=message):
            _receive_until(agent, "nothing")


def test_arming_during_a_build_is_not_taken_for_a_runner_that_does_not_work(board):
    board.install_tflite()
    board.install("g++", 'echo > "$XIYOLO_SYSTEM_ROOT/building"; read _')
    once((board.root / "building").exists, lambda: setattr(board.autopilot, "armed", True))
    with pytest.raises(DeviceError, match=r"^The vehicle is armed"), board.session():
        pass


@pytest.mark.parametrize(
    ("wanted", "behaviours", "label", "commands"),
    [
        ("flight", {}, "auto", ["auto", "auto"]),
        ("performance", {}, "performance", ["perf", "auto"]),
        ("flight", {"pitmode_wins": ""}, "pitmode", ["auto", "auto"]),
        ("keep", {}, "pitmode", []),
    ],
)
def test_the_cpu_mode_is_confirmed_from_the_clocks_and_restored(
    board, wanted, behaviours, label, commands
):
    board.behave(cpu_modes="", **behaviours)
    before = board.cpu_settings()
    with board.session(cpu_mode=wanted) as agent:
        assert (agent.ready["cpu_mode"], agent.ready["threads"]) == (label, 4)
    assert board.cpu_settings() == before
    assert board.read("stand-in/cpu-modes").split() == commands


def test_a_killed_agent_leaves_no_setting_and_no_paused_runner(board):
    before = board.cpu_settings()
    with board.session("gpu", cpu_mode="performance") as agent:
        _start_measuring(agent)
        assert board.cpu_settings() != before and _processes(board, f"--graph={FP16}")
        (process,) = _processes(board, "serve")
        process.kill()
        wait_for(lambda: board.cpu_settings() == before)
        wait_for(lambda: not _processes(board, f"--graph={FP16}"))


def test_the_vendors_server_may_wait_but_not_infer(board):
    waiting, inferring = (board.program("voxl-tflite-server", cores) for cores in (0, 0.8))
    with waiting, board.session() as agent, inferring:
        agent.process.send({"type": "load", "path": FP16})
        with pytest.raises(DeviceError, match="systemctl stop voxl-tflite-server"):
            _receive_until(agent, "header")


def test_a_hot_board_cools_first(board):
    board.heat_to(80)
    with board.session("gpu") as agent:
        _start_measuring(agent)
        assert _receive_until(agent, "cooling")["temperature_c"] == 80
        board.heat_to(55)
        assert _receive_until(agent, "health")["temperature_c"] == 55
