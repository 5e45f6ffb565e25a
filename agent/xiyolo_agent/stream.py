"""JSON lines, out to the host or a file and in from the host. docs/run-files.md lists them."""

import json
import os
import time
from collections import deque
from typing import IO, Any, Deque, Dict

from xiyolo_agent.errors import AgentError

FORMAT_VERSION = 1
# Each side speaks every second, so a longer silence means that the link or the peer is gone.
SILENCE_LIMIT_S = 8.0

Record = Dict[str, Any]


class Output:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def emit(self, record_type: str, **values: Any) -> None:
        # Flushed line by line, so that a crash or a dropped link loses nothing.
        self._file.write(json.dumps(dict(type=record_type, **values), separators=(",", ":")) + "\n")
        self._file.flush()

    def emit_error(self, error: AgentError) -> None:
        self.emit("error", kind=error.kind, message=str(error))


class HostLink:
    """The host's commands. Its pings only show that it is still there."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.commands: Deque[Record] = deque()
        self._partial = b""
        self._heard_s = time.monotonic()

    def receive(self) -> None:
        """Call when the descriptor is readable."""
        received = os.read(self.descriptor, 65536)
        if not received:
            raise EOFError
        self._heard_s = time.monotonic()
        *lines, self._partial = (self._partial + received).split(b"\n")
        commands = (json.loads(line) for line in lines)
        self.commands.extend(command for command in commands if command["type"] != "ping")

    def check_heard(self, now_s: float) -> None:
        if now_s - self._heard_s > SILENCE_LIMIT_S:
            raise AgentError(f"The agent heard nothing from the host for {SILENCE_LIMIT_S:g} s.")
