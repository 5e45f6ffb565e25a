"""Writing a run file as its records arrive."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from xiyolo_agent.stream import Record
from xiyolo_host.runs.run import Run

_HASH_DIGITS = 12


def run_files_of(folder: Path, model_sha256: str) -> list[Path]:
    """The runs of one model, newest first."""
    paths = folder.glob(f"*.{model_sha256[:_HASH_DIGITS]}.*.jsonl")
    return sorted(paths, key=lambda path: path.name.split(".")[-2], reverse=True)


class RunWriter:
    """`run` holds what has been written, so a live result is the replay of the file."""

    def __init__(self, folder: Path, model_name: str, model_sha256: str) -> None:
        stem = Path(model_name).name.removesuffix(".tflite")
        safe_stem = re.sub(r"[^A-Za-z0-9@_-]+", "_", stem).strip("-_")[:60] or "model"
        moment = datetime.now(UTC).strftime("%Y%m%dT%H%M%S-%f")
        self.run = Run(folder / f"{safe_stem}.{model_sha256[:_HASH_DIGITS]}.{moment}.jsonl")
        self._file = self.run.path.open("xb", buffering=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if not self.run.request:  # a full disk took not even its first line
            self.run.path.unlink()

    def append(self, record: Record) -> None:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        try:
            while line:
                line = line[self._file.write(line) :]
            if record["type"] == "end":
                os.fsync(self._file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.run.path)) from error
        self.run.add(record)
