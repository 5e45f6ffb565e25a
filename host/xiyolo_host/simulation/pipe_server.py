"""The server's side of a VOXL's MAVLink pipe."""

import json
import os
import struct
from contextlib import suppress
from pathlib import Path

from xiyolo_agent.mavlink import HEARTBEAT, PIPE_RECORD_BYTES, SYS_STATUS

_QUADROTOR, _PX4 = 2, 12


def pipe_record(message_id: int, payload: bytes, component_id: int = 1) -> bytes:
    """A mavlink_message_t from system 1, with the payload's trailing zeros cut as on the wire."""
    payload = payload.rstrip(b"\0") or b"\0"
    header = struct.pack("<2xBB3xBB", 0xFD, len(payload), 1, component_id)
    return (header + message_id.to_bytes(3, "little") + payload).ljust(PIPE_RECORD_BYTES, b"\0")


def heartbeat(armed: bool = False) -> bytes:
    return pipe_record(HEARTBEAT, struct.pack("<4x5B", _QUADROTOR, _PX4, 0x80 * armed, 3, 3))


def sys_status(voltage_mv: int, current_10ma: int, charge_percent: int = -1) -> bytes:
    payload = struct.pack("<14xHh12xb", voltage_mv, current_10ma, charge_percent)
    return pipe_record(SYS_STATUS, payload)


class PipeServer:
    def __init__(self, folder: Path, server_name: str) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        info = {"name": folder.name, "type": "mavlink_message_t", "server_name": server_name}
        (folder / "info").write_text(json.dumps(info))
        os.mkfifo(folder / "request")
        self._requests = os.open(folder / "request", os.O_RDWR | os.O_NONBLOCK)
        self._clients: dict[Path, int | None] = {}

    def publish(self, records: bytes) -> None:
        """Take in new clients, and send to those that have opened their end."""
        with suppress(BlockingIOError):
            for name in os.read(self._requests, 4096).decode().split("\0")[:-1]:
                os.mkfifo(self._folder / name)
                self._clients[self._folder / name] = None
        for path, descriptor in list(self._clients.items()):
            try:
                descriptor = descriptor or os.open(path, os.O_WRONLY | os.O_NONBLOCK)
                self._clients[path] = descriptor
                os.write(descriptor, records)
            except BrokenPipeError:
                self._remove(path)
            except OSError:
                continue  # it has not opened its end yet, or its pipe is full

    def close(self) -> None:
        for path in list(self._clients):
            self._remove(path)
        os.close(self._requests)
        (self._folder / "request").unlink()

    def _remove(self, path: Path) -> None:
        if descriptor := self._clients.pop(path):
            os.close(descriptor)
        path.unlink()
