import numpy as np
from pytest import approx

from tests.traces.logs import read, read_one, refusal, samples, write


def test_late_and_failed_reads_are_weighted_by_time(tmp_path):
    time_s = np.r_[0, np.arange(1, 50) / 5 + np.random.default_rng(0).uniform(-0.05, 0.05, 49), 10]
    power_w = ["" if index in (7, 30) else 5 for index in range(51)]
    result = read_one(write(tmp_path, samples(time_s, power_w)))
    assert result.energy_j == approx(50)
    assert result.warnings == ("2 of 51 samples lack a time or a value.",)


def test_a_densely_sampled_spike_counts_for_its_time(tmp_path):
    for slow_s in (1, 5):
        time_s = np.r_[np.arange(101) / 1000, 0.101 + slow_s * np.arange(11)]
        result = read_one(write(tmp_path, samples(time_s, [100] * 101 + [1] * 11)))
        assert result.energy_j == approx(10 + 0.0505 + 10 * slow_s)


def test_gaps_split_a_log(tmp_path):
    path = write(tmp_path, samples([0, 1, 2, 3, 100, 200, 201, 202, 203], [2] * 5 + [4] * 4))
    first, second = read(path)
    assert (first.segment, first.energy_j, first.details["start_s"]) == ("1 of 2", 6, 0)
    assert (second.segment, second.energy_j, second.details["start_s"]) == ("2 of 2", 12, 200)
    assert read_one(path, segment=2).energy_j == 12
    assert read_one(path, max_gap_s=150).duration_s == 203
    assert "only 2" in refusal(path, segment=3)


def test_runs_appended_with_a_new_clock_are_not_shuffled_together(tmp_path):
    path = write(tmp_path, samples([0, 1, 2, 3] * 2, [2] * 4 + [4] * 4))
    assert [result.energy_j for result in read(path)] == [6, 12]


def test_rows_a_little_out_of_order_are_sorted(tmp_path):
    time_s = [0, 1, 2, 4, 3, 5, 6, 7, 8]
    assert read_one(write(tmp_path, samples(time_s, time_s))).energy_j == 32


def test_samples_under_a_coarse_clock_count_alike(tmp_path):
    power_w = np.tile([1, 9, 9, 9, 1], 20) * np.random.default_rng(0).uniform(0.1, 2, 100)
    result = read_one(write(tmp_path, samples(np.arange(100) // 5, power_w)))
    assert result.mean_power_w == approx(power_w.mean(), rel=0.01)


def test_a_counter_gives_exactly_its_rise_however_uneven_its_samples(tmp_path):
    time_s, energy_j = np.cumsum(np.random.default_rng(1).uniform(0.1, 1, (2, 200)), axis=1)
    path = write(tmp_path, samples(time_s, energy_j).replace("power_w", "energy_j"))
    assert read_one(path, gain=1.1).energy_j == approx(1.1 * (energy_j[-1] - energy_j[0]))


def test_too_little_and_too_much(tmp_path):
    assert "no two samples" in refusal(write(tmp_path, samples([0], [5])))
    path = write(tmp_path, samples(range(1002), [5] * 1002))
    assert "limit of 1,000" in refusal(path, max_gap_s=0.5)
