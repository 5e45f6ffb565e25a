"""The Linux sensors on sysfs trees, and the VOXL's pipe."""

import io
import random
import threading
import time
from contextlib import closing

import pytest
from pymavlink.dialects.v20 import common

from xiyolo_agent import watch
from xiyolo_agent.errors import AgentError
from xiyolo_agent.health import Health
from xiyolo_agent.mavlink import SYS_STATUS, PipeDecoder
from xiyolo_agent.sensors import open_default_sensor, open_sensor
from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER
from xiyolo_agent.stream import Output
from xiyolo_host.simulation.pipe_server import PipeServer, heartbeat, pipe_record, sys_status


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("XIYOLO_SYSTEM_ROOT", str(tmp_path))

    def write_files(folder, **files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (tmp_path / folder / name).write_text(f"{value}\n")

    return write_files


def watts(sensor, now_s=0.0):
    return [sample.power_w for sample in sensor.read(now_s)]


def test_hwmon_takes_the_rail_of_the_whole_board(write):
    write("sys/class/hwmon/hwmon0", name="amdgpu", power1_average=30_000_000)
    with pytest.raises(AgentError, match="hwmon:amdgpu/power1"):
        open_default_sensor("cpu")
    rails = {"in1_label": "VDD_IN", "in1_input": 5000, "curr1_input": 1200}
    rails |= {"in2_label": "VDD_SOC", "in2_input": 5000, "curr2_input": 300}
    write("sys/class/hwmon/hwmon1", name="ina3221", **rails)
    assert watts(open_default_sensor("cpu")) == [pytest.approx(6.0)]
    assert watts(open_sensor("hwmon:ina3221/vdd_soc")) == [pytest.approx(1.5)]


def test_a_battery_counts_only_while_it_discharges(write):
    battery = "sys/class/power_supply/BAT0"
    write("sys/class/power_supply/mouse", type="Battery", scope="Device", power_now=1)
    write(battery, type="Battery", status="Discharging", voltage_now=12e6, current_now=-5e5)
    sensor = open_default_sensor("cpu")
    assert (sensor.name, watts(sensor)) == ("power_supply:BAT0", [pytest.approx(6.0)])
    write(battery, status="Charging")
    assert (watts(sensor), sensor.dropped) == ([], 1)
    with pytest.raises(AgentError, match="unplug"):
        open_default_sensor("cpu")


@pytest.mark.parametrize(
    ("range_uj", "expected_w"), [(4_004_990_000, [5.0]), ("", []), (262_143_328_850, [])]
)
def test_a_rapl_wrap_is_never_negative_or_huge(write, range_uj, expected_w):
    zone = "sys/class/powercap/intel-rapl:0"
    write(zone, name="package-0", energy_uj=4_000_000_000, max_energy_range_uj=range_uj)
    write(f"{zone}:0", name="core", energy_uj=1)
    sensor = open_default_sensor("cpu")
    assert watts(sensor, 0.0) == []
    write(zone, energy_uj=10_000)
    assert watts(sensor, 1.0) == expected_w
    write(zone, energy_uj="")
    assert watts(sensor, 1.1) == []
    write(zone, energy_uj=12_510_000)
    assert watts(sensor, 3.5) == [5.0]


def test_temperatures_and_clocks(write):
    write("etc/modalai")
    zones = [("cpu-1-0-usr", 61500), ("gpuss-0-usr", ""), ("pm8150b-vbat-lvl0", 99000)]
    for number, (kind, value) in enumerate(zones):
        write(f"sys/class/thermal/thermal_zone{number}", type=kind, temp=value)
    write("sys/devices/system/cpu/cpu4/cpufreq", scaling_cur_freq=2419200)
    write("sys/class/kgsl/kgsl-3d0", gpuclk=587000000)
    health = Health().read()
    assert (health["temperature_c"], health["clocks_mhz"]) == (61.5, {"cpu4": 2419.2, "gpu": 587})


@pytest.fixture
def pipe(tmp_path, write):
    """A server that repeats whatever is put in the list that it gives."""
    records, stop = [heartbeat()], threading.Event()

    def serve():
        while not stop.wait(0.02):
            server.publish(b"".join(records))

    with closing(PipeServer(tmp_path / PIPE_FOLDER[1:], "voxl-mavlink-server")) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        yield records
        stop.set()
        thread.join()


def follow(sensor):
    watcher = watch.Watch(Output(io.StringIO()), None)
    watcher.follow(sensor, sensor, None)
    return watcher


def test_the_pipe_gives_what_pymavlink_encoded_and_a_stall_is_noticed(pipe, monkeypatch):
    message = common.MAVLink_sys_status_message(1, 2, 3, 4, 12_340, 56, 80, 0, 0, 0, 0, 0, 0)
    payload = message.pack(common.MAVLink(None))[10:-2]
    a_gimbal = pipe_record(SYS_STATUS, payload[:14] + b"\1\1\1\1", component_id=154)
    pipe += [pipe_record(SYS_STATUS, payload), a_gimbal, pipe_record(30, b"attitude")]
    with closing(open_default_sensor("cpu")) as sensor:
        watcher = follow(sensor)
        assert watcher.latest.power_w == pytest.approx(12.34 * 0.56)
        assert (sensor.vehicle.charge_percent, sensor.simulated) == (80, False)
        del pipe[1:]
        monkeypatch.setattr(watch, "STALL_S", 0.5)
        with pytest.raises(AgentError, match="stalled"):
            watcher.wait(30)


@pytest.mark.parametrize(
    ("voltage_mv", "current_10ma", "cause"),
    [(16000, 0, "0 A"), (16000, -1, "unknown current"), (65535, 40, "unknown"), (0, 0, "0 V")],
)
def test_readings_of_nothing_are_an_error(pipe, monkeypatch, voltage_mv, current_10ma, cause):
    monkeypatch.setattr(watch, "STALL_S", 1.5)
    pipe.append(sys_status(voltage_mv, current_10ma))
    with closing(open_default_sensor("cpu")) as sensor, pytest.raises(AgentError, match=cause):
        follow(sensor)


def test_waiting_on_a_slow_sensor_does_not_spin(write, monkeypatch):
    write("sys/class/hwmon/hwmon0", name="ina226", power1_input=5_000_000)
    sensor = open_default_sensor("cpu")
    watcher, reads, read = follow(sensor), [], sensor.read
    monkeypatch.setattr(sensor, "read", lambda now_s: reads.append(now_s) or read(now_s))
    start_s = time.monotonic()
    watcher.wait(0.5)
    assert 1 <= len(reads) <= 1 + (time.monotonic() - start_s) / sensor.period_s


def test_the_pipes_records_may_arrive_in_any_pieces():
    for seed in range(50):
        rng = random.Random(seed)
        kinds = [heartbeat(), sys_status(rng.randrange(65536), 7), rng.randbytes(291)]
        stream = b"".join(rng.choices(kinds, k=20))
        cuts = sorted(rng.choices(range(len(stream)), k=10))
        decoder = PipeDecoder()
        pieces = (stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        messages = [message for piece in pieces for message in decoder.decode(piece)]
        assert messages == PipeDecoder().decode(stream)
        assert len(messages) == stream.count(kinds[0]) + stream.count(kinds[1])
