import json
import os
import pty
import select
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymavlink.dialects.v10 import common as mavlink1
from pymavlink.dialects.v20 import common as mavlink2

from tests.board.autopilot import BATTERY_STATUS
from tests.board.toolchain import compile_program
from xiyolo_agent.errors import AgentError
from xiyolo_agent.mavlink import PipeDecoder, WireDecoder
from xiyolo_agent.sensors import open_sensor
from xiyolo_agent.sensors.autopilot import AutopilotSensor
from xiyolo_host.simulation.pipe_server import heartbeat, sys_status


def _read_until(sensor, is_done):
    samples, deadline_s = [], time.monotonic() + 30
    while not is_done(samples):
        assert time.monotonic() < deadline_s
        time.sleep(sensor.period_s)
        samples += sensor.read(time.monotonic())
    return samples


def _frames(dialect, voltage_mv=12340, current_10ma=56, armed=False, signed=False):
    """A heartbeat, an attitude and a status, from pymavlink."""
    link = dialect.MAVLink(None, srcSystem=7, srcComponent=1)
    link.signing.secret_key, link.signing.sign_outgoing = bytes(32), signed
    messages = [
        link.heartbeat_encode(2, 12, 0x80 * armed, 0, 3),
        link.attitude_encode(1, 0.1, 0.2, 0.3, 0, 0, 0),
        link.sys_status_encode(1, 1, 1, 250, voltage_mv, current_10ma, 0, 0, 0, 0, 0, 0, 0),
    ]
    return b"".join(message.pack(link) for message in messages)


@pytest.mark.parametrize(
    ("dialect", "signed"), [(mavlink1, False), (mavlink2, False), (mavlink2, True)]
)
def test_serial_reads_pymavlinks_frames_and_never_writes(dialect, signed):
    autopilot, port = pty.openpty()
    sensor = open_sensor(f"serial:{os.ttyname(port)}@921600")
    os.write(autopilot, b"\xfd\xfe boot text\r\n" + _frames(dialect, signed=signed))
    (sample,) = _read_until(sensor, bool)
    assert sample[1:] == (pytest.approx(12.34 * 0.56), 12.34)
    assert sensor.vehicle.heartbeat_s and not sensor.vehicle.armed
    os.write(autopilot, _frames(dialect, armed=True, signed=signed))
    _read_until(sensor, lambda _: sensor.vehicle.armed)
    assert not select.select([autopilot], [], [], 0.1)[0]
    os.close(autopilot)
    with pytest.raises(AgentError, match="was disconnected"):
        _read_until(sensor, lambda _: False)
    sensor.close()
    os.close(port)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("serial", r"PORT\[@BAUD\]"),
        ("serial:/dev/null@fast", r"PORT\[@BAUD\]"),
        ("serial:/dev/null@0", r"PORT\[@BAUD\]"),
        ("serial:/missing/port", r"cannot open /missing/port \(No such file"),
        ("serial:/dev/null", "cannot open /dev/null"),
    ],
)
def test_a_wrong_serial_port_is_explained(choice, message):
    with pytest.raises(AgentError, match=message):
        open_sensor(choice)


_FRAMES = _frames(mavlink2) + _frames(mavlink1) + _frames(mavlink2, signed=True)
_NOISE = st.lists(st.sampled_from([0xFD, 0xFE, 0, 0, 1, 9, 31]) | st.integers(0, 255)).map(bytes)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(before=_NOISE, after=_NOISE, piece_bytes=st.integers(1, 80))
def test_noise_around_frames_loses_none_and_adds_none(before, after, piece_bytes):
    stream, decoder = before + _FRAMES + after, WireDecoder()
    pieces = (stream[start : start + piece_bytes] for start in range(0, len(stream), piece_bytes))
    messages = [message for piece in pieces for message in decoder.decode(piece)]
    assert messages == WireDecoder().decode(_FRAMES)
    assert [message[:3] for message in messages] == [(0, 7, 1), (1, 7, 1)] * 3


def test_no_damaged_bit_gives_a_wrong_message():
    frames = _frames(mavlink2)
    sound = WireDecoder().decode(frames)
    for bit in range(8 * len(frames)):
        damaged = bytearray(frames)
        damaged[bit // 8] ^= 1 << bit % 8
        messages = WireDecoder().decode(bytes(damaged) + bytes(80))
        assert messages and set(messages) <= set(sound)


class _Replayed(AutopilotSensor):
    def receive(self):
        return PipeDecoder().decode(self.records)

    def powers_w(self, readings):
        """Of (volts, amperes) at 10 Hz, with None for those dropped."""
        for poll, (voltage_v, current_a) in enumerate(readings):
            self.records = heartbeat() + sys_status(round(1000 * voltage_v), int(100 * current_a))
            samples = self.read(poll / 10)
            yield samples[0].power_w if samples else None


def test_the_filters_recovery_from_a_zero_is_dropped():
    voltage_v, current_a, readings = 12.0, 0.505, []
    for poll in range(60):
        is_sound = poll != 10
        voltage_v += (12.0 * is_sound - voltage_v) / 11
        current_a += (0.505 * is_sound - current_a) / 6
        readings.append((voltage_v, current_a))
    sensor = _Replayed("filtered")
    kept_w = [power_w for power_w in sensor.powers_w(readings) if power_w]
    assert kept_w == pytest.approx([6.0] * (60 - sensor.dropped), rel=0.011)
    assert 0 < sensor.dropped < 30


def test_unfiltered_zeros_and_a_sag_under_load_cost_no_other_reading():
    readings = [(12, 0.5), (0, 0), (12, 0.5), (11.5, 1.0), (12, 0.5)]
    assert list(_Replayed("raw").powers_w(readings)) == [6, None, 6, 11.5, 6]


def test_px4_gives_unfiltered_readings_once_each_on_our_clock(board):
    sensor, start_s = open_sensor("px4"), time.monotonic()
    samples = _read_until(sensor, lambda samples: len(samples) == 5)
    sensor.close()
    assert sensor.name == "px4 (Power Module)"
    assert {round(sample.power_w, 2) for sample in samples} <= {5.0, 5.05}
    times_s = [sample.time_s for sample in samples]
    assert start_s - 1 < times_s[0] and times_s == sorted(times_s)
    assert times_s[-1] < time.monotonic()
    assert board.autopilot.commands


def _status(**changes):
    values = {"timestamp": 1, "age_s": 0.01, "voltage_v": 12.0, "current_a": 0.5} | changes
    return BATTERY_STATUS.format(**values)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("never published\n", "never published"),
        ("Invalid command: listener\n", "no reading"),
        (_status(voltage_v=0, current_a=0), "reads 0 V"),
        (_status(current_a=-1), "reads -12 W"),
        (_status(current_a=float("nan")), "reads nan W"),
        (_status(age_s=30), "stale"),
        (_status().replace("True", "False"), "not connected"),
    ],
)
def test_px4_drops_what_is_no_reading(board, reply, fault):
    board.autopilot.listener_reply = reply
    sensor = open_sensor("px4")
    assert _read_until(sensor, lambda _: sensor.dropped) == []
    sensor.close()
    assert fault in sensor.last_fault


def test_px4_takes_the_first_of_several_batteries_and_survives_px4s_end(board):
    board.autopilot.listener_reply = (
        f"\nTOPIC: battery_status 2 instances\n\nInstance 0:{_status()}"
        f"Instance 1:{_status(current_a=9)}"
    )
    sensor = open_sensor("px4")
    assert _read_until(sensor, bool)[0].power_w == 6
    board.autopilot.stop()
    _read_until(sensor, lambda _: sensor.dropped > 1)
    assert "cannot reach PX4" in sensor.last_fault
    with pytest.raises(AgentError, match="systemctl restart voxl-px4"):
        open_sensor("px4")


@pytest.mark.parametrize("kind", ["voxl", "px4"])
def test_a_reading_from_the_esc_says_so(board, kind):
    board.write("etc/modalai/voxl-px4.conf", "POWER_MANAGER=NONE\n")
    sensor = open_sensor(kind)
    sensor.close()
    assert sensor.name == f"{kind} (ESC)"


_READ_NVML = """
import json, sys
from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors import open_default_sensor, open_sensor
try:
    sensor = open_sensor(sys.argv[1]) if sys.argv[1] else open_default_sensor("gpu")
    print(json.dumps([sensor.name, sensor.read(0)[0].power_w, sensor.energy_j()]))
except AgentError as error:
    print(json.dumps(str(error)))
"""


def test_nvml(tmp_path):
    compile_program("nvml.c", tmp_path / "libnvidia-ml.so.1", "-shared", "-xc")

    def read(choice, **variables):
        variables |= {"LD_LIBRARY_PATH": str(tmp_path), "XIYOLO_SYSTEM_ROOT": str(tmp_path)}
        command = [sys.executable, "-c", _READ_NVML, choice]
        return json.loads(subprocess.check_output(command, env=os.environ | variables))

    assert read("", CARDS="1") == ["nvml:0 (Card 0)", 100, 5e9]
    assert read("nvml:1", CARDS="2")[:2] == ["nvml:1 (Card 1)", 101]
    assert "with --sensor: nvml:0, nvml:1." in read("", CARDS="2")
    assert "with --sensor: nvml:0." in read("nvml:1", CARDS="1")
    assert "Not Supported" in read("nvml", CARDS="1", NO_SENSOR="1")
