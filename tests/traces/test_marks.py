"""Marks against a log that idles at 2 W and draws 5 W for 100 inferences a second: 30 mJ net."""

import numpy as np
import pytest
from pytest import approx

from tests.traces.logs import read, read_one, refusal, samples, table, write

SPANS = [(3, 5), (8, 11), (14, 16)]
TIME_S = np.arange(0.025, 20, 0.05).round(3)
BUSY = np.any([(start < TIME_S) & (end > TIME_S) for start, end in SPANS], axis=0)
POWER_W = 2 + 3 * BUSY + np.random.default_rng(0).normal(0, 0.02, len(TIME_S))


def blocks(header="start_s,end_s,inferences", row="{start},{end},{count}"):
    rows = [row.format(start=start, end=end, count=100 * (end - start)) for start, end in SPANS]
    return "\n".join([header, *rows])


EACH_INFERENCE = "index,start_us,duration_ms\n" + "".join(
    f"0,{us},10\n" for start, end in SPANS for us in range(start * 10**6, end * 10**6, 10**4)
)


@pytest.fixture
def log(tmp_path):
    return write(tmp_path, samples(TIME_S, POWER_W))


def assert_is_right(result):
    assert result.inferences == 700
    assert (result.net_mj, result.total_mj, result.latency_ms) == approx((30, 50, 10), rel=0.01)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (blocks(), {}),
        (blocks() + "\n5,8,0", {}),
        (blocks("Frames;End (ms);Start (ms)", "{count};{end}000,0;{start}000,0"), {}),
        (blocks(row="10{start:02},10{end:02},{count}"), {"offset_s": -1000}),
        (blocks("start,end", "{start},{end}"), {"inferences": 700}),
        (EACH_INFERENCE, {}),
    ],
    ids=["plain", "an idle row", "saved otherwise", "offset", "a total", "a row an inference"],
)
def test_forms_of_marks(content, options, log, tmp_path):
    assert_is_right(read_one(log, marks=write(tmp_path, content, "marks.csv"), **options))


@pytest.mark.parametrize(
    ("stamp", "mark"),
    [
        ("2025-04-24 16:02:{:06.3f}", "{start}.0,{end}.0,{count}"),
        (
            "2025-04-24 16:02:{:06.3f}",
            "2025-04-24T16:02:{start:02},2025-04-24T16:02:{end:02},{count}",
        ),
        ("2025-04-24 16:02:{:06.3f}", "16:02:{start:02},16:02:{end:02},{count}"),
        ("17500000{:06.3f}", "17500000{start:02},17500000{end:02},{count}"),
    ],
)
def test_marks_against_dates_and_unix_times(stamp, mark, tmp_path):
    rows = table("time,power_w", lambda i: f"{stamp.format(TIME_S[i])},{POWER_W[i]}", len(TIME_S))
    marks = write(tmp_path, blocks(row=mark), "marks.csv")
    assert_is_right(read_one(write(tmp_path, rows), marks=marks))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (blocks() + "\n18,22,400", "outside the trace"),
        (blocks(row="10{start:02},10{end:02},{count}"), "--offset"),
        (blocks() + "\n18,17,100", "line 5: the end is before the start"),
        (blocks() + "\n15,17,100", "line 5: the block overlaps"),
        (blocks() + "\n17,18,-1", "line 5: the inferences are not a count"),
        (blocks() + "\n17,18", "line 5: 'inferences' has no usable value"),
        (blocks("start_s,end_s", "{start},{end}"), "--inferences"),
        (blocks("a,b,c"), "needs the columns start_s, end_s and inferences"),
        (blocks(row="16:02:{start:02},16:02:{end:02},{count}"), "the log does not"),
    ],
)
def test_marks_that_are_refused(content, cause, log, tmp_path):
    assert cause in refusal(log, marks=write(tmp_path, content, "marks.csv"))


def test_each_segment_gets_its_own_marks_and_none_may_cross_a_gap(tmp_path):
    path = write(tmp_path, samples(np.r_[TIME_S - 100, TIME_S], np.r_[POWER_W, POWER_W]))
    unmarked, marked = read(path, marks=write(tmp_path, blocks(), "marks.csv"))
    assert unmarked.net_mj is None
    assert_is_right(marked)
    assert read_one(path, marks=tmp_path / "marks.csv", segment=1).net_mj is None
    assert "gap" in refusal(path, marks=write(tmp_path, blocks() + "\n-90,1,5", "marks.csv"))
    assert "--segment" in refusal(path, inferences=700)
    assert_is_right(read_one(path, inferences=700, segment=1))


def test_busy_spans_are_found_under_a_fast_meters_noise(tmp_path):
    power_w = np.repeat(POWER_W, 50) + np.random.default_rng(1).normal(0, 2, 20_000)
    path = write(tmp_path, samples(np.arange(20_000) / 1000, power_w.round(3)))
    result = read_one(path, inferences=700)
    assert len(result.evidence.blocks) == 3
    assert result.net_mj == approx(30, rel=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_a_log_with_one_level_gives_no_net_energy(seed, tmp_path):
    power_w = np.random.default_rng(seed).normal(5, 0.1, 401)
    power_w[200] += seed
    result = read_one(write(tmp_path, samples(np.arange(401) / 20, power_w)), inferences=1000)
    assert result.net_mj is None
    assert result.total_mj == approx(100, rel=0.01)
    assert "--marks" in result.warnings[0]


def test_marks_against_an_energy_counter(tmp_path):
    content = samples(TIME_S + 0.025, np.cumsum(POWER_W) * 0.05).replace("power_w", "energy_j")
    marks = write(tmp_path, blocks(), "marks.csv")
    assert_is_right(read_one(write(tmp_path, content), marks=marks))


@pytest.mark.parametrize(
    ("poll_s", "update_s", "step_j"), [(0.1, 1, 1e-6), (0.07, 0.1, 1e-6), (0.1, 1e-6, 1)]
)
def test_a_counter_that_moves_less_often_than_it_is_polled(poll_s, update_s, step_j, tmp_path):
    edges_s = np.cumsum([0, 3.1, 2.2, 1.9, 2.8, 2.4, 1.7, 2.6, 2.1, 2.3, 2.9, 1.8, 2.5, 3.2])
    energy_j = np.cumsum(np.diff(edges_s, prepend=0) * np.resize([8, 5], len(edges_s)))
    time_s = np.arange(0.55, edges_s[-1], poll_s)
    counted_j = np.interp(time_s // update_s * update_s, edges_s, energy_j) // step_j * step_j
    log = samples(time_s, counted_j).replace("power_w", "energy_j")
    spans_s = edges_s[1:-1].reshape(-1, 2)
    marks = "start_s,end_s,inferences\n" + "".join(f"{a},{b},100\n" for a, b in spans_s)
    result = read_one(write(tmp_path, log), marks=write(tmp_path, marks, "marks.csv"))
    assert result.net_power_w == approx(3, rel=0.03)
    assert result.energy_j == approx(counted_j[-1] - counted_j[0])


@pytest.mark.parametrize(
    ("name", "cell", "inferences"),
    [
        ("n", "{}", 10),
        ("frame_count", "10{}", 10),
        ("detection_count", "3", 10),
        ("dropped_frames", "0", 10),
        ("runs", "7", 70),
        ("num_infer", "7", 70),
    ],
)
def test_only_a_count_of_inferences_counts(name, cell, inferences, tmp_path):
    rows = "".join(f"{2 + i / 10},{2.1 + i / 10},{cell.format(i)}\n" for i in range(10))
    marks = write(tmp_path, f"start_s,end_s,{name}\n{rows}", "marks.csv")
    result = read_one(write(tmp_path, samples(TIME_S, POWER_W)), marks=marks)
    assert result.inferences == inferences


def test_marks_of_several_models_are_not_pooled(tmp_path):
    marks = write(tmp_path, "model,start_s,end_s,inferences\na,2,3,9\nb,4,5,9\n", "marks.csv")
    assert "several models" in refusal(write(tmp_path, samples(TIME_S, POWER_W)), marks=marks)
