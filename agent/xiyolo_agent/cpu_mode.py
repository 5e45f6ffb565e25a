"""The CPU mode. A disarmed VOXL slows itself down ("pitmode"), which flight never does."""

import re
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager
from typing import Iterator, List, Optional

from xiyolo_agent.board import is_voxl
from xiyolo_agent.errors import ArmedError
from xiyolo_agent.health import cpu_clusters
from xiyolo_agent.runners.base import Wait
from xiyolo_agent.runners.child import run_to_end
from xiyolo_agent.system import read_number, read_text, system_path

SETTER = "voxl-set-cpu-mode"
PITMODE = "pitmode"
CONFIRM_WITHIN_S = 2.0
NEAR_TOP = 0.9
_SAVED_FILES = ("scaling_governor", "scaling_max_freq", "scaling_min_freq")


class CpuMode:
    """`wanted` is `flight`, `performance` or `keep`. Only a VOXL's mode is ever changed."""

    def __init__(self, wanted: str, wait: Wait) -> None:
        self._wait = wait
        self._clusters = list(cpu_clusters().values())
        self._change = wanted != "keep" and is_voxl() and bool(shutil.which(SETTER))
        self._mode = "performance" if wanted == "performance" else flight_mode()

    @contextmanager
    def held(self) -> Iterator[None]:
        if not self._change:
            yield
            return
        # A shell restores the mode when its stdin closes, so even a killed agent leaves no trace.
        # Sent a line, it sets the flight mode: pitmode's clocks must not return to an armed drone.
        script = f"trap '' HUP INT TERM; read _ && exec {SETTER} {_setter_word(flight_mode())}"
        restorer = subprocess.Popen(
            ["sh", "-c", "; ".join([script, *self._restoring_commands()])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        line = b""
        try:
            run_to_end([SETTER, _setter_word(self._mode)], self._wait)
            yield
        except ArmedError:
            line = b"armed\n"
            raise
        finally:
            restorer.communicate(line)

    def confirm(self) -> Optional[str]:
        """The mode as the clocks show it."""
        governor = self._governor()
        if not is_voxl():
            return governor
        if not self._reaches_top_clock():
            return PITMODE
        if governor == "performance" or all(self._near_top("scaling_min_freq")):
            return "performance"
        return "auto" if self._mode == "performance" else self._mode

    def _governor(self) -> Optional[str]:
        governors = {read_text(cluster / "scaling_governor") for cluster in self._clusters}
        return "+".join(sorted(filter(None, governors))) or None

    def _near_top(self, file_name: str) -> List[bool]:
        return [
            (read_number(cluster / file_name) or 0)
            >= NEAR_TOP * (read_number(cluster / "cpuinfo_max_freq") or float("inf"))
            for cluster in self._clusters
        ]

    def _reaches_top_clock(self) -> bool:
        """Whether no cluster is capped, and a busy one gets to its top."""
        deadline_s = time.monotonic() + CONFIRM_WITHIN_S
        while self._clusters and time.monotonic() < deadline_s:
            # The first cluster is the small cores, which say little of the speed.
            fast_cores = self._near_top("scaling_cur_freq")[len(self._clusters) > 1 :]
            if any(fast_cores) and all(self._near_top("scaling_max_freq")):
                return True
            sum(range(500000))
            self._wait(0.0, [])
        return False

    def _restoring_commands(self) -> List[str]:
        mode = {"performance": "perf", "powersave": "powersave"}.get(self._governor() or "", "auto")
        paths = (cluster / name for cluster in self._clusters for name in _SAVED_FILES)
        saved = ((str(path), read_text(path)) for path in paths)
        writes = [f"echo {shlex.quote(text)} > {shlex.quote(path)}" for path, text in saved if text]
        return [f"{SETTER} {mode}", *writes]


def _setter_word(mode: str) -> str:
    return "perf" if mode == "performance" else mode


def flight_mode() -> str:
    settings = read_text(system_path("/etc/modalai/voxl-cpu-monitor.conf")) or ""
    governor = re.search(r'"normal_governor"\s*:\s*"(\w+)"', settings)
    return governor.group(1) if governor else "auto"
