from itertools import islice

import numpy as np

from xiyolo_agent.schedule import cycles
from xiyolo_host.analysis.stopping import meets_tolerance, should_refit
from xiyolo_host.results import Result


def test_blocks_are_jittered_around_their_length_and_repeatable():
    plan = list(islice(cycles(2.0, seed=7), 200))
    assert plan == list(islice(cycles(2.0, seed=7), 200))
    assert 1.4 <= np.min(plan) < 1.45
    assert 2.55 < np.max(plan) <= 2.6


def test_looks_begin_at_six_blocks_and_grow_apart():
    looks = [0]
    for done in range(1, 31):
        if should_refit(done, looks[-1]):
            looks.append(done)
    assert looks == [0, 6, 8, 10, 12, 15, 18, 22, 27]


def test_tolerance_is_the_half_width_of_net_energy():
    result = Result("m", net_mj=100, net_mj_low=96, net_mj_high=104)
    assert meets_tolerance(result, 5)
    assert not meets_tolerance(result, 3)
    assert not meets_tolerance(Result("m", total_mj=100), 50)
