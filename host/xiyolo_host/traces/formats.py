"""The formats of log, and recognising one from its content."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xiyolo_estimator.tables.layout import NotATableError
from xiyolo_estimator.tables.source import read_head
from xiyolo_estimator.tflite_graph import has_tflite_mark
from xiyolo_host.tables import HEADER_START
from xiyolo_host.traces import mlperf_tiny, tegrastats, tlog, ulog
from xiyolo_host.traces.log import Log, NotALogError
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.table import read_table


class Format(NamedTuple):
    name: str
    suffix: str
    """Of the files that are tried in a folder."""
    recognises: Callable[[bytes], bool]
    """From a file's first 16 KiB."""
    read: Callable[[Path, LogOptions], Log]


FORMATS = [
    Format("PX4 ULog", ".ulg", ulog.is_ulog, ulog.read_ulog),
    Format("MAVLink .tlog", ".tlog", tlog.is_tlog, tlog.read_tlog),
    Format("MLPerf Tiny", ".bin", mlperf_tiny.is_mlperf_tiny, mlperf_tiny.read_mlperf_tiny),
    Format("tegrastats", ".log", tegrastats.is_tegrastats, tegrastats.read_tegrastats),
]
"""Any other log is taken for a table."""
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *(each.suffix for each in FORMATS))


def read_log(path: Path, options: LogOptions) -> Log:
    head = read_head(path, 2**14)
    _refuse_common_slips(path, head)
    for each in FORMATS:
        if each.recognises(head):
            return each.read(path, options)
    try:
        return read_table(path, options)
    except NotATableError as error:
        others = ", ".join(each.name for each in FORMATS)
        raise NotALogError(f"{error} The other logs that can be read are: {others}.") from error


def _refuse_common_slips(path: Path, head: bytes) -> None:
    if has_tflite_mark(head):
        raise NotALogError(
            f"{path} is a model, not a measurement. Run `xiyolo-host measure {path}`, and name "
            "the folder of run files that it writes."
        )
    if head.startswith(HEADER_START):
        raise NotALogError(
            f"{path} is a table of results, not a log. Name the logs or run files behind it. "
            "`compare` and `report` also take what --json prints."
        )
    if re.match(rb'[\[\s]*\{\s*"', head):
        raise NotALogError(f"{path} is JSON, but no run file. Save its samples as CSV.")
    if head.startswith(b"PK\x03\x04"):
        raise NotALogError(f"{path} is a workbook or a zip archive. Save its samples as CSV UTF-8.")
