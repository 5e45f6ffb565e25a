"""The board's system files. XIYOLO_SYSTEM_ROOT moves them, for the simulator and for tests."""

import os
from pathlib import Path
from typing import Optional, Union


def system_path(absolute_path: str) -> Path:
    return Path(os.environ.get("XIYOLO_SYSTEM_ROOT", "") + absolute_path)


def read_text(path: Union[str, Path]) -> Optional[str]:
    """A small file's text, or None: any sysfs file may be missing or fail to read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip("\0 \n")
    except OSError:
        return None


def read_number(path: Union[str, Path]) -> Optional[float]:
    try:
        return float(read_text(path) or "")
    except ValueError:
        return None
