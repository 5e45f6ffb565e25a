"""Odd traces and marks give the right figure, no figure, or a message."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analysis.traces import IDLE_W, LOAD_W, blocks_of, jittered, recorded
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.net_power import student_95
from xiyolo_host.analysis.repeats import fresh_samples
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Blocks, Trace


def rows_within(blocks, period_s, latency_s):
    spans_s = zip(blocks.start_s, blocks.end_s, strict=True)
    start_s = np.concatenate([np.arange(start, end - period_s, period_s) for start, end in spans_s])
    return Blocks(start_s, start_s + latency_s, np.ones(len(start_s)))


def test_late_and_missing_reads_do_not_change_the_energy():
    time_s = np.array([0, 0.9, 2.3, 3, 6.1, 7, 8.2, 9, 10])
    result = summarise("m", Trace(time_s, np.full(9, 5.0)), None)
    assert (result.energy_j, result.duration_s, result.mean_power_w) == pytest.approx((50, 10, 5))
    assert result.net_mj is result.total_mj is result.inferences is None


@pytest.mark.parametrize("count", [2, 16, 17, 18, 32_769, 120_003])
def test_energy_up_to_any_time(count):
    random = np.random.default_rng(count)
    time_s = np.cumsum(random.random(count))
    ends_s = np.append(random.uniform(time_s[0], time_s[-1], 50), time_s[[0, -1]])
    ramp = Integral(Trace(time_s, 2 * time_s))
    assert ramp.up_to_j(ends_s) == pytest.approx(ends_s**2 - time_s[0] ** 2)


@pytest.mark.parametrize("freedom", [1, 2, 3, 7, 30, 20_000])
def test_students_t(freedom):
    assert student_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-5)


@pytest.mark.parametrize("chance", [0.1, 0.3, 0.5])
def test_a_reading_that_flickers_is_not_taken_for_a_held_one(chance):
    power_w = 5.0 + np.cumsum(np.random.default_rng(0).random(300) < chance) % 2
    assert fresh_samples(Trace(np.arange(300) / 5, power_w), 10) is None


def test_many_samples_in_a_spike_weigh_only_their_time():
    time_s = np.concatenate([np.linspace(0, 0.1, 100), 0.1 + np.arange(11)])
    power_w = np.concatenate([np.full(100, 50.0), np.full(11, 5.0)])
    assert summarise("m", Trace(time_s, power_w), None).energy_j == pytest.approx(55)


@pytest.mark.parametrize(
    ("spans_s", "message"),
    [
        ([(5, 22)], "outside"),
        ([(-3, 5)], "outside"),
        ([(9, 5)], "ends before it starts"),
        ([(5, 5)], "ends when it starts"),
        ([(5, np.nan)], "no end"),
    ],
)
def test_impossible_marks_are_refused(spans_s, message):
    trace, _ = recorded(blocks_of([(5, 15)]))
    with pytest.raises(XiyoloError, match=message):
        summarise("m", trace, blocks_of(spans_s))


@pytest.mark.parametrize(
    ("time_s", "power_w"),
    [
        ([], []),
        ([1, 1], [2, 2]),
        ([1, 2], [2, np.nan]),
        ([0, 5, 2], [1, 2, 3]),
        ([1, 2, 3], [1, 2]),
    ],
)
def test_unusable_traces_are_refused(time_s, power_w):
    with pytest.raises(XiyoloError):
        summarise("m", Trace(time_s, power_w), None)


def test_columns_of_a_data_frame_serve_as_arrays():
    blocks = jittered(6, 2.5)
    trace, _ = recorded(blocks)
    log, marks = (pd.DataFrame(vars(each)) for each in (trace, blocks))
    as_columns = (
        Trace(log.time_s, log.power_w),
        Blocks(marks.start_s, marks.end_s, marks.inferences),
    )
    assert summarise("m", *as_columns) == summarise("m", trace, blocks)


def test_no_idle_gives_the_total_alone():
    result = summarise("m", Trace(np.arange(11.0), np.full(11, 5.0)), blocks_of([(0, 10)], 0.1))
    assert (result.total_mj, result.inferences) == (pytest.approx(500), 100)
    assert result.net_mj is result.idle_power_w is None
    assert "too little idle" in result.warnings[0]


def test_a_load_between_two_samples_gives_no_energy():
    blocks = blocks_of([(10.4, 11.1)])
    result = summarise("m", recorded(blocks, interval_s=1.0)[0], blocks)
    assert result.net_mj is result.total_mj is None
    assert "too few power samples" in result.warnings[0]


def test_a_flat_trace_gives_no_net_energy():
    result = summarise("m", Trace(np.arange(0, 40, 0.2), np.full(200, 5.0)), jittered(6, 2.5))
    assert result.net_mj is None
    assert result.total_mj == pytest.approx(5 * result.latency_ms)
    assert "does not rise" in result.warnings[0]


@pytest.mark.parametrize(
    ("interval_s", "period_s", "sensor"),
    [(0.2, 0.02, {"tau_s": 0.5}), (0.2, 0.037, {"window_s": 1}), (0.001, 0.037, {})],
)
def test_one_mark_an_inference(interval_s, period_s, sensor):
    rows = rows_within(jittered(6, 2.5), period_s, latency_s=0.02)
    result = summarise("m", recorded(rows, interval_s, **sensor)[0], rows)
    assert result.latency_ms == pytest.approx(20)
    assert result.net_mj == pytest.approx(20 * LOAD_W, rel=0.015)
    assert result.total_mj == pytest.approx(20 * (IDLE_W + LOAD_W), rel=0.005)


def test_rests_between_frames_serve_as_idle_only_if_the_meter_shows_them():
    rows = rows_within(blocks_of([(0.05, 20)]), 0.037, latency_s=0.012)
    fast, slow = (recorded(rows, s, seconds=20, window_s=s)[0] for s in (0.001, 0.1))
    assert summarise("m", fast, rows).net_mj == pytest.approx(12 * LOAD_W, rel=0.015)
    result = summarise("m", slow, rows)
    assert result.net_mj is result.total_mj is None


def test_overlapping_marks_share_their_energy():
    blocks = jittered(6, 2.5)
    trace, _ = recorded(blocks, tau_s=0.5)
    twice = Blocks(*(np.repeat(each, 2) for each in vars(blocks).values()))
    alone, shared = summarise("m", trace, blocks), summarise("m", trace, twice)
    assert shared.total_mj == pytest.approx(alone.total_mj / 2)
    assert shared.latency_ms == pytest.approx(alone.latency_ms)


def test_epoch_times_repeated_stamps_and_units_change_nothing():
    blocks = jittered(6, 2.5)
    trace, _ = recorded(blocks, tau_s=0.5)
    moved = Blocks(blocks.start_s + 1.8e9, blocks.end_s + 1.8e9, blocks.inferences)
    odd = Trace(np.repeat(trace.time_s, 2) + 1.8e9, np.repeat(trace.power_w, 2) / 1e6)
    expected_mj = summarise("m", trace, blocks).net_mj / 1e6
    assert summarise("m", odd, moved).net_mj == pytest.approx(expected_mj, rel=0.001)


def test_latency_that_doubles_halfway_is_reported():
    blocks = jittered(12, 2.5)
    hot = Blocks(blocks.start_s, blocks.end_s, blocks.inferences / np.repeat([1, 2], 6))
    (warning,) = summarise("m", recorded(blocks)[0], hot).warnings
    assert "from 13.7 to 27.4 ms" in warning


def response_of(**sensor):
    blocks = jittered(12, 2.5, seed=1)
    result = summarise("m", recorded(blocks, noise_w=1, seed=1, **sensor)[0], blocks)
    return json.loads(json.dumps(result.details["sensor_response"]))


def test_a_remembered_response_narrows_the_interval():
    blocks = jittered(8, 1.0)
    trace, _ = recorded(blocks, tau_s=0.6, noise_w=4)
    fresh = summarise("m", trace, blocks)
    known = summarise("m", trace, blocks, known_response=response_of(tau_s=0.6))
    assert known.net_mj_high - known.net_mj < 0.8 * (fresh.net_mj_high - fresh.net_mj)
    assert known.net_mj_low < LOAD_W * known.latency_ms < known.net_mj_high


@pytest.mark.parametrize("damage", [{}, {"tau_s": "long"}, {"covariance_s2": [1]}, {"kind": 3}])
def test_a_stale_or_damaged_response_is_passed_over(damage):
    blocks = jittered(8, 2.5)
    trace, _ = recorded(blocks, noise_w=1)
    result = summarise("m", trace, blocks, known_response=response_of(tau_s=0.6) | damage)
    assert result.net_power_w == pytest.approx(LOAD_W, rel=0.01)
    assert result.details["sensor_response"].get("tau_s", 0) < 0.2


@pytest.mark.parametrize("seed", range(120))
def test_any_trace_gives_finite_ordered_figures(seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([2, 5, 12, 30, 200, 1500]))
    steps_s = random.exponential(10 ** random.uniform(-4, 1), count) * (random.random(count) > 0.2)
    time_s = np.cumsum(steps_s) + np.linspace(0, 1e-6, count)
    edges_s = np.sort(random.uniform(time_s[0], time_s[-1], 2 * random.choice([1, 2, 5, 40])))
    is_on = np.searchsorted(edges_s, time_s) % 2
    idle_w, load_w, noise_w = random.choice([0, 1e-3, 1, 100], 3)
    power_w = idle_w + load_w * is_on + random.normal(0, noise_w, count)
    result = summarise("m", Trace(time_s, power_w), blocks_of(edges_s.reshape(-1, 2)))
    json.dumps(result.to_json(), allow_nan=False)
    assert result.net_mj is None or result.net_mj_low < result.net_mj < result.net_mj_high
    assert result.net_mj is not None or result.warnings
