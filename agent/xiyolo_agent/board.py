"""Which machine this is."""

import hashlib
import os
import re

from xiyolo_agent.stream import Record
from xiyolo_agent.system import read_text, system_path

MOST_THREADS = 4  # on a VOXL 2, eight threads are twice as slow as four


def is_voxl() -> bool:
    return system_path("/etc/modalai").is_dir()


def default_threads() -> int:
    return MOST_THREADS if is_voxl() else min(MOST_THREADS, os.cpu_count() or 1)


def describe_board() -> Record:
    system = os.uname()
    processor = re.search(r"^model name\s*: (.+)", read_text("/proc/cpuinfo") or "", re.MULTILINE)
    name = read_text(system_path("/proc/device-tree/model")) or (processor and processor.group(1))
    # Boards flashed from one image share a machine-id, so the chip's serial number comes first.
    identity = (
        read_text(system_path("/sys/devices/soc0/serial_number"))
        or read_text(system_path("/proc/device-tree/serial-number"))
        or f"{read_text(system_path('/etc/machine-id'))} {system.nodename}"
    )
    return {
        "board": "VOXL 2" if is_voxl() else name or system.machine,
        "board_id": hashlib.sha256(f"xiyolo {identity}".encode()).hexdigest()[:12],
        "kernel": f"{system.sysname} {system.release} {system.machine}",
    }
