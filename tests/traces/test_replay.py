"""The command and its Python function."""

import gzip

import pytest
from pytest import approx

from tests.cli import run_cli, run_json
from tests.shared_data import ROOT, shared_data
from tests.traces.logs import samples, table, write
from xiyolo_host.replaying import LogOptions, replay

TRACES = ROOT / "data" / "gpu-traces"
LONG, BLOCKS = TRACES / "a013-long", TRACES / "a013-blocks"
RUN_FILE = ROOT / "tests" / "runs" / "format-1.jsonl.gz"


def test_a_log_with_marks_and_a_gain():
    arguments = ("replay", BLOCKS / "power.csv", "--marks", BLOCKS / "marks.csv")
    (plain,), (scaled,) = run_json(*arguments), run_json(*arguments, "--gain", 1.1)
    assert plain["model"] == str(BLOCKS / "power.csv")
    assert plain["net_mj"] == approx(304.825, rel=0.015)
    assert scaled["net_mj"] == approx(1.1 * plain["net_mj"], rel=1e-3)
    assert scaled["conditions"]["gain"] == 1.1


def test_what_a_log_cannot_tell_is_null_and_its_columns_are_printed(tmp_path):
    path = write(tmp_path, table("Current (mA)", lambda i: "1200"))
    arguments = ("replay", path, "--interval", "250ms", "--voltage", "5V")
    (result,) = run_json(*arguments)
    assert (result["duration_s"], result["mean_power_w"], result["energy_j"]) == approx((5, 6, 30))
    assert {result[key] for key in ("net_mj", "total_mj", "idle_power_w", "inferences")} == {None}
    assert "'Current (mA)' in mA x 5 V (--voltage)" in run_cli(*arguments).stdout


def test_a_bad_file_does_not_end_the_rest(tmp_path):
    two_runs = write(tmp_path, samples([0, 1, 2, 100, 101], [5] * 5))
    files = [tmp_path / "absent.csv", two_runs, write(tmp_path, b"\0\1\2", "noise")]
    results = run_json("replay", *files, exit_code=1)
    assert [result["energy_j"] for result in results] == [None, 10, 5, None]
    assert "No such file" in results[0]["error"]
    assert "not a table" in results[3]["error"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"\x1c\0\0\0TFL3", "xiyolo-host measure"),
        (b'[\n {"model": "a"}]', "is JSON"),
        (b"PK\x03\x04", "CSV UTF-8"),
        (b"model,device,delegate,net_power_w\na,b,c,1\n", "table of results"),
        (b"start_s,end_s,inferences\n1,2,30\n", "after --marks"),
    ],
)
def test_a_file_that_is_no_log_is_told_apart(content, advice, tmp_path):
    assert advice in replay(write(tmp_path, content))[0].error


def test_logs_take_names_and_an_unused_offset_is_pointed_out():
    first, second = run_json("replay", LONG, BLOCKS, "--name", "Long", "--name", "Blocks")
    assert (first["model"], second["model"]) == ("Long", "Blocks")
    assert "--offset" in replay(LONG / "power.csv", LogOptions(offset_s=2))[0].warnings[0]


def test_a_column_by_its_number_or_as_the_wrong_quantity(tmp_path):
    path = write(tmp_path, table("time_s,a_mA,b_mW", lambda i: f"{i},1,6000"))
    assert replay(path, LogOptions(power_column=3, marks=None))[0].mean_power_w == approx(6)
    assert "--current-column" in replay(path, LogOptions(power_column="a_mA"))[0].error


def test_marks_for_each_file_or_in_each_folder():
    options = LogOptions(marks=[LONG / "marks.csv", BLOCKS / "marks.csv"])
    by_file = replay([LONG / "power.csv", BLOCKS / "power.csv"], options)
    assert [result.inferences for result in by_file] == [6183, 8847]
    assert replay([LONG, BLOCKS]) == by_file


def test_a_folder_of_logs_names_the_files_that_it_passes_over():
    (result,) = replay(shared_data("power-traces/mlperf_tiny_kws"))
    assert result.inferences == 550
    assert "log.txt, results.txt" in result.warnings[-1]


def test_a_folder_stands_for_its_run_files(tmp_path):
    assert "no run files" in replay(tmp_path)[0].error
    write(tmp_path, gzip.decompress(RUN_FILE.read_bytes()), "a.jsonl")
    write(tmp_path, RUN_FILE.read_bytes(), "b.jsonl.gz")
    write(tmp_path, samples([0, 1], [5, 5]), "results.csv")
    plain, gzipped = replay(tmp_path)
    assert plain.energy_j == gzipped.energy_j > 0


def test_a_folder_passes_over_a_cut_off_run_that_was_repeated(tmp_path):
    lines = gzip.decompress(RUN_FILE.read_bytes()).splitlines(keepends=True)
    write(tmp_path, b"".join(lines[: len(lines) // 2]), "a.jsonl")
    write(tmp_path, b"".join(lines), "b.jsonl")
    (result,) = replay(tmp_path)
    assert result.run_file.endswith("b.jsonl")


@pytest.mark.parametrize(
    "options",
    [
        ["--gain", "0"],
        ["--gain", "nan"],
        ["--interval", "soon"],
        ["--offset", "inf"],
        ["--power-unit", "V"],
        ["--voltage", "5A"],
        ["--name", "a", "--name", "b"],
        ["--marks", "a.csv", "--marks", "b.csv"],
        ["--power-column", "a", "--energy-column", "b"],
    ],
)
def test_wrong_usage(options):
    assert options[0] in run_cli("replay", LONG / "power.csv", *options, exit_code=2).stderr
