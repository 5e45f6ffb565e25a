"""Models of a few ops. `python -m tests.board.models` writes the agent's two tiny ones."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from xiyolo_agent.runners.base import tiny_model
from xiyolo_search.export.flatbuffer import serialise
from xiyolo_search.export.lowering import with_half_kernels
from xiyolo_search.export.program import Node, Program, Quantisation, Tensor, constant

SHAPE = (1, 16, 16, 8)
_KERNEL = np.arange(64).reshape(8, 1, 1, 8) * 37 % 101 - 50
_STRIDES = {"strideW": 1, "strideH": 1}


def _conv(image, output, kernel, bias):
    return Node("CONV_2D", [image, kernel, bias], output, _STRIDES)


def _float_conv():
    kernel = constant("kernel", (_KERNEL / 128).astype(np.float32))
    bias = constant("bias", np.zeros(8, np.float32))
    return _conv(Tensor("image", SHAPE), Tensor("map", SHAPE), kernel, bias)


def _file(*nodes):
    program = Program(list(nodes), nodes[0].inputs[0], [nodes[-1].output])
    is_float = program.input.dtype == "float32"
    return serialise(with_half_kernels(program) if is_float else program, {})


def one_conv(precision):
    if precision == "fp16":
        return _file(_float_conv())
    image, output = (Tensor(name, SHAPE, "int8", None, Quantisation(1 / 128)) for name in "xy")
    kernel = constant("kernel", _KERNEL.astype(np.int8), Quantisation(1 / 128))
    bias = constant("bias", np.zeros(8, np.int32), Quantisation(1 / 128**2))
    return _file(_conv(image, output, kernel, bias))


def conv_then_softmax():
    """GPU delegates refuse a softmax whose beta is not 1."""
    conv = _float_conv()
    return _file(conv, Node("SOFTMAX", [conv.output], Tensor("scores", SHAPE), {"beta": 2.0}))


def only_softmax():
    return _file(Node("SOFTMAX", [Tensor("map", SHAPE)], Tensor("scores", SHAPE), {"beta": 2.0}))


def from_the_future():
    """Its conv has a version that no runtime knows."""
    model = schema.ModelT.InitFromPackedBuf(one_conv("int8"))
    model.operatorCodes[0].version = 99
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


if __name__ == "__main__":
    for name in ("fp16", "int8"):
        tiny_model(name).write_bytes(one_conv(name))
