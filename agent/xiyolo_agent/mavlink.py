"""The one MAVLink decoder. It only listens: nothing here can build a message."""

import re
import struct
from typing import Iterator, List, NamedTuple

SYS_STATUS = 1
HEARTBEAT = 0
NOT_AN_AUTOPILOT = 8
ARMED_BIT = 0x80
UNKNOWN_MV = 65535

# The VOXL's pipes carry the C struct mavlink_message_t, not wire frames.
PIPE_RECORD_BYTES = 291
_PIPE_HEADER = struct.Struct("<2xBB3xBBHB")
_MAGIC_V1, _MAGIC_V2 = 0xFE, 0xFD
_PAYLOAD_BYTES = {HEARTBEAT: 9, SYS_STATUS: 31}

_CRC_EXTRA = {HEARTBEAT: bytes([50]), SYS_STATUS: bytes([124])}
# Magic, length, [two flags,] sequence, system, component, id. The look-ahead lets a false header
# overlap a true one.
_WANTED_HEADER = re.compile(
    rb"(?=(\xfd[\x01-\x40][\x00\x01].{4}[\x00\x01]\x00\x00|\xfe[\x01-\x40].{3}[\x00\x01]))",
    re.DOTALL,
)
_LONGEST_HEADER_BYTES = 10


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


def _checksum(content: bytes) -> int:
    """CRC-16/MCRF4XX."""
    crc = 0xFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x8408 if crc & 1 else 0)
    return crc


class WireDecoder:
    """The same from a serial line's frames, of MAVLink 1 or 2, with any noise between them."""

    def __init__(self) -> None:
        self._rest = b""

    def decode(self, received: bytes) -> List[Message]:
        stream, position = self._rest + received, 0
        messages: List[Message] = []
        # Other messages cannot be checked, so their lengths are not trusted to skip them by.
        for header in _WANTED_HEADER.finditer(stream):
            start, payload_start = header.span(1)
            if start < position:
                continue
            end = payload_start + stream[start + 1] + 2
            if end > len(stream):
                self._rest = stream[start:]
                return messages
            ids_start = start + (5 if stream[start] == _MAGIC_V2 else 3)
            system, component, message_id = stream[ids_start : ids_start + 3]
            checksum = _checksum(stream[start + 1 : end - 2] + _CRC_EXTRA[message_id])
            if stream[end - 2 : end] == struct.pack("<H", checksum):
                payload = stream[payload_start : end - 2]
                messages.append(_message(message_id, system, component, payload))
                position = end
        self._rest = stream[max(position, len(stream) - _LONGEST_HEADER_BYTES + 1) :]
        return messages
