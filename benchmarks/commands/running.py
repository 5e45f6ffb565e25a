"""Timing some code in a new process, in an empty folder, as a user's first run would be."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.sshd import loopback_sshd

_REPEATS, _REPEAT_UNDER_S = 3, 1.5
_IMPORT = "importlib._bootstrap:"


class Time(NamedTuple):
    wall_s: float
    cpu_s: float
    """With that of child processes, so on `sim` with the device's."""


@dataclass(frozen=True)
class Timing:
    process: Time
    call: Time
    """Without start-up and the imports that the caller writes."""
    peak_mb: float
    stacks: dict[str, float]

    @property
    def import_share(self) -> float:
        return sum(s for stack, s in self.stacks.items() if _IMPORT in stack) / self.process.wall_s

    def work_share(self, work: str) -> float:
        """Of the process's time, that under a `module:function` which matches `work`."""
        return sum(s for stack, s in self.stacks.items() if _is(work, stack)) / self.process.wall_s

    def rest(self, work: str) -> Counter[str]:
        """Seconds that are not `work`, by the innermost functions of ours."""
        seconds: Counter[str] = Counter()
        for stack, stack_s in self.stacks.items():
            if not _is(work, stack):
                seconds[_place(stack)] += stack_s
        seconds["Python's start and exit"] = self.process.wall_s - sum(self.stacks.values())
        return seconds


def best_timing(imports: str, code: str, python: str | Path = sys.executable) -> Timing:
    """The quickest of three runs, or one run if it is long. `SSH` in `code` is a new board."""
    timings = [_time_once(imports, code, python)]
    while len(timings) < _REPEATS and timings[0].process.wall_s < _REPEAT_UNDER_S:
        timings.append(_time_once(imports, code, python))
    return min(timings, key=lambda timing: timing.process.wall_s)


def _is(work: str, stack: str) -> bool:
    return bool(re.search(work, stack)) and _IMPORT not in stack


def _place(stack: str) -> str:
    library = re.findall(r" ((?!xiyolo_|__main__|None)\w+)\S*:<module>", stack)
    ours = " ".join(re.findall(r"xiyolo_\S+", stack)[-1 if library else -2 :])
    return f"{ours} imports {library[0]}" if library else ours


def _time_once(imports: str, code: str, python: str | Path) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        places = {name: f"{folder}/{name}" for name in ("XDG_CONFIG_HOME", "XIYOLO_HOME")}
        places |= {"XIYOLO_LOCK_FILE": f"{folder}/lock"}
        with _board(folder, places) if "SSH" in code else nullcontext("SSH") as name:
            report, log = folder / "probe.json", folder / "output.txt"
            probe = Path(__file__).with_name("probe.py")
            command = [python, probe, report, imports, code.replace("SSH", name)]
            variables = os.environ | places | {"HOME": scratch}
            started_s = time.perf_counter()
            with log.open("w") as output:
                streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
                child = subprocess.Popen(command, cwd=folder, env=variables, **streams)
            _, status, usage = os.wait4(child.pid, 0)
            process = Time(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime)
        if status:
            raise SystemExit(f"This failed: {code}\n{log.read_text()[-3000:]}")
        found = json.loads(report.read_bytes())
    return Timing(process, Time(**found["call"]), found["peak_mb"], found["stacks"])


@contextmanager
def _board(folder: Path, places: dict[str, str]) -> Iterator[str]:
    """This machine behind an sshd on loopback, with a file for a sensor. Yields its name."""
    chip = folder / "root/sys/class/hwmon/hwmon0"
    chip.mkdir(parents=True)
    (chip / "name").write_text("ina226")
    (chip / "power1_input").write_text("5000000")
    with loopback_sshd(folder / "sshd", places | {"XIYOLO_SYSTEM_ROOT": folder / "root"}) as sshd:
        devices = Path(places["XDG_CONFIG_HOME"], "xiyolo/devices.toml")
        devices.parent.mkdir(parents=True)
        devices.write_text(
            f"[board]\nhost = '{sshd.address}'\nidentity = '{sshd.identity}'\n"
            f"accept_new_host_key = true\npython = '{sys.executable}'\n"
        )
        yield "board"
