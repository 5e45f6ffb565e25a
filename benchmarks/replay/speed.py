"""Times `replay` against `pandas.read_csv`, on generated logs.

python -m benchmarks.replay.speed [--rows 10000000] [--repeats 3]
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

RATE_HZ = 5000
PIECE_ROWS = 200_000
TIMED_CALL = """
import sys, time
{imports}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""
READ_CSV = TIMED_CALL.format(imports="import pandas", call="pandas.read_csv(sys.argv[1])")
REPLAY = TIMED_CALL.format(
    imports="import xiyolo_host.traces.results; from xiyolo_host import LogOptions, replay",
    call="error = replay(sys.argv[1], LogOptions(marks=sys.argv[2:]))[0].error\n"
    "assert not error, error",
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: bytes


def run(*arguments: object, exit_code: int = 0) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        stdout = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code, command
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_s, usage.ru_maxrss / 1024, stdout)


def best(repeats: int, *jobs: Callable[[], Cost]) -> list[list[Cost]]:
    """Each job's runs, quickest first. The jobs take turns, so that they share any slow spell."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [sorted(costs) for costs in zip(*rounds, strict=True)]


def write_log(path: Path, rows: int, rate_hz: float, has_dates: bool = False) -> Path:
    """Loads of 2 s in every 4 s under noise. Returns the path of their marks."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("time_s,power_w\n")
        for first in range(0, rows, PIECE_ROWS):
            time_s = np.arange(first, min(rows, first + PIECE_ROWS)) / rate_hz
            power_w = 4 + 2 * (time_s % 4 >= 2) + rng.normal(0, 0.1, len(time_s))
            stamps = time_s.round(4).tolist()
            if has_dates:
                dates = np.datetime64("2025-04-24") + (time_s * 1e6).astype("timedelta64[us]")
                stamps = dates.astype(str).tolist()
            file.writelines(map("{},{:.4f}\n".format, stamps, power_w.tolist()))
    marks = path.with_suffix(".marks")
    spans = (f"{start},{start + 2},97\n" for start in range(2, int(rows / rate_hz) - 3, 4))
    marks.write_text("start_s,end_s,inferences\n" + "".join(spans))
    return marks


def compare(label: str, repeats: int, log: Path, marks: Path | None = None) -> None:
    flags = ["--marks", marks] if marks else []
    pandas, command, python = best(
        repeats,
        partial(run, "-c", READ_CSV, log),
        partial(run, "-m", "xiyolo_host", "replay", log, *flags, "--json"),
        partial(run, "-c", REPLAY, log, *flags[1:]),
    )
    load_s, call_s = (min(float(cost.stdout) for cost in costs) for costs in (pandas, python))
    print(
        f"| {label} | {load_s:.2f} | {call_s:.2f} ({call_s / load_s:.2f}x) "
        f"| {pandas[0].wall_s:.2f} "
        f"| {command[0].wall_s:.2f} ({command[0].wall_s / pandas[0].wall_s:.2f}x) "
        f"| {command[0].cpu_s:.2f} ({command[0].cpu_s / pandas[0].cpu_s:.2f}x) "
        f"| {command[0].peak_mb:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    rows, repeats = vars(parser.parse_args()).values()
    print(
        "| Log | `read_csv()` s | `replay()` s | Python running `read_csv` s "
        "| `xiyolo-host replay` s | its CPU s | its peak MB |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        write_log(log, rows // 10, RATE_HZ)
        compare(f"{rows // 10:,} rows", repeats, log)
        marks = write_log(log, rows, RATE_HZ)
        compare(f"{rows:,} rows", repeats, log)
        compare(f"{rows:,} rows, with marks", repeats, log, marks)
        write_log(log, rows, RATE_HZ, has_dates=True)
        compare(f"{rows:,} rows, dates", 1, log)
        marks = write_log(log, 5 * 3600, 5)
        compare("an hour of 5 Hz blocks, with marks", repeats, log, marks)
        log.write_bytes(gzip.compress(b"time_s,power_w\n") + gzip.compress(b"1,5\n" * 2**22) * 640)
        refusal = run("-m", "xiyolo_host", "replay", log, exit_code=1)
        print(f"\nA gzip bomb of 10 GiB is refused in {refusal.wall_s:.2f} s.")


if __name__ == "__main__":
    main()
