"""Reads an MLPerf Tiny energy trace, with the marks and the inference count that lie beside it.

The trace is the byte 0xF1, a float32 sample rate, then float32 microjoules for each sample.
"""

import json
import re
import struct
from pathlib import Path

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.source import read_head, read_pieces
from xiyolo_host.analysis.trace import Blocks
from xiyolo_host.traces.log import Log
from xiyolo_host.traces.marks import share_out
from xiyolo_host.traces.options import LogOptions

_MAX_BYTES = 2**28
_NOTES_BYTES = 2**20


def is_mlperf_tiny(head: bytes) -> bool:
    if len(head) < 13 or head[0] != 0xF1:
        return False
    (rate_hz,) = struct.unpack_from("<f", head, 1)
    return 1 <= rate_hz <= 1e7 and rate_hz == round(rate_hz)


def read_mlperf_tiny(path: Path, options: LogOptions) -> Log:
    content = b"".join(read_pieces(path, max_bytes=_MAX_BYTES))
    values = np.frombuffer(content, "<f4", (len(content) - 1) // 4, offset=1).astype(np.float64)
    rate_hz, energy_uj = values[0], values[1:]
    log = Log(
        (np.arange(len(energy_uj)) + 0.5) / rate_hz,
        energy_uj * (rate_hz * 1e-6),
        source=f"MLPerf Tiny: uJ a sample at {rate_hz:g} Hz",
        sensor="MLPerf Tiny energy monitor",
    )
    marks = _beside(path, re.sub(r"energy\.bin.*", "", path.name) + "timestamps.json")
    if marks and not options.marks_files:
        _add_windows(log, marks, options)
    return log


def _beside(path: Path, name: str) -> Path | None:
    return next((p for end in ("", ".gz") if (p := path.with_name(name + end)).is_file()), None)


def _add_windows(log: Log, marks: Path, options: LogOptions) -> None:
    try:
        # The first mark is the board's start. The others come in pairs.
        start_s, end_s = (
            np.array(json.loads(read_head(marks, _NOTES_BYTES))[1:], float).reshape(-1, 2).T
        )
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise XiyoloError(f"{marks} is not a list of one mark and then pairs of marks.") from error
    if not len(start_s) or not np.all(np.diff(np.c_[start_s, end_s].ravel()) > 0):
        raise XiyoloError(f"{marks} does not hold rising pairs of marks.")
    results = _beside(marks, "results.txt")
    stated = (
        re.findall(rb"# Inferences *: *([1-9]\d{0,9})", read_head(results, _NOTES_BYTES))
        if results
        else []
    )
    if options.inferences:
        log.blocks = share_out(start_s, end_s, options.inferences)
    elif len(stated) == len(start_s):
        log.blocks = Blocks(start_s, end_s, np.array(stated, float))
    else:
        log.warnings.append(
            f"No results.txt says how many inferences ran in the {len(start_s)} windows of "
            f"{marks.name}. Give their total with --inferences."
        )
        return
    log.source += f"; marks {marks.name}"
