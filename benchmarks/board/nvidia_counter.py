"""`measure --device local --delegate gpu` against an NVIDIA card's own energy counter.

    python -m benchmarks.board.nvidia_counter [MODEL] [--card INDEX] [--out DIR]

It needs the card's Vulkan driver, and the EGL and GL loaders. It has not yet run on a card.
"""

import argparse
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xiyolo_agent.sensors.nvml import NvmlSensor
from xiyolo_agent.stream import Record
from xiyolo_host.devices.device import find_device
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.measuring.sweep import measure
from xiyolo_host.results import Result
from xiyolo_host.runs.reading import read_run

MOST_ERROR_PERCENT = 2.0
POLL_S = 0.01
MARGIN_S = 0.3  # the counter steps every 100 ms, so a block's energy may show after its end


def counter_net_mj(
    time_s: Sequence[float], energy_j: Sequence[float], blocks: Sequence[Record]
) -> float:
    """The energy of the blocks, less what the gaps between them say idling would have taken."""
    edges_s = np.ravel([(b["start_s"] - MARGIN_S, b["end_s"] + MARGIN_S) for b in blocks])
    lengths_s, energies_j = np.diff(edges_s), np.diff(np.interp(edges_s, time_s, energy_j))
    idle_w = energies_j[1::2].sum() / lengths_s[1::2].sum()
    net_j = energies_j[::2].sum() - idle_w * lengths_s[::2].sum()
    return float(1000 * net_j / sum(block["inferences"] for block in blocks))


def compare_with_counter(model: str, out: Path, card: int = 0) -> tuple[Result, float]:
    """The result, and the net energy of an inference by the counter."""
    sensor, done = NvmlSensor(str(card)), threading.Event()
    time_s: list[float] = []
    energy_j: list[float] = []

    def follow_counter() -> None:
        while not done.wait(POLL_S):
            reading_j = sensor.energy_j()
            if energy_j[-1:] != [reading_j]:
                time_s.append(time.monotonic())
                energy_j.append(reading_j)

    follower = threading.Thread(target=follow_counter)
    follower.start()
    try:
        device = find_device("local", sensor=f"nvml:{card}")
        settings = Settings("gpu", tolerance_percent=1.0, max_seconds=120)
        (result,) = measure(model, device, settings, out=out, again=True)
    finally:
        done.set()
        follower.join()
    if result.error or not result.run_file:
        sys.exit(f"Error: {result.error}")
    return result, counter_net_mj(time_s, energy_j, read_run(result.run_file).blocks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="xiyolo-n")
    parser.add_argument("--card", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/nvidia-counter"))
    arguments = parser.parse_args()
    result, counter_mj = compare_with_counter(arguments.model, arguments.out, arguments.card)
    if result.net_mj is None:
        sys.exit(f"Error: no net energy. {' '.join(result.warnings)}")
    error_percent = 100 * (result.net_mj / counter_mj - 1)
    print(f"{result.delegate} on {result.conditions.accelerator}; run file {result.run_file}")
    print(f"measure {result.net_mj:.3f} mJ, counter {counter_mj:.3f} mJ: {error_percent:+.2f}%")
    sys.exit(abs(error_percent) > MOST_ERROR_PERCENT)


if __name__ == "__main__":
    main()
