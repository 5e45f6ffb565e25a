"""Error and coverage of each protocol on simulated boards.

python -m benchmarks.measurement.scenarios [--seeds 1000] [--first-seed 0] [--table NAME]
"""

import argparse
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from benchmarks.measurement import protocols
from benchmarks.measurement.protocols import Outcome, Trial
from xiyolo_host.simulation.scenario import NOISES

Protocol = Callable[[Trial], Outcome]
_EARLIER_RUNS = 100
_remembered = cache(protocols.remembered_response)


def _with_memory(trial: Trial, seconds: float) -> Outcome:
    known = _remembered(trial._replace(seed=trial.seed % _EARLIER_RUNS))
    return protocols.blocks_for(trial, seconds, known)


_RIVALS: dict[str, Protocol] = {
    "One window, 70 s": partial(protocols.one_window, seconds=70),
    "Median of five, 68 s": protocols.median_of_five,
    "Repeated windows, 68 s": protocols.repeated_windows,
    "Careful window, 70 s": partial(protocols.careful_window, seconds=70),
}
TABLES: dict[str, tuple[list[tuple[str, float]], dict[str, Protocol]]] = {
    "typical": (
        [("typical", 1.5)],
        {
            "XiYOLO, 60 s": partial(protocols.blocks_for, seconds=60),
            "XiYOLO, 120 s": partial(protocols.blocks_for, seconds=120),
            "Careful window, 120 s": partial(protocols.careful_window, seconds=120),
            "XiYOLO, sensor remembered, 24 s": partial(_with_memory, seconds=24),
            "XiYOLO, sensor remembered, 35 s": partial(_with_memory, seconds=35),
        },
    ),
    "rivals": (
        [(name, load_w) for name in NOISES for load_w in (0.5, 1.5, 4)],
        _RIVALS | {"XiYOLO, 35 s": partial(protocols.blocks_for, seconds=35)},
    ),
    "stopping": (
        [("quiet", 4), ("typical", 1.5), ("busy", 4)],
        {"To 5%": partial(protocols.blocks_until, tolerance_percent=5, max_seconds=300)},
    ),
    "precise": (
        [("typical", 1.5)],
        {"To 2%": partial(protocols.blocks_until, tolerance_percent=2, max_seconds=600)},
    ),
}


def score(protocol: Protocol, scenario: str, load_w: float, seeds: range) -> str:
    """RMS error and coverage in per cent, and the median time where it varies."""
    outcomes = [protocol(Trial(NOISES[scenario], load_w, seed)) for seed in seeds]
    watts, half_widths_w, seconds = np.array(outcomes).T
    rms = 100 * np.sqrt(np.mean((watts / load_w - 1) ** 2))
    coverage = 100 * np.mean(np.abs(watts - load_w) <= half_widths_w)
    time = f" in {np.median(seconds):.0f} s" if np.ptp(seconds) else ""
    return f"{rms:.2f} / {coverage:.1f}{time}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--table", choices=TABLES, action="append")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(f"Simulated, seeds {seeds[0]} to {seeds[-1]}. RMS error of net energy / coverage, in %.")
    for table in arguments.table or TABLES:
        boards, columns = TABLES[table]
        print(f"\n| Board, load | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for scenario, load_w in boards:
            cells = [score(protocol, scenario, load_w, seeds) for protocol in columns.values()]
            print(f"| {scenario}, +{load_w} W | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
