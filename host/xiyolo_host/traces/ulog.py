"""Reads the battery and the arming state from a PX4 ULog (.ulg)."""

import contextlib
import io
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.source import read_pieces
from xiyolo_host.traces.log import Log, choose_instance
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.supply import MAX_FLIGHT_LOG_BYTES, battery_log

_MOST_DAMAGED_BYTES = 500_000
_ARMING_STATE_ARMED = 2


def is_ulog(head: bytes) -> bool:
    return head.startswith(b"ULog\x01\x12\x35")


class _ULogBytes(io.BytesIO):
    """Keeps pyulog from searching damaged bytes for ever.

    It steps back by the length that a message claims, which at the file's end is more than it read.
    """

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._size, self._steps_back = len(content), 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_CUR and offset < 0:
            self._steps_back += 1
            if self._steps_back > _MOST_DAMAGED_BYTES:
                raise EOFError("no message found")
            if self.tell() >= self._size:
                return self.tell()
        return super().seek(offset, whence)


def read_ulog(path: Path, options: LogOptions) -> Log:
    import pyulog

    content = _ULogBytes(b"".join(read_pieces(path, max_bytes=MAX_FLIGHT_LOG_BYTES)))
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints what it thinks of a file
            ulog = pyulog.ULog(content, ["battery_status", "actuator_armed", "vehicle_status"])
        topics = {(topic.name, topic.multi_id): topic.data for topic in ulog.data_list}
    except Exception as error:  # pyulog lets out whatever damaged bytes cause
        raise XiyoloError(f"{path} is a damaged ULog ({error!r}). Download it again.") from error
    batteries = {
        str(number): data
        for (name, number), data in topics.items()
        if name == "battery_status" and {"timestamp", "voltage_v", "current_a"} <= data.keys()
        if (data["voltage_v"] > 0).any()
    }
    if not batteries:
        raise XiyoloError(f"{path} is a ULog with no battery_status of a connected battery.")
    chosen = choose_instance(path, batteries, options.instance, "batteries", "--battery")
    data, name = batteries[chosen], f"battery_status {chosen}"
    volts, amps = data["voltage_v"].astype(float), data["current_a"].astype(float)
    log = battery_log(path, f"PX4 {name}", data["timestamp"] / 1e6, volts, amps)
    log.source = f"PX4 ULog: time in us, power {name} voltage_v x current_a"
    for topic, key, armed in (
        ("vehicle_status", "arming_state", _ARMING_STATE_ARMED),
        ("actuator_armed", "armed", 1),
    ):
        if {"timestamp", key} <= (state := topics.get((topic, 0), {})).keys():
            log.arming = list(zip(state["timestamp"] / 1e6, state[key] == armed, strict=True))
    if ulog.file_corruption:
        log.warnings.append("Parts of the ULog are damaged, and were left out.")
    return log
