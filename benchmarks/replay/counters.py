"""Error and coverage of net energy from simulated energy counters, most of them coarse.

python -m benchmarks.replay.counters [--seeds 100] [--first-seed 0]
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xiyolo_host import LogOptions, Result, replay

IDLE_W, LOAD_W, LATENCY_S = 5.0, 3.0, 0.02
NET_MJ = 1000 * LOAD_W * LATENCY_S
_GRID_S = 0.01


class Counter(NamedTuple):
    poll_s: float
    update_s: float = 1e-3
    step_j: float = 1e-6


class Schedule(NamedTuple):
    blocks: int
    block_s: float
    jitter: float = 0.3


COUNTERS = {
    "Fine, as RAPL": Counter(0.1),
    "Steps of 1 J": Counter(0.1, step_j=1),
    "Steps of 1 mWh": Counter(0.1, step_j=3.6),
    "Steps of 7.5 J, a short block's net energy": Counter(0.1, step_j=7.5),
    "Steps of 1 mWh, polled each second": Counter(1, step_j=3.6),
    "Moves each 100 ms, polled at 95 ms": Counter(0.095, 0.1),
    "Moves each 100 ms, polled at 105 ms": Counter(0.105, 0.1),
    "Moves each 100 ms, polled at 208 ms": Counter(0.208, 0.1),
    "Moves each second, polled at 100 ms": Counter(0.1, 1),
}
SCHEDULES = {
    "8 blocks of 2.5 s ± 30%": Schedule(8, 2.5),
    "8 of exactly 2.5 s": Schedule(8, 2.5, jitter=0),
    "One of 20 s": Schedule(1, 20),
}


def replay_counter(folder: Path, counter: Counter, schedule: Schedule, seed: int) -> Result:
    """Of a board with noise and wander in its power, whose counter starts at a random phase."""
    random = np.random.default_rng(seed)
    lengths_s = schedule.block_s * (
        1 + schedule.jitter * random.uniform(-1, 1, 2 * schedule.blocks + 1)
    )
    *edges_s, last_s = np.cumsum(np.round(lengths_s / LATENCY_S)) * LATENCY_S
    grid_s = np.arange(0, last_s, _GRID_S)
    power_w = IDLE_W + LOAD_W * (np.searchsorted(edges_s, grid_s - _GRID_S / 2) % 2)
    power_w += random.normal(0, 0.2, len(grid_s)) + random.normal(0, 5e-4, len(grid_s)).cumsum()
    energy_j = random.uniform(100, 200) + _GRID_S * power_w.cumsum()

    time_s = np.arange(counter.update_s, grid_s[-1], counter.poll_s)
    time_s += random.uniform(0, counter.poll_s / 100, len(time_s))
    updated_s = time_s - (time_s + random.random()) % counter.update_s
    counted_j = np.interp(updated_s, grid_s, energy_j) // counter.step_j * counter.step_j
    start_s, end_s = np.reshape(edges_s, (-1, 2)).T
    log, marks = folder / "counter.csv", folder / "marks.csv"
    for path, header, columns in (
        (log, "time_s,energy_j", (time_s, counted_j)),
        (marks, "start_s,end_s,inferences", (start_s, end_s, (end_s - start_s) / LATENCY_S)),
    ):
        np.savetxt(path, np.transpose(columns), "%.6f", ",", header=header, comments="")
    return replay(log, LogOptions(marks=marks))[0]


def score(results: list[Result]) -> str:
    """RMS error / coverage / median half-width, in per cent. A result with no figure is a miss."""
    net, low, high = np.array([(r.net_mj, r.net_mj_low, r.net_mj_high) for r in results], float).T
    rms = np.sqrt(np.nanmean((net / NET_MJ - 1) ** 2))
    coverage = np.mean((low < NET_MJ) & (high > NET_MJ))
    return f"{100 * rms:.1f} / {100 * coverage:.0f} / {100 * np.nanmedian(high - net) / NET_MJ:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    count, first = vars(parser.parse_args()).values()
    print("Simulated. RMS error of net energy / coverage / median half-width, in %.\n")
    print(f"| Counter | {' | '.join(SCHEDULES)} |\n|{'---|' * (len(SCHEDULES) + 1)}")
    with tempfile.TemporaryDirectory() as folder:
        for name, counter in COUNTERS.items():
            seeds = range(first, first + count)
            cells = [
                score([replay_counter(Path(folder), counter, schedule, seed) for seed in seeds])
                for schedule in SCHEDULES.values()
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
