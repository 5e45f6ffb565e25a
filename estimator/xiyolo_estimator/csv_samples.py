"""Op tables and measurements from CSV files."""

import math
import re
from collections import defaultdict
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.op_table import Op, OpTable, channels_first
from xiyolo_estimator.samples import Sample
from xiyolo_estimator.tables.named import read_columns

_OF_CONVOLUTIONS = ("kernel", "stride", "groups", "weights", "macs")
_COUNTS = (*_OF_CONVOLUTIONS, "in_channels", "in_elements")
_EXTRAS = ("latency_ms", "net_mj_low", "net_mj_high")
_SHAPE = re.compile(
    r"[\[(]?\d{1,12}(\s*[x\N{MULTIPLICATION SIGN}*,;]\s*\d{1,12}){0,7},?[])]?", re.I
)
_LARGEST_COUNT = 1e16
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0", "0.0", ""), False)


def read_op_tables(path: str | Path) -> dict[str, OpTable]:
    """Each model's table, in the file's order. A CSV has no edges, so every op counts."""
    frame = read_columns(
        path,
        text=["model", "op", "out_shape", "stage"],
        numbers=_COUNTS,
        optional=["stage", *_OF_CONVOLUTIONS],
    )
    names = frame["op"].str.lower()
    counts = frame.reindex(columns=_COUNTS).fillna(0)
    bad = (counts < 0) | (counts > _LARGEST_COUNT) | (counts % 1 != 0)
    for name in _OF_CONVOLUTIONS:
        bad[name] |= (names == "conv") & (counts[name] == 0)
    if bad.any(axis=None):
        line = bad.any(axis="columns").idxmax()
        name = bad.loc[line].idxmax()
        raise XiyoloError(f"{path}, line {line}: {name!r} is missing or is not a count.")
    if not counts["macs"].any():
        raise XiyoloError(f"{path} has no 'macs' in any row. Add each op's multiply-accumulates.")
    shapes = {}
    for line, text in frame["out_shape"].drop_duplicates().items():
        if not _SHAPE.fullmatch(text):
            raise XiyoloError(f"{path}, line {line}: {text!r} is not a shape like 1x16x160x160.")
        shapes[text] = tuple(map(int, re.findall(r"\d+", text)))
    columns = counts.astype("int64").assign(
        op=names,
        out_shape=frame["out_shape"].map(shapes.get),
        producers=None,
        stage=frame.get("stage", ""),
    )
    ops = defaultdict(list)
    rows = map(Op, *(columns[name].tolist() for name in Op._fields))
    for model, op in zip(frame["model"].tolist(), rows, strict=True):
        ops[model].append(op)
    for model, listed in ops.items():
        half = len(listed) // 2
        # A stack of like blocks also repeats itself, but there the end can feed the start.
        stacks = math.prod(listed[-1].out_shape) == listed[0].in_elements
        if listed[:half] == listed[half:] and not stacks:
            raise XiyoloError(f"{path} lists the ops of {model!r} twice. Remove one copy.")
    return {model: OpTable(_channels_first(listed)) for model, listed in ops.items()}


def _channels_first(ops: list[Op]) -> tuple[Op, ...]:
    """As NCHW, if the convolutions' weights show that the table is NHWC or lacks the batch."""
    convs = [op for op in ops if op.op == "conv" and len(op.out_shape) > 2]

    def fitting(axis: int) -> int:
        return sum(
            op.weights * op.groups == op.kernel**2 * op.in_channels * op.out_shape[axis]
            for op in convs
        )

    if convs and all(len(op.out_shape) == 3 and op.out_shape[0] > 1 for op in convs):
        ops = [op._replace(out_shape=(1, *op.out_shape)) for op in ops]
    if fitting(-1) > fitting(-3):
        ops = [op._replace(out_shape=channels_first(op.out_shape)) for op in ops]
    return tuple(ops)


def read_samples(energy_csv: str | Path, ops_csv: str | Path) -> dict[str, list[Sample]]:
    """Each device's samples. An empty `net_mj` is NaN, which a fit leaves out with a warning."""
    frame = read_columns(
        energy_csv,
        text=["model", "device", "simulated"],
        numbers=["net_mj", *_EXTRAS],
        optional=["simulated", "net_mj", *_EXTRAS],
    )
    if "net_mj" not in frame:
        raise XiyoloError(f"{energy_csv} has no column 'net_mj': mJ an inference, above idle.")
    tables = read_op_tables(ops_csv)
    listed = {model.casefold(): model for model in tables}
    samples = defaultdict(list)
    spellings: dict[str, str] = {}  # a device is the same in any letter case
    for line, row in frame.to_dict("index").items():
        model = row["model"] if row["model"] in tables else listed.get(row["model"].casefold())
        if model is None:
            raise XiyoloError(
                f"{energy_csv}, line {line}: {ops_csv} has no ops for {row['model']!r}. "
                "Add them, or remove the line."
            )
        extras = {name: row[name] for name in _EXTRAS if math.isfinite(row.get(name, math.nan))}
        if (simulated := _TRUTHS.get(row.get("simulated", "").lower())) is None:
            raise XiyoloError(f"{energy_csv}, line {line}: 'simulated' must be true or false.")
        sample = Sample(model, tables[model], row["net_mj"], simulated=simulated, **extras)
        samples[spellings.setdefault(row["device"].casefold(), row["device"])].append(sample)
    return dict(samples)
