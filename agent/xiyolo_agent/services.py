"""Other programs whose work would be counted as the model's."""

import os
import time
from pathlib import Path
from typing import Dict, Optional

from xiyolo_agent.errors import AgentError
from xiyolo_agent.runners.base import Wait
from xiyolo_agent.system import read_text, system_path

VENDOR_SERVER = "voxl-tflite-server"
_COMM_BYTES = 15
INFERRING_CORES = 0.05  # with no client it only waits for one


def _cpu_seconds(process: Path) -> Optional[float]:
    fields = (read_text(process / "stat") or "").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else None


def busy_cores(wait: Wait, name: Optional[str] = None, seconds: float = 0.5) -> Dict[str, float]:
    """How many cores each program keeps busy, or only the one of that name."""
    names = {path: read_text(path / "comm") for path in system_path("/proc").glob("[0-9]*")}
    before_s = {
        path: _cpu_seconds(path)
        for path, found in names.items()
        if name is None or found == name[:_COMM_BYTES]
    }
    if not before_s:
        return {}
    start_s = time.monotonic()
    wait(seconds, [])
    cores: Dict[str, float] = {}
    for path, then_s in before_s.items():
        now_s, program = _cpu_seconds(path), name or names[path] or path.name
        if then_s is not None and now_s is not None:
            cores[program] = cores.get(program, 0) + (now_s - then_s) / (time.monotonic() - start_s)
    return cores


def check_vendor_server(wait: Wait) -> None:
    if busy_cores(wait, VENDOR_SERVER).get(VENDOR_SERVER, 0) > INFERRING_CORES:
        raise AgentError(
            f"{VENDOR_SERVER} is running a model of its own. "
            f"Stop it with: systemctl stop {VENDOR_SERVER}"
        )
