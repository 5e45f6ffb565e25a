"""A child process that talks in lines and never outlives the agent."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Dict, List, Optional, Tuple

from xiyolo_agent.errors import ModelError
from xiyolo_agent.runners.base import Runner, Wait
from xiyolo_agent.system import read_text

_PR_SET_PDEATHSIG = 1
KEPT_LOG_BYTES = 65536


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def last_complaint(log: str) -> str:
    """The last line of stderr that says more than that something failed."""
    lines = [line.strip() for line in log.splitlines() if line.strip() and "INFO" not in line[:8]]
    return next((line for line in reversed(lines) if "Benchmarking failed" not in line), "")


class Child:
    def __init__(
        self,
        command: List[str],
        wait: Wait,
        folder: Optional[str] = None,
        environment: Optional[Dict[str, str]] = None,
    ) -> None:
        self._wait = wait
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=dict(os.environ, **(environment or {})),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self._pipes = (self.process.stdin, self.process.stdout, self.process.stderr)
        self._stdout, self._stderr = self.process.stdout.fileno(), self.process.stderr.fileno()
        self._open = [self._stdout, self._stderr]
        self._received = {self._stdout: b"", self._stderr: b""}

    @property
    def log(self) -> str:
        """The end of what it wrote on stderr."""
        return self._received[self._stderr].decode(errors="replace")

    def send(self, line: str) -> None:
        with suppress(BrokenPipeError):  # the next read tells how it died
            self._pipes[0].write(line.encode() + b"\n")

    def read_line(self, timeout_s: float) -> Optional[str]:
        """The next line of stdout, or None once the child has closed both outputs."""
        deadline_s = time.monotonic() + timeout_s
        while b"\n" not in self._received[self._stdout]:
            if not self._open:
                return None
            readable = self._wait(deadline_s - time.monotonic(), self._open)
            if not readable or time.monotonic() > deadline_s:
                raise ModelError(f"The runner hung: it gave no answer in {timeout_s:.0f} s.")
            for descriptor in readable:
                self._receive(descriptor)
        line, self._received[self._stdout] = self._received[self._stdout].split(b"\n", 1)
        return line.decode(errors="replace")

    def listen(self, seconds: float) -> bool:
        """Keep its outputs flowing for that long. False as soon as it has closed both."""
        deadline_s = time.monotonic() + seconds
        while self._open and time.monotonic() < deadline_s:
            for descriptor in self._wait(deadline_s - time.monotonic(), self._open):
                self._receive(descriptor)
        return bool(self._open)

    def _receive(self, descriptor: int) -> None:
        received = os.read(descriptor, 65536)
        if not received:
            self._open.remove(descriptor)
        self._received[descriptor] += received
        self._received[self._stderr] = self._received[self._stderr][-KEPT_LOG_BYTES:]

    def cause_of_death(self) -> str:
        """Call once `read_line` has given None."""
        code = self.process.wait()
        cause = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit code {code}"
        if code == -signal.SIGKILL:
            cause += ", perhaps out of memory"
        said = last_complaint(self.log)
        return f"{cause}: {said}" if said else cause

    def peak_memory_mb(self) -> Optional[float]:
        peak = re.search(r"VmHWM:\s*(\d+)", read_text(f"/proc/{self.process.pid}/status") or "")
        return int(peak.group(1)) * 1024 / 1e6 if peak else None

    def signal(self, number: int) -> None:
        """To its whole group, as the program may be a script around the real one."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()
        for pipe in self._pipes:
            pipe.close()


class ChildRunner(Runner):
    """Holds the model in a child, so that a delegate that crashes costs one result."""

    _child: Optional[Child] = None

    def _crash(self) -> ModelError:
        assert self._child
        return ModelError(f"The model crashed {self.runtime} ({self._child.cause_of_death()}).")

    def peak_memory_mb(self) -> Optional[float]:
        return self._child.peak_memory_mb() if self._child else None

    def unload(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None


def run_to_end(
    command: List[str], wait: Wait, timeout_s: float = 30.0, folder: Optional[str] = None
) -> Tuple[int, str, str]:
    """A command's exit code (127 if there is no such program), stdout and stderr."""
    try:
        child = Child(command, wait, folder)
    except OSError as error:
        return 127, "", f"{command[0]}: {error.strerror}"
    try:
        output = "\n".join(iter(lambda: child.read_line(timeout_s), None))
        return child.process.wait(), output, child.log
    finally:
        child.kill()
