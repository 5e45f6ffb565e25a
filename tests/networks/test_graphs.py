from dataclasses import replace
from math import prod

import pytest

from tests.networks.genomes import uniform_genome
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.genome import STAGES
from xiyolo_search.networks.head import anchor_points
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.op_table import op_table_of_graph
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import STRIDE_SETS
from xiyolo_search.networks.weights import learned_convs, parameter_count

PUBLISHED_PARAMETERS = {
    "yolov5": (2_654_816, 9_153_152, 25_111_456),
    "yolov8": (3_157_200, 11_166_560, 25_902_640),
    "yolo11": (2_624_080, 9_458_752, 20_114_688),
    "yolo12": (2_602_288, 9_284_096, 20_199_168),
}
PUBLISHED_GFLOPS = {
    "yolov5": (7.7, 24.0, 64.2),
    "yolov8": (8.7, 28.6, 78.9),
    "yolo11": (6.5, 21.5, 68.0),
    "yolo12": (6.5, 21.4, 67.5),
}


@pytest.mark.parametrize("family", PUBLISHED_PARAMETERS)
def test_baselines_have_the_published_parameters_and_operations(family):
    graphs = [load_network(family + scale).graph for scale in "nsm"]
    assert tuple(map(parameter_count, graphs)) == PUBLISHED_PARAMETERS[family]
    # The published figures leave out attention's matrix products.
    macs = [sum(op.macs for op in op_table_of_graph(g).ops if op.op == "conv") for g in graphs]
    assert [2e-9 * each for each in macs] == pytest.approx(PUBLISHED_GFLOPS[family], rel=0.01)


def test_built_in_genomes_grow_from_n_to_m():
    macs = [op_table_of_graph(load_network(f"xiyolo-{scale}").graph).macs for scale in "nsm"]
    assert macs[0] < macs[1] < macs[2]


@pytest.mark.parametrize("r", [0.25, 0.5, 1])
@pytest.mark.parametrize("k", [1, 3, 5])
@pytest.mark.parametrize("t", ["none", "lite", "full"])
def test_a_xiresofa_unit_has_the_weights_of_its_formula(r, k, t):
    convs = learned_convs(build_graph(uniform_genome(width=64, r=r, k=k, t=t)))
    unit = [op for name, op in convs.items() if name.startswith("fpn1.block.unit0.")]
    gate = {"none": 0, "lite": 5 * r, "full": 9}[t]
    assert sum(prod(op.kernel_shape) for op in unit) == (r + r * k**2 + gate) * 32**2
    assert [op.name for op in unit if op.norm or op.silu] == ["fpn1.block.unit0.main"]


@pytest.mark.parametrize("model", [uniform_genome(), "yolov5n", "yolo11n", "yolo12m"])
def test_stages_run_in_order_and_every_op_is_needed(model):
    graph = load_network(model, size="96x64", classes=3).graph
    assert list(dict.fromkeys(op.stage for op in graph.ops)) == ["stem", *STAGES, "head", "decode"]
    assert {x for op in graph.ops for x in op.inputs} == set(range(len(graph.ops) - 1))
    names = [op.name for op in graph.ops if op.kind == "conv"]
    assert len(set(names)) == len(names)
    assert graph.ops[graph.box_logits].shape == (126, 4, 16)
    assert graph.ops[graph.class_logits].shape == (126, 3)
    assert graph.ops[-1].shape == (7, 126)


def test_points_run_row_by_row_from_fine_to_coarse():
    points = anchor_points(Size(height=32, width=64), (8, 16, 32)).tolist()
    assert points[:2] == [[4, 4, 8], [12, 4, 8]]
    assert points[8] == [4, 12, 8]
    assert points[-2:] == [[16, 16, 32], [48, 16, 32]]


def test_the_four_points_of_a_cell_stay_together_at_stride_4():
    points = anchor_points(Size(height=32, width=64), (4,)).tolist()
    assert points[:5] == [[2, 2, 4], [6, 2, 4], [2, 6, 4], [6, 6, 4], [10, 2, 4]]
    assert len(set(map(tuple, points))) == 8 * 16


@pytest.mark.parametrize("strides", STRIDE_SETS)
@pytest.mark.parametrize("block", ["split", "plain"])
def test_a_genome_builds_only_what_its_strides_need(block, strides):
    genome = replace(uniform_genome(), block=block, strides=strides)
    graph = build_graph(genome)
    stages = list(dict.fromkeys(op.stage for op in graph.ops))
    assert stages == ["stem", *genome.built_stages, "head", "decode"]
    assert {x for op in graph.ops for x in op.inputs} == set(range(len(graph.ops) - 1))
    assert graph.ops[-1].shape == (7, sum(64 * 96 // stride**2 for stride in strides))


def test_a_plain_unit_that_keeps_every_channel_is_one_conv():
    graph = build_graph(replace(uniform_genome(r=1.0, t="none"), block="plain"))
    assert [op.kind for op in graph.ops if op.stage == "backbone2"] == ["conv", "conv", "add"]


def test_a_genome_can_cost_far_less_than_a_nano():
    least = replace(uniform_genome(repeats=0, width=8), size=Size(416, 416))
    tables = [op_table_of_graph(g) for g in (build_graph(least), load_network("yolo12n@416").graph)]
    ours, nano = (sum(prod(op.out_shape) for op in table.ops) for table in tables)
    assert ours < nano / 5
