import numpy as np
import pytest

from tests.estimator.detectors import conv, pointwise
from xiyolo_estimator.features import COSTS, SHAPE, STATES, features_of, kind_of, op_features
from xiyolo_estimator.op_table import NETWORK_INPUT, OpTable
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.op_table import op_table_of_graph


@pytest.mark.parametrize("name", ["xiyolo-n", "yolov5n", "yolo12n"])
def test_features_add_up_over_stages_and_over_ops(name):
    table = op_table_of_graph(load_network(name).graph)
    stages = {op.stage for op in table.ops}
    by_stage = [OpTable(tuple(op for op in table.ops if op.stage == stage)) for stage in stages]
    assert len(stages) > 3
    np.testing.assert_allclose(sum(map(features_of, by_stage)), features_of(table))
    np.testing.assert_allclose(op_features(table).sum(axis=0), features_of(table))


def test_a_convolution_is_padded_to_whole_tiles():
    costs = features_of(OpTable((conv(24, 10, kernel=1),))).reshape(SHAPE).sum(axis=(0, 1))
    assert dict(zip(COSTS, costs, strict=True)) == pytest.approx(
        {
            "macs": 100 * 24**2,
            "elements": 2 * 2400,
            "weights": 24**2,
            "count": 1,
            "reduction": 24,
            "padding to 16": 100 * (32**2 - 24**2),
            "padding to 64": 100 * (64**2 - 24**2),
        }
    )


def test_ops_that_a_runtime_may_prune_are_counted_apart():
    rows = [
        ("relu", (NETWORK_INPUT,), "needed"),
        ("relu", (NETWORK_INPUT,), "merged"),
        ("maxpool", (0,), "dead"),
        ("zeros", (), "constant"),
        ("copy", (0,), "needed"),
        ("copy", (0,), "needed"),
        ("add", (1, 3, 4, 5), "needed"),
        ("relu", (6,), "merged"),
    ]
    table = OpTable(tuple(pointwise(name, 8, 4, inputs) for name, inputs, _ in rows), (7,))
    states = op_features(table).reshape(len(rows), len(STATES), -1).any(axis=2).argmax(axis=1)
    assert [STATES[state] for state in states] == [state for *_, state in rows]


def test_other_tools_names_for_ops_with_macs_are_understood():
    assert kind_of(conv(8, 4)._replace(op="conv2d")) == "conv 3x3"
    assert kind_of(conv(8, 4)._replace(op="dwconv", groups=8)) == "conv depthwise"
    assert kind_of(conv(8, 4)._replace(op="linear", kernel=0)) == "matmul"


def test_an_empty_table_has_no_costs():
    assert not features_of(OpTable(())).any()
