"""Net energy from energy counters that step coarsely, or late."""

import numpy as np
import pytest

from benchmarks.replay.counters import NET_MJ, Counter, Schedule, replay_counter
from tests.analysis.traces import LOAD_W, jittered, recorded
from tests.traces.logs import read_one
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.traces.counter import trace_of_counter

STALE = Counter(poll_s=0.105, update_s=0.1)


def errors_and_misses(folder, counter, schedule):
    results = [replay_counter(folder, counter, schedule, seed) for seed in range(20_000, 20_008)]
    errors = [result.net_mj / NET_MJ - 1 for result in results]
    return errors, sum(not each.net_mj_low < NET_MJ < each.net_mj_high for each in results)


@pytest.mark.parametrize(
    ("counter", "schedule"),
    [
        (STALE, Schedule(8, 2.5)),
        (STALE, Schedule(1, 20)),
        (Counter(poll_s=0.208, update_s=0.1), Schedule(8, 2.5)),
        (Counter(poll_s=0.1, step_j=1), Schedule(8, 2.5)),
        (Counter(poll_s=0.1, step_j=7.5), Schedule(16, 2.5)),
    ],
)
def test_a_coarse_counter_gives_the_true_energy(counter, schedule, tmp_path):
    errors, misses = errors_and_misses(tmp_path, counter, schedule)
    assert np.sqrt(np.mean(np.square(errors))) < 0.03
    assert misses <= 1


@pytest.mark.parametrize("counter", [Counter(0.102, update_s=0.1), Counter(0.1, step_j=7.3)])
def test_steps_that_fall_alike_in_every_cycle_widen_the_interval(counter, tmp_path):
    assert errors_and_misses(tmp_path, counter, Schedule(8, 2.5, jitter=0))[1] <= 1


def test_late_steps_are_not_found_as_busy_spans(tmp_path):
    marked = replay_counter(tmp_path, STALE, Schedule(8, 2.5), seed=20_000)
    found = read_one(tmp_path / "counter.csv", inferences=marked.inferences)
    assert len(found.evidence.blocks) == 8
    assert found.net_mj_low < NET_MJ < found.net_mj_high


@pytest.mark.parametrize("sensor", [{"tau_s": 0.5}, {"window_s": 1.0}])
def test_a_counter_that_adds_up_a_slow_sensor(sensor):
    blocks = jittered(8, 2.5)
    trace, _ = recorded(blocks, interval_s=0.1, **sensor)
    counted = trace_of_counter(trace.time_s, 0.1 * trace.power_w.cumsum())
    assert summarise("m", counted, blocks).net_power_w == pytest.approx(LOAD_W, rel=0.01)
