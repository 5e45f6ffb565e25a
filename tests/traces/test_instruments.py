"""Tables in the shapes that instruments write. Each holds 20 s at 6 W."""

import pytest
from pytest import approx

from tests.traces.logs import read, read_one, refusal, table, write

UNIX_S = 1_750_000_000
SMI = "2025/04/24 16:02:{:02}.{:03}".format
POWERSTAT_SUMMARY = """\
-------- ----- ------ ------
 Average   2.4 5062.5   6.00
  StdDev   0.2  255.0   0.03
-------- ----- ------ ------
Summary:
System:   6.00 Watts on average with standard deviation 0.03
"""

SETTLED = {
    "ina219": table(
        "millis,busVoltage_V,shuntVoltage_mV,loadVoltage_V,current_mA",
        lambda i: f"{i * 1000},5.0,120.0,5.12,1200.0",
    ),
    "ina, volts with no unit": table("t (ms),voltage,I (mA)", lambda i: f"{i * 1000},5000,1200"),
    "monsoon": table(
        "Time(s),Main(mA),USB(mA),Main Voltage(V),USB Voltage(V),", lambda i: f"{i},1500,9,4,5,"
    ),
    "joulescope": table(
        "#time,current,voltage,power,charge,energy", lambda i: f"{i}.0,1.2,5,6,{1.2 * i},{6 * i}"
    ),
    "otii": table(
        '"Timestamp (S)","Arc Main Current (A)","Arc Main Voltage (V)","Arc Main Energy (J)"',
        lambda i: f"{i},1.2,5,{6 * i}",
    ),
    "nvidia-smi, many fields": table(
        "timestamp, name, index, power.draw [W], power.draw.instant [W], power.limit [W]",
        lambda i: f"{SMI(i, 0)}, NVIDIA H100 80GB HBM3, 0, 6.00 W, 7.00 W, 700.00 W",
    ),
    "nvidia-smi, nounits": table("timestamp, power.draw [W]", lambda i: f"{SMI(i, 0)}, 6.00"),
    "nvidia-smi, noheader": table(None, lambda i: f"{SMI(i, 0)}, 45 %, 6.00 W"),
    "nvidia-smi dmon": table(
        "#Date       Time        gpu   pwr gtemp mtemp\n"
        "#YYYYMMDD   HH:MM:SS    Idx     W     C     C",
        lambda i: f" 20250424   16:02:{i:02}      0     6    40     -",
    ),
    "powerstat": table(
        "Running for 21.0 seconds (21 samples at 1.0 second intervals).\n\n"
        "  Time    User Ctxt/s  Watts",
        lambda i: (
            f"23:59:{50 + i}   0.1    535   6.00 "
            if i < 10
            else f"00:00:{i - 10:02}  10.1   1535   6.00 "
        ),
    )
    + POWERSTAT_SUMMARY,
    "power gadget": table(
        "System Time,RDTSC,Elapsed Time (sec),Processor Power_0(Watt),Cumulative Energy_0(Joules)",
        lambda i: f"12:11:{i:02}:769,{61075218263548 + i},   {i}.000,   6.000,   {6 * i}.000",
    )
    + '\n"Total Elapsed Time (sec) = 20.0"\n"Average Processor Power_0 (Watt) = 6.0"\n',
    "px4 csv": table(
        "timestamp,voltage_v,voltage_filtered_v,current_a,current_filtered_a,discharged_mah,"
        "voltage_cell_v[0]",
        lambda i: f"{1_200_000_000 + i * 10**6},12,11,{-1 if i == 4 else 0.5},0.4,{i},4",
    ),
    "ardupilot csv": table(
        "timestamp,TimeUS,Inst,Volt,VoltR,Curr,CurrTot,EnrgTot",
        lambda i: f"{UNIX_S + i}.0,{i * 10**6},0,12,12.1,0.5,{i},{i / 600}",
    ),
    "smart plug": table(
        "Date;Time;Total (kWh)",
        lambda i: f"24.04.2025;16:02:{i:02};{3 + i * 6 / 3.6e6:.12f}".replace("3.0", "3,0"),
    ),
    "rapl, wrapping": table(
        "timestamp,energy_uj",
        lambda i: f"{(UNIX_S + i) * 10**9},{(262_100_000_000 + i * 6 * 10**6) % 262_143_328_850}",
    ),
    "energy of each row": table("time_s,energy_mj", lambda i: f"{i},{5000 + 2000 * (i % 2)}"),
    "32-bit microseconds": table("micros,power_w", lambda i: f"{(4290 + i) * 10**6 % 2**32},6"),
    "a total beside its parts": table("time_s,cpu_w,gpu_w,total_w", lambda i: f"{i},1,2,6"),
    "a unit inside the name": table("elapsed_ms,power_mw_avg", lambda i: f"{i}000,6000"),
    "a load in a gpu column": table("time_s,gpu,power_w", lambda i: f"{i},{99 * (i > 8)},6"),
    "another language": table("Zeit [s]\tLeistung [µW]", lambda i: f"{i},0\t6000000,0"),
    "prefixes in the cells": table(
        "time_s,power", lambda i: f"{i},{'6000 mW' if i % 2 else '6 W'}"
    ),
    "spaces everywhere": table("time power", lambda i: f"2025-04-24 16:02:{i:02} 6.0 W"),
    "python logging": table("time,power_w", lambda i: f"2025-04-24 16:02:{i:02},250,6.0"),
    "dates, then decimal commas": table("time,power_w", lambda i: f"16:02:{i:02},6,00"),
    "a discharging battery": table("time_s,voltage_uV,current_uA", lambda i: f"{i},4e6,-1.5e6"),
    "minutes": table("Time (min),power_w", lambda i: f"{i / 60},6"),
    "volts and amps on rows of their own": table(
        "time_s,volts,amps", lambda i: f"{i / 2},5," if i % 2 else f"{i / 2},,1.2", 41
    ),
    "newest first": table("time_s,power_w", lambda i: f"{20 - i},6"),
    "a counter, newest first": table("time_s,energy_j", lambda i: f"{20 - i},{500 - 6 * i}"),
    "energy left in a battery": table("time_s,energy_wh", lambda i: f"{i},{50 - i / 600}"),
    "failed reads of a counter": table(
        "time_s,energy_j", lambda i: f"{i},{ {4: 0, 9: -1, 10: 0}.get(i, 5000 + 6 * i) }"
    ),
    "failed reads of power": table(
        "time_s,power_w", lambda i: f"{i},{ {4: -1, 9: -9999}.get(i, 6) }"
    ),
    "CPU time before the clock": table("cpu_time_ms,time_s,power_w", lambda i: f"{i}00,{i},6"),
    "other times beside dates": table(
        "timestamp,total_inference_time_s,time_to_empty_s,power_w",
        lambda i: f"{SMI(i, 0)},{i / 3},{9000 - 7 * i},6",
    ),
    "mains": table("time_s,Voltage (V),Current (A),Power Factor", lambda i: f"{i},240,0.05,0.5"),
    "mains, in per cent": table("time_s,volts,amps,PF", lambda i: f"{i},240,0.05,50"),
    "a USB tester": table(
        "timestamp voltage_V current_A dp_V dn_V", lambda i: f"{UNIX_S + i} 5 1.2 0.6 0.6"
    ),
    "watt-seconds": table("time_s,energy_Ws", lambda i: f"{i},{6 * i}"),
    "mavlogdump": table(
        "timestamp,SYS_STATUS.voltage_battery,SYS_STATUS.current_battery",
        lambda i: f"{UNIX_S + i},12000,50",
    ),
    "times without leading zeros": table("Date,Time,Power [W]", lambda i: f"4.5.2025,9:2:{i}.5,6"),
    "pandas timedeltas": table("time,power_w", lambda i: f"0 days 00:00:{i:02}.500000,6"),
}

TWO_GPUS = table(
    "timestamp, index, power.draw [W]",
    lambda i: f"{SMI(i // 2, i % 2)}, {i % 2}, {2 + 4 * (i % 2)}.00 W",
    42,
)
UNSETTLED = {
    "time unit": (table("time,power_w", lambda i: f"{i}000,6"), "--time-unit", {"time_unit": "ms"}),
    "power unit": (
        table("time_s,power", lambda i: f"{i},6000"),
        "--power-unit",
        {"power_unit": "mW"},
    ),
    "current unit": (
        table("time_s,volts,current", lambda i: f"{i},5,1.2"),
        "--current-unit",
        {"current_unit": "A"},
    ),
    "no units at all": (
        table("time,power", lambda i: f"{i},6"),
        "--power-unit (W, kW, mW, uW, nW) and --time-unit",
        {"power_unit": "W", "time_unit": "s"},
    ),
    "a part and a larger part": (
        table("time_s,gpu_power_w,cpu_gpu_power_w", lambda i: f"{i},2,6"),
        "--power-column",
        {"power_column": "cpu_gpu_power_w"},
    ),
    "a converter's two sides": (
        table("time_s,Vin (V),Iin (A),Vout (V),Iout (A)", lambda i: f"{i},12,0.9,5,1.2"),
        "--current-column",
        {"current_column": "Iout (A)"},
    ),
    "two GPUs with a uuid and an index": (
        table(
            "timestamp, uuid, index, power.draw [W]",
            lambda i: f"{SMI(i // 2, 0)}, GPU-a{i % 2}, {i % 2}, {2 + 4 * (i % 2)}.00 W",
            42,
        ),
        "in 'index': 0, 1",
        {"instance": 1},
    ),
    "no voltage": (table("time_s,amps", lambda i: f"{i},1.2"), "--voltage", {"voltage_v": 5}),
    "no time": (table("power_w", lambda i: "6"), "--interval", {"interval_s": 1}),
    "latency is no time": (
        table("inference_time_ms,power_w", lambda i: f"{5 + i % 2},6"),
        "--interval",
        {"interval_s": 1},
    ),
    "impossible time": (
        table("time_s,power_w", lambda i: f"{10**14 + i * 10**9},6"),
        "--time-unit",
        {"time_unit": "ns"},
    ),
    "two rails": (
        table("time_s,cpu_w,gpu_w", lambda i: f"{i},2,4"),
        "--power-column",
        {"power_column": ["CPU_W", "gpu_w"]},
    ),
    "two channels": (
        table("time_s,ch1_V,ch1_A,ch2_V,ch2_A", lambda i: f"{i},3,1,12,0.5"),
        "--current-column",
        {"current_column": "ch2_A"},
    ),
    "two GPUs": (TWO_GPUS, "--gpu", {"instance": 1}),
    "two GPUs with no index": (
        TWO_GPUS.replace(" index,", "").replace(", 0,", ",").replace(", 1,", ","),
        "--gpu",
        {"instance": 1},
    ),
    "two GPUs above a total": (
        TWO_GPUS + "Total, 21, 168 W\n",
        "in 'index': 0, 1",
        {"instance": 1},
    ),
    "an input that is one of several": (
        table("time_s,VDD_GPU_SOC_mW,VIN_SYS_5V0_mW", lambda i: f"{i},2000,4000"),
        "--power-column",
        {"power_column": ["2", "3"]},
    ),
    "two GPUs with no header": (TWO_GPUS.partition("\n")[2], "in '2': 0, 1", {"instance": 1}),
    "two GPUs with no time": (
        table("power.draw [W]", lambda i: f"{2 + 4 * (i % 2)} W", 42),
        "--interval",
        {"instance": 1, "interval_s": 1},
    ),
    "no header": (
        table(None, lambda i: f"{i},6"),
        "--power-column",
        {"time_column": "1", "time_unit": "s", "power_column": "2", "power_unit": "W"},
    ),
    "power against volts and amps": (
        table("time_s,bus_V,current_mA,power_mW", lambda i: f"{i},5,1200,6"),
        "--power-unit",
        {"power_unit": "W"},
    ),
}


@pytest.mark.parametrize("name", SETTLED)
def test_what_the_file_settles_needs_no_flag(name, tmp_path):
    result = read_one(write(tmp_path, SETTLED[name]))
    assert (result.duration_s, result.energy_j) == approx((20, 120), rel=1e-5)


@pytest.mark.parametrize("name", UNSETTLED)
def test_what_it_leaves_open_names_the_flag_that_settles_it(name, tmp_path):
    content, flag, options = UNSETTLED[name]
    path = write(tmp_path, content)
    assert flag in refusal(path)
    result = read_one(path, **options)
    assert (result.duration_s, result.energy_j) == approx((20, 120))


def test_a_comma_that_may_mark_thousands_is_named(tmp_path):
    path = write(tmp_path, table("time_s,power_mW", lambda i: f'{i},"6,000"'))
    assert "decimals or thousands" in refusal(path)


def test_gpus_in_turn_are_told_by_their_levels_alone(tmp_path):
    content, *_ = UNSETTLED["two GPUs with no time"]
    assert "2 devices" in refusal(write(tmp_path, content), interval_s=1)


def test_devices_one_after_the_other_are_kept_apart(tmp_path):
    rows = table("time_s,gpu,power_w", lambda i: f"{i % 500},{i // 500},{2 + i // 500}", 1000)
    path = write(tmp_path, rows)
    assert [result.mean_power_w for result in read(path)] == [2, 3]
    assert read_one(path, instance=1).mean_power_w == 3


def test_the_source_states_columns_and_units(tmp_path):
    assert read_one(write(tmp_path, SETTLED["ina219"])).source == (
        "table: time 'millis' in ms, power 'current_mA' in mA x 'busVoltage_V' in V"
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-04-30T{}Z",
        "2025-04-30 {}.250+05:30",
        "2025-04-30 {} UTC",
        "30/04/2025 {}",
        "4/30/25 {}",
        "30 Apr 2025 {}",
        "30-Apr-25 {}",
        '"April 30, 2025 {}"',
        "Wed Apr 30 {} CEST 2025",
        "[2025.04.30 {}]",
        "{} PM",
    ],
)
def test_dates_in_any_spelling(spelling, tmp_path):
    content = table(
        "when,power_w", lambda i: spelling.format(f"{i // 10 + 9}:{i % 10:02}:00") + ",6", 11
    )
    assert read_one(write(tmp_path, content), max_gap_s=1e4).duration_s == 3600


@pytest.mark.parametrize("days", [("01/02/2025", "02/02/2025"), ("02/01/2025", "02/02/2025")])
def test_midnight_shows_which_field_is_the_day(days, tmp_path):
    content = f"time,power_w\n{days[0]} 23:59:58,6\n{days[0]} 23:59:59,6\n{days[1]} 00:00:00,6\n"
    assert read_one(write(tmp_path, content)).energy_j == 12


def test_a_change_of_time_zone_is_no_gap(tmp_path):
    content = "time,power_w\n2025-03-30T01:59:59+01:00,6\n2025-03-30T03:00:00+02:00,6\n"
    assert read_one(write(tmp_path, content)).duration_s == 1


def test_a_counter_that_falls_is_never_negative_energy(tmp_path):
    path = write(tmp_path, "time_s,energy_j\n0,3999999990\n1,4000000000\n2,10000\n3,10010\n")
    results = read(path)
    assert [result.energy_j for result in results] == approx([10, 10])
    assert "--counter-range" in results[0].warnings[0]
    assert read_one(path, counter_range=4_000_000_005).energy_j == approx(10025)


@pytest.mark.parametrize("amps", [0, -1])
def test_a_current_that_was_not_measured_is_no_result(amps, tmp_path):
    path = write(tmp_path, table("time_s,voltage_v,current_a", lambda i: f"{i},16,{amps}"))
    assert "measur" in refusal(path)


def tegrastats(rails):
    return table(
        None,
        lambda i: f"04-24-2025 16:02:{i:02} RAM 1/7852MB (lfb 7x2MB) CPU [1%@350] GPU@32C {rails}",
    )


@pytest.mark.parametrize(
    "rails",
    [
        "VDD_SYS_GPU 153/153 VDD_IN 6000/5000 VDD_SYS_CPU 229/229",
        "VDD_GPU_SOC 3000mW/1mW VDD_CPU_CV 1000mW/1mW VIN_SYS_5V0 2000mW/1mW VDDQ_VDD2 9mW/9mW",
        "GPU 1000/0 CPU 1000/216 SOC 1000/864 CV 1000/0 VDDRQ 1000/144 SYS5V 1000/1889",
    ],
)
def test_tegrastats_of_each_jetson_gives_the_whole_module(rails, tmp_path):
    assert read_one(write(tmp_path, tegrastats(rails))).energy_j == approx(120)


def test_tegrastats_with_no_known_total_asks_for_rails(tmp_path):
    path = write(tmp_path, tegrastats("VDD_A 2000mW/1mW VDD_B 4000mW/1mW"))
    assert "VDD_A, VDD_B. Choose with --power-column" in refusal(path)
    assert read_one(path, power_column=["vdd_a", "VDD_B"]).energy_j == approx(120)
    assert "sudo" in refusal(write(tmp_path, tegrastats("")))


def test_tegrastats_of_recent_releases(tmp_path):
    content = tegrastats("VDD_IN 6000mW/5000mW/7000mW").replace(" (lfb 7x2MB)", "")
    assert read_one(write(tmp_path, content)).energy_j == approx(120)


def test_tegrastats_cut_off_inside_a_number(tmp_path):
    path = write(tmp_path, tegrastats("VDD_IN 6000mW/6000mW")[: -len("00mW/6000mW\n")])
    assert read_one(path).mean_power_w == approx(6)


def test_tegrastats_with_a_damaged_first_line(tmp_path):
    path = write(tmp_path, tegrastats("VDD_IN 6000mW/6000mW").replace(" VDD_IN", "", 1))
    assert read_one(path).energy_j == approx(6 * 19)
