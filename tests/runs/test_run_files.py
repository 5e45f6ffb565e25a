"""Run files, whole, cut and damaged. format-1 is `xiyolo-n` on `sim`: never rewrite it."""

import gzip
import json
import random
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.measuring.reuse import earlier_result
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.replaying import replay
from xiyolo_host.results import Result
from xiyolo_host.runs.reading import read_run
from xiyolo_host.runs.repeats import without_superseded
from xiyolo_host.runs.result import result_of_run_file
from xiyolo_host.runs.writing import RunWriter
from xiyolo_host.tables import csv_text, results_frame, write_results_csv

STORED = Path(__file__).with_name("format-1.jsonl.gz")
CONTENT = gzip.decompress(STORED.read_bytes())


@pytest.fixture
def records():
    return [json.loads(line) for line in CONTENT.splitlines()]


@pytest.fixture
def result_of(tmp_path):
    def analyse(content):
        if not isinstance(content, bytes):
            content = "\n".join(map(json.dumps, content)).encode()
        (tmp_path / "run.jsonl").write_bytes(content)
        return result_of_run_file(tmp_path / "run.jsonl")

    return analyse


def of_type(records, record_type):
    return [record for record in records if record["type"] == record_type]


def test_format_1_opens_whole():
    result = result_of_run_file(STORED)
    assert (result.model, result.precision, result.stopped_by) == ("xiyolo-n", "fp16", "tolerance")
    assert result.simulated and result.untrained
    assert result.net_mj == pytest.approx(4 * result.latency_ms, rel=0.03)
    opening = read_run(STORED, opening_only=True)
    assert opening.op_table.macs > 1e9 and not opening.blocks
    assert result_of_run_file(STORED, gain=2).net_mj == pytest.approx(2 * result.net_mj, rel=1e-3)


def test_as_an_editor_or_a_power_cut_leaves_it(result_of):
    expected = result_of(CONTENT).net_mj
    assert result_of(b"\xef\xbb\xbf" + CONTENT.replace(b"\n", b"\r\n\r\n")).net_mj == expected
    assert result_of(CONTENT + b"\0" * 4096).net_mj == expected


def test_a_file_that_was_annotated_or_sorted_replays(tmp_path, records):
    sorted_keys = "\n".join(json.dumps(record, sort_keys=True) for record in records).encode()
    edited = {
        "sorted.jsonl": sorted_keys,
        "noted.txt": b"\xef\xbb\xbf# bench 2, fan on\n" + CONTENT + b"// the end\n\n# really\n",
        "titled.jsonl": b"bench 2, fan on\n" + CONTENT,
    }
    for name, content in edited.items():
        (tmp_path / name).write_bytes(content)
    *good, titled = replay(tmp_path / name for name in edited)
    assert [result.net_mj for result in good] == 2 * [result_of_run_file(STORED).net_mj]
    assert "line 1 is no record" in titled.error and "starts with #" in titled.error


def test_a_run_cut_anywhere_gives_the_right_power_or_none(result_of):
    figures = 0
    for length in random.Random(0).sample(range(CONTENT.index(b'"start"'), len(CONTENT)), 40):
        result = result_of(CONTENT[:length])
        if result.net_mj is not None:
            figures += 1
            margin_w = max(0.2, (result.net_mj_high - result.net_mj_low) / result.latency_ms)
            assert result.net_power_w == pytest.approx(4, abs=margin_w)
            assert "cut off" in result.warnings[0]
    assert figures > 20


def test_any_damage_gives_a_result_or_a_clear_error(result_of, records):
    for seed in range(60):
        rng = random.Random(seed)
        kinds = sorted({record["type"] for record in records})
        record = rng.choice(of_type(records, rng.choice(kinds)))
        key = rng.choice(sorted(record))
        kept, record[key] = record[key], rng.choice([None, "x", [], -1, 0, 1e300, float("nan")])
        try:
            json.dumps(result_of(records).to_json(), allow_nan=False)
        except XiyoloError as error:
            assert "run.jsonl" in str(error)
        record[key] = kept


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CONTENT.replace(b'"format":1', b'"format":2'), "format 2.*Upgrade"),
        (CONTENT + CONTENT, "more than one run"),
        (CONTENT.replace(b'"type":"start"', b"oops"), "line 3"),
        (CONTENT.replace(b'"gain":', b'"gian":'), "line 1 has no valid gain"),
    ],
    ids=["newer", "joined", "garbled", "misspelt"],
)
def test_what_is_refused(result_of, content, message):
    with pytest.raises(XiyoloError, match=message):
        result_of(content)


def test_too_many_dropped_readings_make_a_run_invalid(result_of, records):
    records[-1]["dropped_samples"] = 3
    assert result_of(records).details["dropped_samples"] == 3
    records[-1]["dropped_samples"] = 50
    result = result_of(records)
    assert "invalid" in result.error and result.net_mj is None


def test_a_runner_that_cannot_count(result_of, records):
    counted = result_of(records)
    records[1]["latency_ms"] = counted.latency_ms
    for block in of_type(records, "block"):
        block.update(inferences=None, latency_ms=None, latencies_ms=[])
    result = result_of(records)
    assert result.net_mj == pytest.approx(result.net_power_w * counted.latency_ms, rel=1e-6)
    assert counted.net_mj_low < result.net_mj < counted.net_mj_high
    assert (result.inferences, result.latency_p50_ms) == (None, None)
    assert "latency is that of its warm-up" in result.warnings[0]


def test_a_pace_that_the_agent_dithered_is_not_said_to_alias(result_of, records):
    for block in of_type(records, "block"):
        block["inferences"] = 10 * (block["end_s"] - block["start_s"])
    assert "uneven pace" in str(result_of(records).warnings)
    of_type(records, "start")[0]["fps"] = 10
    assert "uneven pace" not in str(result_of(records).warnings)


def test_a_split_graph_is_labelled(result_of, records):
    records[1].update(delegate="gpu", split=True, delegated_share=97 / 297, refused_ops=["GATHER"])
    result = result_of(records)
    assert result.delegate == "gpu+cpu"
    assert "33%" in result.warnings[0] and "GATHER" in result.warnings[0]


def test_throttling_and_drift_are_flagged(result_of, records):
    for number, health in enumerate(of_type(records, "health")):
        limit_mhz = 2400 if number < 12 else 1200
        health.update(temperature_c=60 + number, clock_limits_mhz={"cpu4": limit_mhz})
    for number, block in enumerate(of_type(records, "block")):
        latency_ms = 20 if number < 3 else 40
        inferences = round(1000 * (block["end_s"] - block["start_s"]) / latency_ms)
        block.update(latency_ms=latency_ms, inferences=inferences)
    result = result_of(records)
    assert result.details["throttled"] and result.details["latency_drift_percent"] == 100
    assert "throttled" in " ".join(result.warnings) and "drifted" in " ".join(result.warnings)


def test_only_the_same_file_under_the_same_conditions_is_reused(tmp_path, records):
    model = SimpleNamespace(name="renamed", sha256=records[1]["model_sha256"])
    with RunWriter(tmp_path, "xiyolo-n", model.sha256) as writer:
        for record in records:
            writer.append(record)
    same = writer.run.conditions
    assert earlier_result(tmp_path, model, same, Settings()).model == "renamed"
    assert not earlier_result(tmp_path, model, same, Settings(tolerance_percent=0.1))
    for change in ({"threads": 2}, {"fps": 30}, {"runtime": "other"}, {"board_id": "other"}):
        assert not earlier_result(tmp_path, model, replace(same, **change), Settings())
    model.sha256 = model.sha256[:-1] + "x"
    assert not earlier_result(tmp_path, model, same, Settings())


def test_an_unfinished_run_gives_way_to_its_finished_repeat(result_of, records):
    cut, unstarted, finished = result_of(records[:60]), result_of(records[:2]), result_of(records)
    records[1]["threads"] = 2
    unlike = result_of(records[:60])
    repeat, other = without_superseded([cut, unstarted, finished, unlike])
    assert (repeat.net_mj, other) == (finished.net_mj, unlike)
    assert str(repeat.warnings).count("run.jsonl was passed over") == 2


def test_csv_keeps_names_as_text_and_spares_other_files(tmp_path):
    results = [Result("=1+1", net_mj=-2.5), Result("@x, y")]
    assert "\r\n'=1+1,,,,False,,,-2.5," in csv_text(results_frame(results))
    write_results_csv(results, tmp_path / "results.csv")
    write_results_csv(results[:1], tmp_path / "results.csv")
    assert len((tmp_path / "results.csv").read_text().splitlines()) == 2
    (tmp_path / "power.csv").write_text("time_s,power_w\n")
    with pytest.raises(XiyoloError, match="other than results"):
        write_results_csv(results, tmp_path / "power.csv")
