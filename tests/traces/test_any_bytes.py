"""Whatever a file holds, the readers give a result that JSON can carry, or a clear error."""

import contextlib
import gzip
import json
import random
import struct

import pytest

from tests.shared_data import shared_data
from tests.traces.logs import read, write
from tests.traces.test_flight_logs import tlog
from tests.traces.test_instruments import SETTLED, TWO_GPUS, tegrastats
from tests.traces.test_marks import POWER_W, TIME_S, blocks, samples
from tests.traces.test_tables import SAVED
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.named import read_columns

pytestmark = pytest.mark.filterwarnings("error")

PIECES = [
    *b',;\t\n\r "#-.:0\0\xff'.decode("latin-1"),
    *("nan", "inf", "1e308", "-1e-320", "9" * 30, " W", " ms", "2025-13-45 ", "time,", "Total"),
]
OPTIONS = [{}, {}, {"interval_s": 1, "voltage_v": 5}, {"instance": 0, "inferences": 9}]


def damaged(content, rng):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.choice([1, 2, 5, 30])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 20, 200])
        piece = rng.choice(PIECES).encode("latin-1")
        if rng.random() < 0.1:
            content = content.replace(content[start : start + 1] or b"0", piece)
        else:
            content[start:end] = rng.choice([piece, piece, b"", rng.randbytes(4)])
    return bytes(content[: rng.choice([None, None, rng.randrange(len(content) + 1)])])


def check(path, **options):
    with contextlib.suppress(XiyoloError):
        for result in read(path, **options):
            json.dumps(result.to_json(), allow_nan=False)
            assert result.duration_s > 0


KINDS = {
    "tables": lambda: [*SETTLED.values(), *SAVED.values(), TWO_GPUS],
    "tegrastats": lambda: [tegrastats("VDD_IN 6000mW/6000mW")],
    "tlog": lambda: [tlog(), tlog(batteries=(0,), version=1)],
    "ulog": lambda: [shared_data("flight-logs/sample_log_small.ulg").read_bytes()[:150_000]],
    "mlperf": lambda: [b"\xf1" + struct.pack("<41f", 10, *range(40))],
    "gzip": lambda: [gzip.compress(tlog())],
    "noise": lambda: [random.Random(size).randbytes(size) for size in (0, 1, 20, 3000)],
}
TRIALS = {"tables": 500, "ulog": 30}


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_logs(kind, tmp_path):
    originals = KINDS[kind]()
    for seed in range(TRIALS.get(kind, 100)):
        rng = random.Random(seed)
        check(write(tmp_path, damaged(rng.choice(originals), rng)), **rng.choice(OPTIONS))


def test_damaged_marks(tmp_path):
    log = write(tmp_path, samples(TIME_S, POWER_W))
    for seed in range(80):
        check(log, marks=write(tmp_path, damaged(blocks(), random.Random(seed)), "marks.csv"))


def test_damaged_tables_of_named_columns(tmp_path):
    for seed in range(200):
        rng = random.Random(seed)
        path = write(tmp_path, damaged(rng.choice(list(SAVED.values())), rng))
        with contextlib.suppress(XiyoloError):
            frame = read_columns(path, text=["time_s"], numbers=["power_w"])
            assert frame.power_w.abs().lt(float("inf")).all()
