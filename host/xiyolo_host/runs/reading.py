"""Reading a run file, whole or cut off."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from xiyolo_agent.stream import FORMAT_VERSION, Record
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.source import read_head, read_pieces
from xiyolo_host.runs.records import check_record
from xiyolo_host.runs.run import Run

MAX_BYTES = 2**30  # months of sampling
MAX_LINE_BYTES = 2**26  # the first line holds the op table
_FIRST_RECORD = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"type"\s*:\s*"(run|header)"')


def is_run_file(path: Path) -> bool:
    return _FIRST_RECORD.match(read_head(path, 256)) is not None


def read_run(path: Path | str) -> Run:
    run = Run(Path(path))
    damaged_line = None
    for number, line in enumerate(_lines(run.path), start=1):
        if not line.strip(b"\0 \t\r"):
            continue
        if damaged_line:
            raise XiyoloError(f"{path} is damaged: line {damaged_line} is no record of a run.")
        try:
            record = json.loads(line)
            _check_format(record, run.path)
            check_record(record)
            run.add(record)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            damaged_line = number  # harmless on the last line, which a crash cuts short
    if not run.header:
        raise XiyoloError(f"{path} is not a run file, or ends before its model was loaded.")
    return run


def _check_format(record: Record, path: Path) -> None:
    if record["type"] in ("run", "header") and record["format"] > FORMAT_VERSION:
        raise XiyoloError(
            f"{path} has run format {record['format']}, and this XiYOLO reads up to "
            f"{FORMAT_VERSION}. Upgrade it."
        )


def _lines(path: Path) -> Iterator[bytes]:
    rest = b""
    for piece in read_pieces(path, max_bytes=MAX_BYTES):
        *lines, rest = (rest + piece).split(b"\n")
        if len(rest) > MAX_LINE_BYTES:
            raise XiyoloError(f"{path} has a line longer than the limit of 64 MiB.")
        yield from lines
    yield rest
