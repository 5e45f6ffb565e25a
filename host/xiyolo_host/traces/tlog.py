"""Reads the battery and the arming state from MAVLink telemetry (.tlog)."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from xiyolo_agent.mavlink import ARMED_BIT, NOT_AN_AUTOPILOT, UNKNOWN_MV
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.source import read_pieces
from xiyolo_host.traces.log import Clock, Log, choose_instance
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.supply import MAX_FLIGHT_LOG_BYTES, battery_log

# A record is a big-endian Unix time in microseconds, then a MAVLink 1 or 2 frame.
_RECORD = re.compile(rb"\x00[\x00-\x0f].{6}[\xfd\xfe]", re.DOTALL)
# The frames of HEARTBEAT, SYS_STATUS and BATTERY_STATUS. Their checksums weed out look-alikes.
_FRAME = re.compile(
    rb"\xfe(?=.{4}[\x00\x01\x93])|\xfd(?=.[\x00\x01].{4}[\x00\x01\x93]\x00\x00)", re.DOTALL
)


def is_tlog(head: bytes) -> bool:
    return _RECORD.match(head) is not None


def read_tlog(path: Path, options: LogOptions) -> Log:
    # Keyed by vehicle, then by battery id; None is SYS_STATUS, which reports the main battery.
    samples: dict[int, dict[int | None, list[tuple[float, float, float]]]]
    samples = defaultdict(lambda: defaultdict(list))
    arming = defaultdict(list)
    for time_s, message in _messages(b"".join(read_pieces(path, max_bytes=MAX_FLIGHT_LOG_BYTES))):
        vehicle, kind = message.get_srcSystem(), message.get_type()
        if kind == "HEARTBEAT":
            if message.get_srcComponent() == 1 and message.autopilot != NOT_AN_AUTOPILOT:
                arming[vehicle].append((time_s, bool(message.base_mode & ARMED_BIT)))
            continue
        is_main = kind == "SYS_STATUS"
        cells = [message.voltage_battery] if is_main else message.voltages + message.voltages_ext
        volts = sum(cell for cell in cells if cell != UNKNOWN_MV) / 1000
        amps = -1 if message.current_battery == -1 else message.current_battery / 100
        samples[vehicle][None if is_main else message.id].append((time_s, volts, amps))

    batteries: dict[str, tuple[int, int | None]] = {}
    for vehicle, streams in samples.items():
        prefix = f"{vehicle}:" if len(samples) > 1 else ""
        ids = [key for key in streams if key is not None]
        if len(ids) > 1:
            batteries |= {f"{prefix}{key}": (vehicle, key) for key in ids}
        else:
            fullest = max(streams, key=lambda key: sum(row[2] > 0 for row in streams[key]))
            batteries[f"{prefix}{ids[0] if ids else 0}"] = (vehicle, fullest)
    if not batteries:
        raise XiyoloError(f"{path} is a MAVLink log with no SYS_STATUS or BATTERY_STATUS in it.")
    chosen = choose_instance(path, batteries, options.instance, "batteries", "--battery")
    vehicle, key = batteries[chosen]
    rows = np.array(samples[vehicle][key])
    first_s = float(rows[0, 0])
    name = "SYS_STATUS" if key is None else f"BATTERY_STATUS {key}"
    log = battery_log(path, f"MAVLink {name}", rows[:, 0] - first_s, rows[:, 1], rows[:, 2])
    log.source = f"MAVLink log: time in Unix us, power {name} voltage in mV x current in cA"
    log.clock = Clock(first_s, first_s)
    log.arming = [(time_s - first_s, is_armed) for time_s, is_armed in arming[vehicle]]
    return log


def _messages(content: bytes) -> Iterator[tuple[float, Any]]:
    from pymavlink.dialects.v20 import common

    decoder = common.MAVLink(None)
    for match in _FRAME.finditer(content, 8):
        start = match.start()
        overhead = 8 if match[0] == b"\xfe" else 12 + 13 * content[start + 2]
        frame = bytearray(content[start : start + content[start + 1] + overhead])
        with contextlib.suppress(common.MAVError):
            yield int.from_bytes(content[start - 8 : start]) / 1e6, decoder.decode(frame)
