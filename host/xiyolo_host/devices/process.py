"""A program on a device that talks in JSON lines. No wait for it is unbounded."""

import json
import queue
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, Self

from xiyolo_agent.stream import SILENCE_LIMIT_S, Record
from xiyolo_estimator.errors import XiyoloError

PING_PERIOD_S = 1.0
FAREWELL_S = 5.0
_KEPT_STDERR_BYTES = 4000


class DeviceError(XiyoloError):
    """The device or the link to it failed, so no further model can be measured."""


def checked(record: Record) -> Record:
    """The record, unless it is the agent's report of a failure."""
    if record["type"] == "error":
        raise (XiyoloError if record["kind"] == "model" else DeviceError)(record["message"])
    return record


class Pipes(NamedTuple):
    write: Callable[[bytes], object]
    end_input: Callable[[], object]
    stdout: Iterable[bytes]
    stderr: Iterable[bytes]
    release: Callable[[], object]


class Process:
    """Threads do the reading and writing, as either can block for good on a dead link."""

    def __init__(self, device_name: str, pipes: Pipes, *, pinged: bool = False) -> None:
        self._device_name, self._pipes, self._pinged = device_name, pipes, pinged
        self._outgoing: queue.Queue[bytes | None] = queue.Queue()
        self._incoming: queue.Queue[Record | None] = queue.Queue()
        self._stderr = b""
        self._heard_s = monotonic()
        jobs = (self._write, self._read_stdout, self._read_stderr)
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The end of its input tells the program to clean up and leave."""
        self._outgoing.put(None)
        try:
            if monotonic() - self._heard_s < SILENCE_LIMIT_S:
                self._threads[1].join(FAREWELL_S)
        finally:
            self._pipes.release()

    def send(self, record: Record) -> None:
        self.send_bytes(json.dumps(record).encode() + b"\n")

    def send_bytes(self, content: bytes) -> None:
        self._outgoing.put(content)

    def receive(self) -> Record:
        """The next record but for pings. Raises DeviceError if the program is gone or silent."""
        while True:
            try:
                record = self._incoming.get(timeout=SILENCE_LIMIT_S)
            except queue.Empty:
                raise DeviceError(
                    f"{self._device_name} has been silent for {SILENCE_LIMIT_S:g} s. Check the "
                    "link and the board's power, then run the same command again."
                ) from None
            if record is None:
                self._incoming.put(None)
                raise DeviceError(self._cause_of_end())
            if record["type"] != "ping":
                return record

    def _cause_of_end(self) -> str:
        self._threads[2].join(1.0)
        if said := self._stderr.decode(errors="replace").strip():
            return f"The agent on {self._device_name} ended: {said.splitlines()[-1]}"
        return (
            f"The link to {self._device_name} dropped, or its agent was killed. "
            "Run the same command again."
        )

    def _write(self) -> None:
        with suppress(OSError, EOFError, ValueError):  # the reader reports a dead link
            while True:
                try:
                    content = self._outgoing.get(timeout=PING_PERIOD_S if self._pinged else None)
                except queue.Empty:
                    content = b'{"type": "ping"}\n'
                if content is None:
                    self._pipes.end_input()
                    return
                self._pipes.write(content)

    def _read_stdout(self) -> None:
        with suppress(OSError, EOFError, ValueError):
            for line in self._pipes.stdout:
                self._heard_s = monotonic()
                # A login script may print a banner, and a dying program half a line.
                with suppress(ValueError):
                    record = json.loads(line)
                    if isinstance(record, dict) and "type" in record:
                        self._incoming.put(record)
        self._incoming.put(None)

    def _read_stderr(self) -> None:
        with suppress(OSError, EOFError, ValueError):
            for line in self._pipes.stderr:
                self._stderr = (self._stderr + line)[-_KEPT_STDERR_BYTES:]
