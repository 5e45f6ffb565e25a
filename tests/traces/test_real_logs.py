"""Real logs give the figures that were worked out for them by other means."""

import gzip

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.shared_data import ROOT, shared_data
from tests.traces.logs import read, read_one, refusal, write

FIGURES = {
    "ina219_three_runs.csv": (
        {},
        [(1441, 2.158, 1.7964), (3838, 6.245, 1.7836), (3225, 7.22, 1.7548)],
    ),
    "ina3221_jetson.csv": ({}, [(2540, 29.956, 5.1499)]),
    "pmic_pi5_mislabelled.csv": ({"power_unit": "W"}, [(876, 33.661, 4.1657)]),
    "monsoon_python_mobilenetv2.csv": ({}, [(14893, 2.977, 0.9685)]),
    "monsoon_powertool_decimal_comma.csv": ({}, [(1505, 30.08, 0.99105)]),
    "tegrastats_timestamped.log": ({}, [(103, 105, 12.847)]),
    "tegrastats_nano.txt": ({"interval_s": 0.25}, [(114, 28.25, 4.4648)]),
    "nvidia_smi.csv": ({}, [(163, 16.281, 61.28)]),
    "ppk2_thread_radio.csv": ({"voltage_v": 3.3}, [(107375, 1.0737, 0.027263 * 3.3)]),
    "mlperf_tiny_kws/trace1-energy.bin": ({}, [(66560, 66.56, 0.051086)]),
}


def power_trace(name):
    return shared_data(f"power-traces/{name}")


@pytest.mark.parametrize("is_gzipped", [False, True])
@pytest.mark.parametrize("name", FIGURES)
def test_samples_duration_and_mean_power(name, is_gzipped, tmp_path):
    options, expected = FIGURES[name]
    path = power_trace(name)
    if is_gzipped:
        path = write(tmp_path, gzip.compress(path.read_bytes(), 1), "no-extension")
    found = [(r.details["samples"], r.duration_s, r.mean_power_w) for r in read(path, **options)]
    assert np.array(found) == approx(np.array(expected), rel=2e-4)


def test_a_gap_is_not_bridged():
    results = read(power_trace("ina226_pi4_idle.csv"))
    duration_s = sum(result.duration_s for result in results)
    assert [result.segment for result in results] == ["1 of 2", "2 of 2"]
    assert duration_s == 11003 - 1116
    assert sum(result.energy_j for result in results) / duration_s == approx(2.1708, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("power-traces/ppk2_thread_radio.csv", "--voltage"),
        ("power-traces/tegrastats_nano.txt", "--interval"),
        ("flight-logs/sample_log_small.ulg", "--battery"),
    ],
)
def test_what_a_log_leaves_open_names_its_flag(name, flag):
    assert flag in refusal(shared_data(name))


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("pmic_pi5_mislabelled.csv", "--power-unit W"),
        ("monsoon_python_mobilenetv2.csv", "--time-unit us"),
    ],
)
def test_a_mislabelled_unit_is_pointed_out(name, flag):
    assert flag in read_one(power_trace(name)).warnings[0]


def test_mlperf_tiny_gives_the_official_energy():
    result = read_one(power_trace("mlperf_tiny_kws/trace1-energy.bin"))
    assert result.inferences == 550
    assert result.total_mj == approx(5.230273, rel=1e-3)


def test_marks_of_one_row_an_inference_in_unix_microseconds():
    marks = power_trace("monsoon_python_mobilenetv2.inferences.csv")
    result = read_one(power_trace("monsoon_python_mobilenetv2.csv"), marks=marks)
    durations_ms = pd.read_csv(marks).duration_us / 1000
    assert result.inferences == 297
    assert result.latency_ms == approx(durations_ms.mean(), rel=1e-3)
    assert result.latency_p50_ms == approx(durations_ms.median(), rel=1e-3)
    assert result.total_mj / result.latency_ms == approx(1.203, rel=0.02)


def test_tlog_is_split_at_arming_and_at_its_gap():
    path = shared_data("flight-logs/flight.tlog")
    bridged, split = read(path, max_gap_s=20), read(path)
    assert sum(result.energy_j for result in bridged) == approx(74958, rel=1e-4)
    assert sum(result.duration_s for result in split) == approx(1049.5 - 18.6, abs=0.1)
    assert split[0].details["log_mean_voltage_v"] == approx(11.030, abs=1e-3)
    assert split[0].details["log_mean_current_a"] == approx(7.413, abs=1e-3)
    assert sum(result.segment.startswith("armed") for result in split) == 7
    assert all(result.mean_power_w < 6 for result in split if "disarmed" in result.segment)


@pytest.mark.parametrize(("battery", "volts", "amps"), [(0, 23.388, 0.289), (1, 49.751, 1.503)])
def test_ulog_keeps_its_batteries_apart(battery, volts, amps):
    armed, disarmed = read(shared_data("flight-logs/sample_log_small.ulg"), instance=battery)
    assert (armed.segment, disarmed.segment) == ("armed 1", "disarmed 1")
    assert armed.duration_s + disarmed.duration_s == approx(6, abs=0.01)
    assert armed.details["log_mean_voltage_v"] == approx(volts, abs=1e-3)
    assert armed.details["log_mean_current_a"] == approx(amps, abs=1e-3)


@pytest.mark.parametrize("case", ["a013-blocks", "yolo12m-640-blocks", "yolo12n-640-long"])
def test_busy_spans_are_found_without_marks(case):
    folder = ROOT / "data" / "gpu-traces"
    truth = pd.read_csv(folder / "truth.csv", index_col="case").loc[case]
    marks = pd.read_csv(folder / case / "marks.csv")
    result = read_one(folder / case / "power.csv", inferences=int(marks.inferences.sum()))
    assert len(result.evidence.blocks) == len(marks)
    assert result.net_mj == approx(truth.net_mj, rel=0.02)
    assert result.total_mj == approx(truth.total_mj, rel=0.02)
