import numpy as np
import pytest
from scipy.special import softmax

from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.lowering import lower
from xiyolo_search.export.runtime import noise_images, run_tflite
from xiyolo_search.networks.loading import load_network


@pytest.mark.parametrize(
    ("model", "block", "heads", "areas"),
    [
        ("yolo11n", "backbone4.psa.unit0", 2, 1),
        ("yolo12n", "backbone3.block.unit0.first", 2, 4),
        ("yolo12n", "backbone4.block.unit1.second", 4, 1),
    ],
)
def test_each_head_attends_within_each_area(model, block, heads, areas):
    network = load_network(model, size="128x96")
    program = lower(network.graph, network.weights)
    named = {node.output.name: node.output for node in program.nodes}
    [joined] = (node for node in program.nodes if named[f"{block}.position"] in node.inputs)
    program.outputs = [named[f"{block}.{part}"] for part in ("queries", "keys", "values")]
    program.outputs.append(joined.inputs[0])
    [maps] = run_tflite(serialise(program, {}), noise_images(network.graph.size, 1))
    queries, keys, values, attended = (
        each.reshape(areas, -1, heads, each.shape[-1] // heads) for each in maps
    )
    shares = softmax(np.einsum("aphd,aqhd->ahpq", queries, keys) / np.sqrt(32), axis=-1)
    assert attended == pytest.approx(np.einsum("ahpq,aqhd->aphd", shares, values), abs=1e-4)
