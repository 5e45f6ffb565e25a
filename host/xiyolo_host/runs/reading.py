"""Reading a run file, whole or cut off."""

import json
import re
from pathlib import Path

from xiyolo_agent.stream import FORMAT_VERSION, Record
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.source import read_head, read_whole_lines
from xiyolo_host.runs.records import fault_of
from xiyolo_host.runs.run import Run

MAX_BYTES = 2**30  # months of sampling
MAX_LINE_BYTES = 2**26  # the first line holds the op table
_OPENING_RECORD = re.compile(rb'"type"\s*:\s*"(run|header)"')
_BLANK_OR_COMMENT = re.compile(rb"(\xef\xbb\xbf)?[\0\s]*(#|//|$)")


def is_run_file(path: Path) -> bool:
    has_its_suffix = path.name.lower().removesuffix(".gz").endswith(".jsonl")
    return has_its_suffix or _OPENING_RECORD.search(read_head(path, 2**12)) is not None


def read_run(path: Path | str, *, opening_only: bool = False) -> Run:
    """`opening_only` stops at the header, which is enough for the op table."""
    run = Run(Path(path))
    pieces = read_whole_lines(run.path, max_bytes=MAX_BYTES, max_line_bytes=MAX_LINE_BYTES)
    damage = None
    for number, line in enumerate((line for piece, _ in pieces for line in piece.splitlines()), 1):
        if opening_only and run.header:
            break
        if _BLANK_OR_COMMENT.match(line):
            continue
        if damage:
            raise XiyoloError(f"{path} is damaged: {damage}. Undo any edit, or copy it again.")
        try:
            record = json.loads(line)
            _check_format(record, run.path)
            if not (fault := fault_of(record)):
                run.add(record)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            fault = "is no record of a run, nor a comment that starts with #"
        # Harmless on the last line, which a crash cuts short.
        damage = fault and f"line {number} {fault}"
    if not run.header:
        raise XiyoloError(f"{path} is not a run file, or ends before its model was loaded.")
    return run


def _check_format(record: Record, path: Path) -> None:
    if record["type"] in ("run", "header") and record["format"] > FORMAT_VERSION:
        raise XiyoloError(
            f"{path} has run format {record['format']}, and this XiYOLO reads up to "
            f"{FORMAT_VERSION}. Upgrade it."
        )
