"""Reads the output of tegrastats, the Jetsons' monitor."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.cells import is_date
from xiyolo_estimator.tables.source import read_whole_lines
from xiyolo_host.traces.dates import read_date_cells
from xiyolo_host.traces.log import Log
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.times import Times, times_at_interval, times_of_dates, times_of_numbers

_START = re.compile(rb"RAM \d+/\d+MB ")
_RAIL = re.compile(rb" ([A-Z][A-Z0-9_]*) \d+(?:mW\b|/\d+(?![\w/]))")
# The rails that make up a module's input. Any other rail is a part of one of these.
_TOTALS = [
    ["VDD_IN"],
    ["POM_5V_IN"],
    ["VIN"],
    ["VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"],  # AGX Orin
    ["GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"],  # AGX Xavier
]


def is_tegrastats(head: bytes) -> bool:
    return _START.search(head) is not None


def read_tegrastats(path: Path, options: LogOptions) -> Log:
    stamps: list[bytes] = []
    power_mw: list[Floats] = []
    rails: list[str] = []
    for text, _ in read_whole_lines(path):
        lines = [line for line in text.splitlines() if _START.search(line)]
        if not lines:
            continue
        rails = rails or _choose_rails(path, lines[(len(lines) - 1) // 2], options.columns("power"))
        stamps += [line[: line.find(b"RAM")][:60] for line in lines]
        power_mw.append(np.sum([_read_rail(rail, lines) for rail in rails], axis=0))
    times = _times(path, stamps, options)
    unit = options.unit("power")
    total = " + ".join(rails)
    return Log(
        times.seconds,
        np.concatenate(power_mw) * (unit.size if unit else 1e-3),
        source=f"tegrastats: time {times.description}, "
        f"power {total} in {unit.symbol if unit else 'mW'}",
        sensor=f"tegrastats {total}",
        clock=times.clock,
    )


def _choose_rails(path: Path, line: bytes, wanted: list[str]) -> list[str]:
    present = [name.decode() for name in _RAIL.findall(line)]
    if not present:
        raise XiyoloError(f"{path} is tegrastats output with no power rails. Run it with sudo.")
    for rails in [[name.upper() for name in wanted]] if wanted else _TOTALS:
        if set(rails) <= set(present):
            return rails
    raise XiyoloError(
        f"{path} has no rail {' or '.join(wanted) or 'known to be the total'}. Its rails are "
        f"{', '.join(present)}. Choose with --power-column (repeat it to add rails up)."
    )


def _read_rail(rail: str, lines: list[bytes]) -> Floats:
    """The present value, not the running mean after it. A line cut off before it gives NaN."""
    find = re.compile(rf" {rail} (\d{{1,12}})[m/]".encode()).search
    return np.array([float(match[1]) if (match := find(line)) else np.nan for line in lines])


def _times(path: Path, stamps: list[bytes], options: LogOptions) -> Times:
    cells = np.array([stamp.strip(b"\xef\xbb\xbf []:,;|-\t") for stamp in stamps])
    usual = cells[len(cells) // 2].decode(errors="replace")
    if options.interval_s or not usual:
        return times_at_interval(path, len(cells), options)
    if is_date(usual):
        return times_of_dates(read_date_cells(cells), "stamps")
    numbers = pd.to_numeric([cell.decode("latin-1") for cell in cells], errors="coerce")
    return times_of_numbers(path, np.array(numbers, float), "the stamps", None, options)
