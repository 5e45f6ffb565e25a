"""Errors against the energy counter on the recorded GPU traces, and the time that analysis takes.

python -m benchmarks.measurement.real_traces
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measurement.simulation import planned_blocks, simulate
from xiyolo_host.analysis.summary import summarise
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.simulation.scenario import NOISES

GPU_TRACES = Path(__file__).resolve().parents[2] / "data" / "gpu-traces"


def read_case(case: str) -> tuple[Trace, Blocks]:
    power, marks = (
        np.loadtxt(GPU_TRACES / case / name, delimiter=",", skiprows=1, ndmin=2).T.copy()
        for name in ("power.csv", "marks.csv")
    )
    return Trace(*power), Blocks(*marks)


def print_errors() -> None:
    print("| Case | Window mean, net | Net | Total | Covers |\n|---|---|---|---|---|")
    for truth in pd.read_csv(GPU_TRACES / "truth.csv").to_dict("records"):
        found = summarise("", *read_case(truth["case"])).to_json()
        cells, covers = [f"{100 * (truth['window_mean_net_mj'] / truth['net_mj'] - 1):+.1f}"], True
        for name in ("net_mj", "total_mj"):
            error, half_width = found[name] - truth[name], found[f"{name}_high"] - found[name]
            cells.append(f"{100 * error / truth[name]:+.2f} ± {100 * half_width / truth[name]:.1f}")
            covers &= abs(error) <= half_width
        print(f"| {truth['case']} | {' | '.join(cells)} | {'yes' if covers else 'no'} |")


def fast_meter(samples: int) -> tuple[Trace, Blocks]:
    """100 kHz, with a mark for each inference of 0.25 ms, in blocks of 2 s."""
    time_s = np.arange(samples) / 1e5
    start_s = np.arange(0, time_s[-1] - 1, 0.00025)
    start_s = start_s[start_s % 4 >= 2]
    power_w = 1 + (time_s % 4 >= 2) + np.random.default_rng(0).normal(0, 0.1, samples)
    return Trace(time_s, power_w), Blocks(start_s, start_s + 0.00025, np.ones(len(start_s)))


def print_times() -> None:
    print("\n| Input | Marks | Analysis, CPU s |\n|---|---|---|")
    inputs = {}
    for hours in (1, 10):
        blocks = planned_blocks(3600 * hours, seed=0)
        trace = simulate(NOISES["typical"], 1.5, blocks, 3600 * hours, seed=0)
        inputs[f"{hours} h at 5 Hz"] = trace, blocks
    for samples in (10**6, 10**7):
        inputs[f"{samples:,} samples at 100 kHz"] = fast_meter(samples)
    for name, (trace, blocks) in inputs.items():
        before_s = time.process_time()
        summarise("", trace, blocks)
        print(f"| {name} | {len(blocks):,} | {time.process_time() - before_s:.2f} |")


if __name__ == "__main__":
    print_errors()
    print_times()
