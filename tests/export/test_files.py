"""Exported files compute the network, on the drone's runtime too."""

import hashlib
import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from ai_edge_litert import schema_py_generated as schema

from tests.networks.genomes import random_genome, uniform_genome
from tests.networks.stored import varied_weights
from tests.toolchains import tflite28_python
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tflite_ops import op_table_of_tflite
from xiyolo_search.export.runtime import noise_images, run_tflite
from xiyolo_search.export.tflite import PRECISIONS, export_tflite
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.op_table import op_table_of_graph
from xiyolo_search.networks.size import Size
from xiyolo_search.training.hardware import to_torch
from xiyolo_search.training.interpreter import run_graph

ARCHITECTURES = {
    **{
        name: Baseline(name, Size(64, 96), 3)
        for name in ("yolov5n", "yolov8n", "yolo11n", "yolo12n")
    },
    **{f"genome{seed}": random_genome(np.random.default_rng(seed)) for seed in range(3)},
}
# The highest version of each op that the GPU delegate of TFLite 2.8 takes.
GPU_VERSIONS = {
    "ADD": 2,
    "BATCH_MATMUL": 1,
    "CONCATENATION": 2,
    "CONV_2D": 5,
    "DEPTHWISE_CONV_2D": 6,
    "DEQUANTIZE": 3,
    "LOGISTIC": 2,
    "MAX_POOL_2D": 2,
    "MUL": 3,
    "PAD": 2,
    "QUANTIZE": 2,
    "RESHAPE": 1,
    "RESIZE_NEAREST_NEIGHBOR": 3,
    "SOFTMAX": 2,
    "TRANSPOSE": 4,
}
OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items()}
RMS_ERRORS = {"fp32": 1e-5, "fp16": 1e-3, "int8": 0.05}
RUN_IN_OLD_RUNTIME = """
import sys, numpy, tflite_runtime.interpreter as tflite
for path in sys.argv[1:]:
    interpreter = tflite.Interpreter(path)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], numpy.load(path + ".npy"))
    interpreter.invoke()
    numpy.save(path, interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
"""

each_network = pytest.mark.parametrize("name", ARCHITECTURES)
each_precision = pytest.mark.parametrize("precision", PRECISIONS)


@cache
def network(name):
    return Network(ARCHITECTURES[name], None, varied_weights(ARCHITECTURES[name]))


@cache
def exported(name, precision):
    return export_tflite(network(name), precision, noise_images(network(name).graph.size, 8))


def image(name):
    return noise_images(network(name).graph.size, 1, seed=5)


def assert_near_torch(output, name, precision):
    weights = to_torch(network(name).weights, torch.device("cpu"))
    expected = run_graph(network(name).graph, weights, torch.from_numpy(image(name)))[0].numpy()
    assert output.shape == expected.shape
    for rows in (slice(0, 4), slice(4, None)):
        assert np.sqrt(np.mean((output[rows] - expected[rows]) ** 2)) < RMS_ERRORS[precision]


def parsed(name, precision):
    model = schema.ModelT.InitFromPackedBuf(exported(name, precision))
    codes = [model.operatorCodes[op.opcodeIndex] for op in model.subgraphs[0].operators]
    return model, model.subgraphs[0], codes


@each_network
@each_precision
def test_litert_computes_what_torch_does(name, precision):
    [(output,)] = run_tflite(exported(name, precision), image(name))
    assert_near_torch(output, name, precision)


@each_precision
def test_tflite_2_8_computes_what_torch_does(tmp_path, precision):
    for name in ARCHITECTURES:
        (tmp_path / name).write_bytes(exported(name, precision))
        np.save(tmp_path / name, image(name))
    command = [tflite28_python(), "-c", RUN_IN_OLD_RUNTIME, *ARCHITECTURES]
    subprocess.run(command, cwd=tmp_path, check=True)
    for name in ARCHITECTURES:
        assert_near_torch(np.load(tmp_path / f"{name}.npy")[0], name, precision)


@each_network
@each_precision
def test_the_gpu_delegates_rules_are_kept(name, precision):
    _, graph, codes = parsed(name, precision)
    for op, code in zip(graph.operators, codes, strict=True):
        assert code.version <= GPU_VERSIONS[OP_NAMES[code.deprecatedBuiltinCode]]
        output, first = graph.tensors[op.outputs[0]], graph.tensors[op.inputs[0]]
        if first.type != schema.TensorType.FLOAT16:
            assert len(output.shape) in (3, 4) and output.shape[0] == 1, output.name
            assert output.type in (schema.TensorType.FLOAT32, schema.TensorType.INT8)


@each_network
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_op_table_is_the_same_from_the_graph_and_the_file(name, precision):
    table = op_table_of_graph(network(name).graph)
    without_stages = replace(table, ops=tuple(op._replace(stage="") for op in table.ops))
    assert op_table_of_tflite(exported(name, precision)) == without_stages


@each_network
def test_every_conv_of_an_int8_file_is_integer(name):
    _, graph, codes = parsed(name, "int8")
    types = {
        tuple(graph.tensors[tensor].type for tensor in (*op.inputs, *op.outputs))
        for op, code in zip(graph.operators, codes, strict=True)
        if "CONV" in OP_NAMES[code.builtinCode]
    }
    int8, int32 = schema.TensorType.INT8, schema.TensorType.INT32
    assert types == {(int8, int8, int32, int8)}


def test_int8_scores_do_not_collapse():
    [(output,)] = run_tflite(exported("yolov8n", "int8"), image("yolov8n"))
    assert len(np.unique(output[4:])) > 30
    assert output[4:].min() > 0 and output[4:].max() < 1


def test_int8_survives_dead_layers_and_blank_images():
    weights = varied_weights(uniform_genome())
    weights["backbone2.down.weight"][:] = 0
    weights["fpn1.block.unit0.narrow.weight"][:] = 0
    weights["pan1.down.norm_shift"][:] = -50
    dead, blank = Network(uniform_genome(), None, weights), np.zeros((1, 64, 96, 3), np.float32)
    [(exact,)], [(rounded,)] = (
        run_tflite(export_tflite(dead, precision, blank), blank) for precision in ("fp32", "int8")
    )
    assert rounded == pytest.approx(exact, abs=0.1)


def test_weights_are_aligned_as_the_schema_asks():
    content = exported("genome0", "fp16")
    start, model = np.frombuffer(content, np.uint8).ctypes.data, schema.Model.GetRootAs(content)
    buffers = (model.Buffers(index).DataAsNumpy() for index in range(1, model.BuffersLength()))
    assert {(data.ctypes.data - start) % 16 for data in buffers} == {0}


def test_another_process_writes_the_same_bytes():
    script = """
import hashlib
from xiyolo_search.export.tflite import PRECISIONS, export_tflite
from xiyolo_search.networks.loading import load_network
for each in PRECISIONS:
    print(hashlib.sha256(export_tflite(load_network("yolo11n@64"), each)).hexdigest())
"""
    ours = (export_tflite(Network(Baseline("yolo11n", Size(64, 64))), each) for each in PRECISIONS)
    theirs = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [hashlib.sha256(content).hexdigest() for content in ours] == theirs


def test_a_network_too_large_for_the_format_is_refused_at_once():
    with pytest.raises(XiyoloError, match="Lower its widths"):
        export_tflite(Network(uniform_genome(repeats=12, width=1280, r=1, k=5)))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e6])
def test_diverged_weights_are_refused(value):
    weights = varied_weights(uniform_genome())
    weights["pan2.down.weight"][0, 0, 0, 0] = value
    with pytest.raises(XiyoloError, match=r"pan2\.down .* diverged"):
        export_tflite(Network(uniform_genome(), None, weights))
