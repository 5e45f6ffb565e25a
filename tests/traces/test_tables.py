"""A table as people save it gives the clean table's values, or an error that names the cause."""

import gzip
import os

import numpy as np
import pytest
from pytest import approx

from tests.traces.logs import read_one, refusal, samples, write
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables import body, source
from xiyolo_estimator.tables.named import read_columns
from xiyolo_estimator.tables.units import unit_in_name

POWER_W = [1200.5, 1310.25, 1405.75, 1190.5, 1288.25, 1350.5, 1222.75, 1301.5]
CLEAN = samples(np.arange(8) / 2, POWER_W)
HEADER, *ROWS = CLEAN.splitlines()


def with_rows(change, header=HEADER):
    return "\n".join([header, *(change(*row.split(",")) for row in ROWS)]) + "\n"


SAVED = {
    "crlf and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "    "),
    "Markdown": with_rows(lambda t, p: f"| {t} | {p} |", "| time_s | power_w |\n|---|---|"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "commas for both": CLEAN.replace(".", ","),
    "quoted decimal commas": with_rows(lambda t, p: f'"{t}","{p}"'.replace(".", ",")),
    "thousands commas": with_rows(lambda t, p: f'{t},"{float(p):,}"'),
    "thousands points": with_rows(
        lambda t, p: f"{t};{p[0]}_{p[1:]}".replace(".", ",").replace("_", "."), "time_s;power_w"
    ),
    "header in words": CLEAN.replace(HEADER, " Time (S) , POWER [W] "),
    "a row of units": CLEAN.replace(HEADER, f"{HEADER}\ns,W"),
    "units in cells": with_rows(lambda t, p: f"{float(t) * 1000} ms,{p}W"),
    "title and settings": "Bench test 4, rig 2\nRate,2\nDate,2025-04-24\n\n" + CLEAN,
    "comments": CLEAN.replace(ROWS[3], f"# moved, twice\n{ROWS[3]}"),
    "blank rows": CLEAN.replace(ROWS[3], f"\n  \n,\n{ROWS[3]}") + ",\n\n",
    "a repeated header": CLEAN.replace(ROWS[3], f"{HEADER}\n{ROWS[3]}"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "a totals row": CLEAN + "Total,10270\n",
    "a summary": CLEAN + "\nSamples,8\nMean power (W),1283.75\nExported by a meter\n",
    "a table below": CLEAN + "\nduration_s,energy_j\n3.5,4509\n",
    "a code fence": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_otherwise(name, tmp_path):
    path = write(tmp_path, SAVED[name])
    frame = read_columns(path, numbers=["time_s", "power_w"])
    assert frame.to_numpy() == approx(np.c_[np.arange(8) / 2, POWER_W])
    result = read_one(path)
    assert result.evidence.trace.power_w.tolist() == POWER_W
    assert (result.duration_s, result.warnings) == (3.5, ())


@pytest.mark.parametrize("name", ["crlf and a BOM", "commas for both", "decimal commas", "tabs"])
@pytest.mark.parametrize("cut", range(1, 9))
def test_a_log_cut_off_in_its_last_line(name, cut, tmp_path):
    result = read_one(write(tmp_path, SAVED[name].rstrip()[:-cut]))
    assert result.evidence.trace.power_w[:7].tolist() == POWER_W[:7]
    assert result.evidence.trace.power_w[7:].tolist() in ([], [1301])


@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"gzip"}))
def test_the_quick_way_reads_what_the_careful_way_does(name, tmp_path, monkeypatch):
    """With little held back as the tail, the rows go through pandas as a large file's do."""
    ending = SAVED[name].rpartition("1301" if "1301" in SAVED[name] else "301")[2]
    monkeypatch.setattr(source, "_TAIL_BYTES", len(ending) + 20)
    assert read_one(write(tmp_path, SAVED[name])).evidence.trace.power_w.tolist() == POWER_W


def test_a_file_of_many_pieces_keeps_its_order_and_line_numbers(tmp_path):
    rows = [f"model-with-a-long-name-{i % 7},{i}" for i in range(160_000)]
    path = write(tmp_path, "\n".join(["model,macs", *rows]))
    frame = read_columns(path, text=["model"], numbers=["macs"])
    assert np.array_equal(frame.macs, np.arange(160_000))
    assert np.array_equal(frame.index, frame.macs + 2)
    rows[100_000] = "a,12 apples"
    with pytest.raises(XiyoloError, match="line 100002: '12 apples' in column 'macs'"):
        read_columns(write(tmp_path, "\n".join(["model,macs", *rows])), numbers=["macs"])


def test_text_stays_text_and_optional_columns_may_be_absent_or_empty(tmp_path):
    path = write(tmp_path, 'Model,Net (mJ),note\n007,1,\nNA,0.002 J,"a, b"\n#1,3,x\nTotal,6,\n')
    frame = read_columns(
        path, text=["model", "note"], numbers=["net_mj", "map"], optional=["note", "map"]
    )
    assert frame.to_dict("list") == {
        "model": ["007", "NA", "#1"],
        "note": ["", "a, b", "x"],
        "net_mj": [1, 2, 3],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("model,net_mj\n", "no rows"),
        ("model,mj\na,1\n", "no column 'net_mj'. Its columns are 'model', 'mj'"),
        ("model,net_mj,Net mJ \na,1,2\n".replace("net_mj", "NET_MJ"), "2 columns named"),
        ("model,net_mj\na,about 1\nb,2\n", "line 2: 'about 1'"),
        ("model,net_mj\na,1\nb,5 ms\n", "line 3: '5 ms'"),
        ("model,net_mj\na,1\nb,\n", "line 3: 'net_mj' has no usable value"),
        ("model,net_mj\ns,\nm,2\n", "line 2: 'net_mj' has no usable value"),
        ("model,net_mj\na,1\nb,inf\n", "line 3"),
        ("model,net_mj\na,1\nb,2\nc,1,234.5\n", "line 4: it has more cells"),
        ("model\tnet_mj\na\t1,234\nb\t7\n", "decimals or thousands"),
        ('model,net_mj\na,1\n"b,2\nc,3\n', "quote"),
        ("model,net_mj\ncafé,1\n".encode("cp1252"), "UTF-8"),
        ("model,net_mj\na,1\n".encode("utf-16"), "UTF-8"),
        (gzip.compress(b"model,net_mj\n" * 9, mtime=0)[:-8] + bytes(8), "damaged gzip"),
    ],
)
def test_refusals_name_their_cause(content, cause, tmp_path):
    with pytest.raises(XiyoloError, match=cause):
        read_columns(write(tmp_path, content), text=["model"], numbers=["net_mj"])


def test_commas_that_pair_up_in_two_ways_are_refused(tmp_path):
    assert "semicolons" in refusal(write(tmp_path, "time_ms,power_mw\n0,691,763\n20,773,196\n"))


def test_a_few_bad_rows_of_a_log_are_left_out_and_many_are_refused(tmp_path):
    result = read_one(write(tmp_path, CLEAN.replace("1405.75", "I2C error")))
    assert "line 4: 'I2C error'" in result.warnings[0]
    assert result.details["samples"] == 7
    assert "4 rows could not be read" in refusal(write(tmp_path, CLEAN.replace(".5\n", "x\n")))


def test_a_gzip_that_was_cut_off_gives_what_it_holds(tmp_path):
    packed = gzip.compress(samples(range(5000), [6.25] * 5000).encode())
    result = read_one(write(tmp_path, packed[: len(packed) // 2]))
    assert result.mean_power_w == approx(6.25)
    assert 1000 < result.duration_s < 4000


@pytest.mark.parametrize("start", [CLEAN.encode(), b"ULog\x01\x12\x35"])
def test_a_gzip_bomb_is_refused(start, tmp_path):
    bomb = gzip.compress(start) + gzip.compress(b"\n" * 2**24) * 100
    assert "100 times its size" in refusal(write(tmp_path, bomb))


def test_limits_of_size_line_and_rows(tmp_path, monkeypatch):
    path = write(tmp_path, CLEAN)
    os.truncate(path, source.MAX_BYTES + 1)
    assert "limit of 4,096 MiB" in refusal(path)
    assert "limit of 1 MiB" in refusal(write(tmp_path, CLEAN + "9" * 5 * 2**20))
    monkeypatch.setattr(body, "MAX_ROWS", 5)
    assert "limit of 5 rows" in refusal(write(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("Power M W", "mW"),
        ("currentMilliAmps", "mA"),
        ("powermW", "mW"),
        ("energykWh", "kWh"),
        ("Energy in kilowatt hours", "kWh"),
        ("busV", "V"),
        ("P/µW", "uW"),
        ("TimeUS", "us"),
        ("current_a_filtered", "A"),
        ("meanW", None),
        ("ImA", None),
        ("loadmWatts", None),
        ("phase_a_power", None),
        ("power_min", None),
    ],
)
def test_a_prefix_is_never_lost_or_invented(name, symbol):
    unit = unit_in_name(name)
    assert (unit and unit.symbol) == symbol
