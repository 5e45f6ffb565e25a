"""Telemetry logs, written here with pymavlink."""

import pytest
from pymavlink.dialects.v20 import common
from pytest import approx

from tests.traces.logs import read, refusal, write


def tlog(centiamps=50, batteries=(), version=2):
    """Ten seconds at 12 V, armed from 4.5 s, with a ground station that claims to be armed."""
    vehicle, station = common.MAVLink(None, 1, 1), common.MAVLink(None, 255, 190)
    records = []
    for step in range(21):
        sent = [
            (station, station.heartbeat_encode(6, 8, 128, 0, 4)),
            (vehicle, vehicle.heartbeat_encode(2, 12, 128 * (step >= 9), 0, 4)),
            (vehicle, vehicle.sys_status_encode(0, 0, 0, 0, 12000, centiamps, *[0] * 7)),
        ]
        cells = [4000] * 3 + [65535] * 7
        for key in batteries:
            status = vehicle.battery_status_encode(key, 0, 0, 0, cells, 100 * (key + 1), 0, 0, 0)
            sent.append((vehicle, status))
        stamp = (1_750_000_000_000_000 + step * 500_000).to_bytes(8)
        records += [
            stamp + message.pack(link, force_mavlink1=version == 1) for link, message in sent
        ]
    return b"".join(records)


@pytest.mark.parametrize("version", [1, 2])
def test_armed_is_split_from_disarmed(version, tmp_path):
    results = read(write(tmp_path, tlog(version=version)))
    assert [result.segment for result in results] == ["disarmed 1", "armed 1"]
    assert [result.energy_j for result in results] == approx([27, 33])


def test_damaged_frames_are_passed_over(tmp_path):
    content = tlog()
    results = read(write(tmp_path, content[:300] + b"\xfd\xfe" * 20 + content[320:-5]))
    assert [result.mean_power_w for result in results] == approx([6, 6])


def test_two_batteries_are_never_merged(tmp_path):
    path = write(tmp_path, tlog(batteries=(0, 1)))
    assert "2 batteries: 0, 1. Choose one with --battery" in refusal(path)
    assert read(path, instance=1)[0].mean_power_w == approx(24)
    assert "not among" in refusal(path, instance=2)


@pytest.mark.parametrize("centiamps", [0, -1])
def test_a_current_that_was_not_measured_is_an_error(centiamps, tmp_path):
    assert "0 or unknown" in refusal(write(tmp_path, tlog(centiamps)))
