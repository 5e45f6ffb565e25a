"""The analysis against known truths: real traces, other sensors, and the simulated drone."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.measurement import protocols
from benchmarks.measurement.real_traces import GPU_TRACES, read_case
from benchmarks.measurement.simulation import planned_blocks, simulate
from tests.analysis.traces import (
    IDLE_W,
    LOAD_W,
    blocks_of,
    jittered,
    recorded,
    watts_interval,
)
from tests.shared_data import shared_data
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.simulation.scenario import NOISES

TRUTH = pd.read_csv(GPU_TRACES / "truth.csv", index_col="case")
SENSORS = {
    "1 s mean": {"window_s": 1.0, "delay_s": 0.05},
    "1 s mean at 1 Hz": {"interval_s": 1.0, "window_s": 1.0},
    "late 2 s mean": {"interval_s": 0.5, "window_s": 2.0, "delay_s": 0.6},
    "100 ms mean": {"interval_s": 0.1, "window_s": 0.1, "delay_s": 0.1},
    "25 ms in every 100": {"interval_s": 0.1, "window_s": 0.025},
    "mean, polled fast": {"interval_s": 0.01, "window_s": 1.0},
    "slow lag": {"tau_s": 0.9},
    "mean and lag": {"window_s": 1.0, "tau_s": 0.15},
    "early marks": {"interval_s": 0.001, "delay_s": -0.3},
}
SCHEDULES = {"long": blocks_of([(6, 16)]), "short": jittered(8, 1.5), "three": jittered(3, 4)}


@pytest.mark.parametrize("case", [case for case in TRUTH.index if "paced" not in case])
def test_real_gpu_traces_match_the_energy_counter(case):
    result, truth = summarise(case, *read_case(case)), TRUTH.loc[case]
    assert result.net_mj == pytest.approx(truth.net_mj, rel=0.015)
    assert result.total_mj == pytest.approx(truth.total_mj, rel=0.005)
    assert result.net_mj_low < truth.net_mj < result.net_mj_high
    assert result.total_mj_low < truth.total_mj < result.total_mj_high
    assert result.details["sensor_response"]["window_s"] == pytest.approx(1, abs=0.15)
    assert result.warnings == ()
    json.dumps(result.to_json(), allow_nan=False)


def test_a_pace_that_is_locked_to_the_sensor_is_named():
    (warning,) = summarise("m", *read_case("yolo12m-640-paced30")).warnings
    assert "pace of 30" in warning


@pytest.mark.parametrize("unrest", [0, 0.05])
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("sensor", SENSORS)
def test_any_sensor_and_schedule(sensor, schedule, unrest):
    trace, true_w = recorded(SCHEDULES[schedule], unrest=unrest, **SENSORS[sensor])
    result = summarise("m", trace, SCHEDULES[schedule])
    low_w, high_w = watts_interval(result)
    assert low_w < true_w < high_w
    assert result.net_power_w == pytest.approx(true_w, rel=0.015)
    assert result.total_mj / result.latency_ms == pytest.approx(IDLE_W + true_w, rel=0.005)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_sensor_that_is_polled_faster_than_it_updates(schedule):
    updates, _ = recorded(SCHEDULES[schedule], interval_s=1.0, window_s=1.0)
    time_s = np.arange(updates.time_s[0], updates.time_s[-1], 0.103)
    held_w = updates.power_w[np.searchsorted(updates.time_s, time_s, side="right") - 1]
    low_w, high_w = watts_interval(summarise("m", Trace(time_s, held_w), SCHEDULES[schedule]))
    assert 0.95 * LOAD_W < low_w < LOAD_W < high_w < 1.05 * LOAD_W


@pytest.mark.parametrize(("schedule", "delay_s"), [("short", -1), ("long", 4), ("long", -3)])
def test_marks_on_a_clock_that_is_seconds_off(schedule, delay_s):
    trace, true_w = recorded(SCHEDULES[schedule], seconds=30, window_s=1.0, delay_s=delay_s)
    result = summarise("m", trace, SCHEDULES[schedule])
    assert result.net_power_w == pytest.approx(true_w, rel=0.015)
    assert "--offset" in result.warnings[0]


def test_faster_blocks_that_draw_more_are_not_taken_for_bursts():
    even, errors = jittered(8, 2.5), []
    trace, _ = recorded(even, tau_s=0.3, noise_w=0)
    block = np.searchsorted(even.start_s, trace.time_s) - 1
    for random in map(np.random.default_rng, range(12)):
        speeds = random.permutation(np.linspace(0.8, 1.2, 8))
        power_w = (trace.power_w - IDLE_W) * speeds[block] + random.normal(IDLE_W, 1.5, len(block))
        blocks = Blocks(even.start_s, even.end_s, even.inferences * speeds)
        errors.append(summarise("m", Trace(trace.time_s, power_w), blocks).net_mj / (13.7 * LOAD_W))
    assert errors == pytest.approx([1] * 12, abs=0.025)


def test_drift_in_the_idle_power_is_removed():
    blocks = jittered(8, 2.5)
    trace, _ = recorded(blocks, tau_s=0.5)
    result = summarise("m", Trace(trace.time_s, trace.power_w + 0.5 * trace.time_s), blocks)
    assert result.net_power_w == pytest.approx(LOAD_W, rel=0.01)


@pytest.mark.parametrize("marked", [blocks_of([(40, 50)]), jittered(8, 2.5)], ids=["long", "short"])
def test_a_warm_up_that_has_no_marks_is_not_idle(marked):
    shift_s = 40 - marked.start_s[0]
    spans_s = np.c_[marked.start_s, marked.end_s] + shift_s
    trace, _ = recorded(blocks_of([(3, 22), (34, 36), *spans_s]), window_s=1.0)
    result = summarise("m", trace, blocks_of(spans_s))
    assert result.net_power_w == pytest.approx(LOAD_W, rel=0.01)
    assert result.idle_power_w == pytest.approx(IDLE_W, rel=0.005)


def test_a_sustained_load_that_throttles_gives_its_mean():
    blocks = blocks_of([(2, 302)])
    trace, _ = recorded(blocks, tau_s=0.5, seconds=304)
    throttled_w = (trace.power_w - IDLE_W) * np.where(trace.time_s > 60, 0.5, 1)
    result = summarise("m", Trace(trace.time_s, IDLE_W + throttled_w), blocks)
    assert result.net_power_w == pytest.approx(LOAD_W * (58 + 242 / 2) / 300, rel=0.01)


def test_spikes_that_belong_to_the_model_are_counted():
    blocks = jittered(10, 2.5)
    trace, _ = recorded(blocks, interval_s=0.002)
    is_spike = (trace.power_w > IDLE_W + LOAD_W / 2) & (trace.time_s % 0.7 < 0.07)
    result = summarise("m", Trace(trace.time_s, trace.power_w + LOAD_W * is_spike), blocks)
    true_w = LOAD_W * (1 + is_spike.sum() * 0.002 / np.sum(blocks.end_s - blocks.start_s))
    assert result.net_power_w == pytest.approx(true_w, rel=0.01)


def test_a_burst_from_another_job_is_not_counted():
    blocks = planned_blocks(60, seed=1)
    trace = simulate(NOISES["quiet"], 1.5, blocks, 60, seed=1)
    since_s = trace.time_s - blocks.start_s[4] - 0.5
    burst_w = 3 * (
        np.exp(-np.maximum(since_s - 1, 0) / 0.5) - np.exp(-np.maximum(since_s, 0) / 0.5)
    )
    result = summarise("m", Trace(trace.time_s, trace.power_w + burst_w), blocks)
    assert result.net_power_w == pytest.approx(1.5, rel=0.025)  # Counted, it would add 7%.


def test_intervals_cover_when_the_run_stops_itself():
    trials = [protocols.Trial(NOISES["typical"], 1.5, seed) for seed in range(20_000, 20_060)]
    watts, half_w, _ = np.array([protocols.blocks_until(each, 5, 300) for each in trials]).T
    assert np.all(half_w <= 0.05 * watts)
    assert np.mean(np.abs(watts - 1.5) <= half_w) >= 0.88


def test_a_quiet_board_stops_at_the_first_look():
    outcome = protocols.blocks_until(protocols.Trial(NOISES["quiet"], 4, 20_000), 5, 300)
    assert outcome.seconds < 40
    assert outcome.watts == pytest.approx(4, abs=outcome.half_width_w)


def test_mlperf_tiny_gives_the_official_energy():
    folder = shared_data("power-traces/mlperf_tiny_kws")
    power_w = np.fromfile(folder / "trace1-energy.bin", "<f4", offset=5).astype(float) / 1000
    marks_s = np.array(json.loads((folder / "trace1-timestamps.json").read_text())[1:])
    blocks = Blocks(marks_s[::2], marks_s[1::2], np.full(5, 110.0))
    result = summarise("kws", Trace(np.arange(len(power_w)) / 1000, power_w), blocks)
    assert result.total_mj == pytest.approx(5.230273, rel=0.001)


def test_a_phone_that_never_returns_to_idle_keeps_its_total():
    log = pd.read_csv(shared_data("power-traces/monsoon_python_mobilenetv2.csv")).to_numpy()
    marks = pd.read_csv(shared_data("power-traces/monsoon_python_mobilenetv2.inferences.csv"))
    trace = Trace(log[:, 0] / 1e6, log[:, 1] * log[:, 2] / 1000)
    start_s, end_s = (marks[name].to_numpy() / 1e6 for name in ("start_us", "end_us"))
    result = summarise("m", trace, Blocks(start_s, end_s, np.ones(len(marks))))
    assert result.total_mj / result.latency_ms == pytest.approx(1.203, rel=0.005)
    assert "cannot be told from zero" in result.warnings[0]
