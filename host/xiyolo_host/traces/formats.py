"""Recognises a log's format from its content."""

from pathlib import Path

from xiyolo_estimator.tables.source import read_head
from xiyolo_host.traces.flight import is_tlog, is_ulog, read_tlog, read_ulog
from xiyolo_host.traces.log import Log
from xiyolo_host.traces.mlperf_tiny import is_mlperf_tiny, read_mlperf_tiny
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.table import read_table
from xiyolo_host.traces.tegrastats import is_tegrastats, read_tegrastats

_READERS = [
    (is_ulog, read_ulog),
    (is_tlog, read_tlog),
    (is_mlperf_tiny, read_mlperf_tiny),
    (is_tegrastats, read_tegrastats),
]


def read_log(path: Path, options: LogOptions) -> Log:
    head = read_head(path, 2**14)
    read = next((read for recognises, read in _READERS if recognises(head)), read_table)
    return read(path, options)
