import ctypes.util

import pytest

from benchmarks.board.nvidia_counter import MOST_ERROR_PERCENT, compare_with_counter, counter_net_mj


def test_the_counters_net_energy_leaves_idle_out():
    time_s = [step / 10 for step in range(121)]
    blocks = [{"start_s": s, "end_s": s + 2, "inferences": 100} for s in (2, 6)]
    busy_s = [sum(min(max(t - block["start_s"], 0), 2) for block in blocks) for t in time_s]
    energy_j = [1e6 + 100 * t + 25 * busy for t, busy in zip(time_s, busy_s, strict=True)]
    assert counter_net_mj(time_s, energy_j, blocks) == pytest.approx(500)


@pytest.mark.gpu
@pytest.mark.skipif(not ctypes.util.find_library("nvidia-ml"), reason="needs an NVIDIA GPU")
def test_a_real_card_agrees_with_its_energy_counter(tmp_path):
    result, counter_mj = compare_with_counter("xiyolo-n", tmp_path)
    assert result.delegate == "gpu"
    assert result.net_mj == pytest.approx(counter_mj, rel=MOST_ERROR_PERCENT / 100)
