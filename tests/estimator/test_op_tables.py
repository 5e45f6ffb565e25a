import json
import random
from collections import Counter

import numpy as np
import pytest

from tests.shared_data import shared_data
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.features import KINDS, SHAPE, features_of
from xiyolo_estimator.nas_bench import op_table_of_cell
from xiyolo_estimator.op_table import NETWORK_INPUT, OpTable
from xiyolo_estimator.tflite_ops import op_table_of_tflite
from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.program import Node, Program, Tensor, constant

SSD = "coco_ssd_mobilenet_v1_1.0_quant_2018_06_29"


def table_of(name):
    return op_table_of_tflite(shared_data(f"tflite-models/{name}.tflite").read_bytes())


def made_table(*nodes):
    program = Program(list(nodes), nodes[0].inputs[0], [nodes[-1].output])
    return op_table_of_tflite(serialise(program, {}))


def cell(*edges):
    return "|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*edges)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("face_detection_short_range", {"conv": 37, "relu": 17, "copy": 11, "dequantize": 0}),
        ("palm_detection_lite", {"conv": 53, "prelu": 26, "add": 25, "upsample": 2}),
        (SSD, {"conv": 47, "sigmoid": 1, "reshape": 0, "tflite_detection_postprocess": 1}),
        ("yolo-fastest_192_face_v4", {"conv": 84, "add": 18, "maxpool": 3, "copy": 0}),
        ("mobilenet_v1_0.25_128_quant", {"conv": 28, "avgpool": 1, "softmax": 1}),
        ("vww_96_int8", {"conv": 27, "matmul": 1}),
        ("pretrainedResnet", {"conv": 9, "add": 3, "matmul": 1}),
        ("kws_ref_model", {"conv": 9, "matmul": 1}),
    ],
)
def test_third_party_files_give_their_ops_and_none_is_dead(name, counts):
    table = table_of(name)
    found = Counter(op.op for op in table.ops)
    assert {op: found[op] for op in counts} == counts
    assert not features_of(table).reshape(SHAPE)[[1, 3]].any()
    assert OpTable.from_json(json.loads(json.dumps(table.to_json()))) == table


def test_mobilenet_has_the_size_that_its_authors_publish():
    table = table_of("mobilenet_v1_0.25_128_quant")
    assert table.macs == pytest.approx(14e6, abs=0.5e6)
    assert table.weights == pytest.approx(0.47e6, abs=0.01e6)
    assert table.ops[0][:7] == ("conv", 3, 2, 1, 3, 128 * 128 * 3, (1, 8, 64, 64))
    assert table.ops[1].groups == table.ops[1].in_channels == 8


def test_an_unknown_op_is_costed_by_its_elements():
    custom = table_of(SSD).ops[-1]
    costs = features_of(OpTable((custom,))).reshape(SHAPE)[0, KINDS.index("data movement")]
    # The file leaves the shapes of its four outputs open, so each counts as one element.
    assert costs.tolist() == [0, 1917 * (4 + 91) + 4, 0, 1, 0, 0, 0]


def test_a_sigmoid_is_folded_only_where_it_gates_its_own_input_alone():
    x, gate, gated, y = (Tensor(name, (1, 4, 4, 8)) for name in "abcd")
    silu = [Node("LOGISTIC", [x], gate), Node("MUL", [gate, x], gated)]
    (only,) = made_table(*silu).ops
    assert (only.op, only.in_elements, only.producers) == ("silu", 128, (NETWORK_INPUT,))
    shared = made_table(*silu, Node("ADD", [gate, gated], y))
    assert [op.op for op in shared.ops] == ["sigmoid", "mul", "add"]


def test_padding_of_channels_is_not_folded_into_a_convolution():
    x, padded, y = Tensor("x", (1, 4, 4, 2)), Tensor("p", (1, 4, 4, 8)), Tensor("y", (1, 4, 4, 8))
    margins = constant("margins", np.array([[0, 0]] * 3 + [[0, 6]], np.int32))
    kernel = constant("kernel", np.zeros((8, 1, 1, 8), np.float32))
    table = made_table(Node("PAD", [x, margins], padded), Node("CONV_2D", [padded, kernel], y))
    assert [(op.op, op.groups) for op in table.ops] == [("copy", 0), ("conv", 1)]


@pytest.mark.parametrize("content", [b"", b"model,op\n", b"\x1c\0\0\0TFL3", b"\xff" * 4 + b"TFL3"])
def test_what_is_no_model_is_refused(content):
    with pytest.raises(XiyoloError, match="TFLite model"):
        op_table_of_tflite(content)


def test_a_damaged_file_gives_a_table_or_a_clear_error():
    content = shared_data("tflite-models/kws_ref_model.tflite").read_bytes()
    rng, refused = random.Random(0), 0
    for _ in range(300):
        damaged = bytearray(content)
        for _ in range(60):
            damaged[rng.randrange(8, len(damaged))] = rng.randrange(256)
        try:
            assert np.isfinite(features_of(op_table_of_tflite(bytes(damaged)))).all()
        except XiyoloError:
            refused += 1
    assert refused > 100
    for length in range(8, len(content) - 64, 997):
        with pytest.raises(XiyoloError, match="cut short"):
            op_table_of_tflite(content[:length])


@pytest.mark.parametrize(("column", "value"), [(4, -3), (6, "wide"), (9, [5]), (8, None)])
def test_a_damaged_stored_table_is_refused(column, value):
    document = json.loads(json.dumps(op_table_of_cell(cell(*["none"] * 6)).to_json()))
    document["rows"][1][column] = value
    with pytest.raises(XiyoloError, match="damaged"):
        OpTable.from_json(document)


def test_cells_have_the_sizes_that_the_benchmark_publishes():
    smallest, largest = (op_table_of_cell(cell(*[op] * 6)) for op in ("none", "nor_conv_3x3"))
    assert (smallest.macs, largest.macs) == pytest.approx((7.78e6, 220.12e6), rel=0.005)
    assert (smallest.weights, largest.weights) == pytest.approx((0.073e6, 1.53e6), rel=0.02)


def test_what_is_no_cell_is_refused():
    with pytest.raises(XiyoloError, match="not a NAS-Bench-201 cell"):
        op_table_of_cell(cell(*["conv_5x5"] * 6))
