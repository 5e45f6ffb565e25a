"""The one MAVLink decoder. It only listens: nothing here can build a message."""

import struct
from typing import Iterator, List, NamedTuple

SYS_STATUS = 1
HEARTBEAT = 0

# The VOXL's pipes carry the C struct mavlink_message_t, not wire frames.
PIPE_RECORD_BYTES = 291
_PIPE_HEADER = struct.Struct("<2xBB3xBBHB")
_MAGIC_V1, _MAGIC_V2 = 0xFE, 0xFD
_PAYLOAD_BYTES = {HEARTBEAT: 9, SYS_STATUS: 31}


class Message(NamedTuple):
    message_id: int
    system_id: int
    component_id: int
    payload: bytes


def _message(message_id: int, system_id: int, component_id: int, payload: bytes) -> Message:
    # MAVLink 2 cuts the zeros off a payload's end.
    padded = payload.ljust(_PAYLOAD_BYTES[message_id], b"\0")
    return Message(message_id, system_id, component_id, padded)


class PipeDecoder:
    """Gives the messages that the agent reads, from bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._rest = b""

    def decode(self, received: bytes) -> List[Message]:
        records = self._rest + received
        whole_bytes = len(records) - len(records) % PIPE_RECORD_BYTES
        self._rest = records[whole_bytes:]
        return list(self._messages(records, whole_bytes))

    @staticmethod
    def _messages(records: bytes, whole_bytes: int) -> Iterator[Message]:
        for start in range(0, whole_bytes, PIPE_RECORD_BYTES):
            magic, length, system, component, low, high = _PIPE_HEADER.unpack_from(records, start)
            message_id = low | high << 16
            if message_id in _PAYLOAD_BYTES and magic in (_MAGIC_V1, _MAGIC_V2):
                payload_start = start + _PIPE_HEADER.size
                payload = records[payload_start : payload_start + length]
                yield _message(message_id, system, component, payload)
