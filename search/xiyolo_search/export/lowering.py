"""A graph and its weights as a float TFLite program, with BatchNorm folded into the convs."""

from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import Padding

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.export.program import CONVS, Node, Program, Tensor, constant
from xiyolo_search.networks.graph import NORM_EPSILON, Graph, Op
from xiyolo_search.networks.head import constants
from xiyolo_search.networks.weights import Weights

_FP16_MAX = float(np.finfo(np.float16).max)


def lower(graph: Graph, weights: Weights) -> Program:
    weights = weights | constants(graph.size, graph.strides)
    tensors = [Tensor("images", (1, *graph.ops[0].shape))]
    nodes: list[Node] = []
    for index, op in enumerate(graph.ops[1:], start=1):
        inputs = [tensors[x] for x in op.inputs]
        output = Tensor(op.name or f"{op.stage}.{op.kind}{index}", (1, *op.shape))
        if op.kind == "conv":
            nodes += _conv(op, inputs[0], output, weights)
        else:
            name, operands, options = _spelling(op, weights)
            inputs += [constant(f"{output.name}.operand", array) for array in operands]
            nodes.append(Node(name, inputs, output, options, _needs_float(op)))
        tensors.append(nodes[-1].output)
    tensors[-1].name = "detections"
    return Program(nodes, tensors[0], tensors[-1:])


def with_half_kernels(program: Program) -> Program:
    """Kernels stored in 16 bits, which a runtime widens once at load. Biases keep 32."""
    nodes = []
    for node in program.nodes:
        if node.op in CONVS:
            source, kernel, bias = node.inputs
            assert kernel.data is not None
            half = constant(f"{kernel.name}.fp16", kernel.data.astype(np.float16))
            widened = Tensor(kernel.name, kernel.shape)
            nodes.append(Node("DEQUANTIZE", [half], widened))
            node = Node(node.op, [source, widened, bias], node.output, node.options)
        nodes.append(node)
    return Program(nodes, program.input, program.outputs)


def _spelling(op: Op, weights: Weights) -> tuple[str, list[np.ndarray], dict[str, Any]]:
    """TFLite's name for an op, the constants that follow its inputs, and its options."""
    match op.kind:
        case "add" | "mul":
            fixed = [weights[op.name]] if op.name else []
            # The GPU delegate reads a constant of several axes only with the batch in front.
            return op.kind.upper(), [a[None] if a.ndim > 1 else a for a in fixed], {}
        case "sigmoid":
            return "LOGISTIC", [], {}
        case "softmax":
            return "SOFTMAX", [], {"beta": 1.0}
        case "matmul":
            return "BATCH_MATMUL", [], {}
        case "concat":
            return "CONCATENATION", [], {"axis": op.axis + 1}
        case "maxpool":
            window = {"filterHeight": op.kernel, "filterWidth": op.kernel}
            return "MAX_POOL_2D", [], window | _steps(op, Padding.SAME)
        case "upsample":
            return "RESIZE_NEAREST_NEIGHBOR", [_integers(*op.shape[:2])], {}
        case "reshape":
            return "RESHAPE", [_integers(1, *op.shape)], {"newShape": [1, *op.shape]}
        case "transpose":
            return "TRANSPOSE", [_integers(0, *(axis + 1 for axis in op.order))], {}
    raise ValueError(f"TFLite has no spelling for {op.kind}")


def _needs_float(op: Op) -> bool:
    """256 levels can place no small box in a whole image, nor share attention over 400 points."""
    if op.stage == "decode":
        return op.kind not in ("softmax", "reshape", "conv")
    return op.kind in ("matmul", "softmax") or bool(op.name)


def _conv(op: Op, source: Tensor, output: Tensor, weights: Weights) -> list[Node]:
    nodes = []
    padding = Padding.SAME
    if (op.kernel - op.stride) % 2:
        # SAME would put its one row and column after the map, where the graph has them before.
        margin = (op.kernel - 1) // 2
        margins = _integers([0, 0], [margin, margin - 1], [margin, margin - 1], [0, 0])
        padded = Tensor(f"{op.name}.padded", tuple((source.shape + margins.sum(axis=1)).tolist()))
        nodes.append(Node("PAD", [source, constant(f"{op.name}.margins", margins)], padded))
        source, padding = padded, Padding.VALID
    kernel, bias = _folded(op, weights)
    options = _steps(op, padding)
    if op.groups > 1:
        name, kernel = "DEPTHWISE_CONV_2D", kernel.transpose(1, 2, 3, 0)
        options["depthMultiplier"] = 1
    else:
        name, kernel = "CONV_2D", kernel.transpose(0, 2, 3, 1)
    operands = [constant(f"{op.name}.kernel", kernel), constant(f"{op.name}.bias", bias)]
    nodes.append(Node(name, [source, *operands], output, options))
    if op.silu:
        gate = Tensor(f"{op.name}.sigmoid", output.shape)
        nodes.append(Node("LOGISTIC", [output], gate))
        nodes.append(Node("MUL", [output, gate], Tensor(f"{op.name}.silu", output.shape)))
    return nodes


def _folded(op: Op, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    def part(name: str) -> np.ndarray:
        return weights[f"{op.name}.{name}"].astype(np.float32, copy=False)

    kernel = part("weight")
    bias = part("bias") if op.bias else np.zeros(len(kernel), np.float32)
    if op.norm:
        gain = part("norm_scale") / np.sqrt(part("norm_variance") + np.float32(NORM_EPSILON))
        kernel = kernel * gain[:, None, None, None]
        bias = part("norm_shift") - part("norm_mean") * gain
    # The drone's GPU computes in 16 bits, whatever the file holds.
    if not all(array.min() >= -_FP16_MAX and array.max() <= _FP16_MAX for array in (kernel, bias)):
        raise XiyoloError(
            f"The weights of {op.name} are NaN or too large for 16 bits, so the training "
            "diverged. Train again with a lower learning rate."
        )
    return kernel, bias


def _steps(op: Op, padding: int) -> dict[str, Any]:
    return {"padding": padding, "strideH": op.stride, "strideW": op.stride}


def _integers(*values: Any) -> np.ndarray:
    return np.array(values, np.int32)
