"""The op table of any .tflite file."""

from collections import Counter
from math import prod

from xiyolo_estimator.op_table import NETWORK_INPUT, Op, OpTable, channels_first
from xiyolo_estimator.tflite_graph import Node, Subgraph, damaged_model, read_subgraph

_RESHAPES = {"RESHAPE", "SQUEEZE", "EXPAND_DIMS"}
_COPIES = "TRANSPOSE SLICE STRIDED_SLICE SPLIT SPLIT_V PAD PADV2 MIRROR_PAD PACK UNPACK GATHER TILE"
_OUR_NAMES = {
    "CONV_2D": "conv",
    "DEPTHWISE_CONV_2D": "conv",
    "TRANSPOSE_CONV": "conv",
    "FULLY_CONNECTED": "matmul",
    "BATCH_MATMUL": "matmul",
    "LOGISTIC": "sigmoid",
    "CONCATENATION": "concat",
    "RESIZE_NEAREST_NEIGHBOR": "upsample",
    "RESIZE_BILINEAR": "upsample",
    "MAX_POOL_2D": "maxpool",
    "AVERAGE_POOL_2D": "avgpool",
} | dict.fromkeys(_COPIES.split(), "copy")


def op_table_of_tflite(content: bytes) -> OpTable:
    return op_table_of_subgraph(read_subgraph(content))


def op_table_of_subgraph(graph: Subgraph) -> OpTable:
    """One row for each op that works during an inference.

    Ops on constants alone (the DEQUANTIZE of FP16 weights) run once at load and are left out.
    LOGISTIC then MUL is one `silu`, and padding is part of the convolution that reads it, as
    delegates fuse both. An op with no name of ours keeps its own, in lower case.
    """
    try:
        return _table(graph)
    except (IndexError, ValueError, ZeroDivisionError) as error:
        raise damaged_model() from error


def _table(graph: Subgraph) -> OpTable:
    row_of = dict.fromkeys(graph.inputs + graph.variables, NETWORK_INPUT)
    ops: list[Op] = []
    for node in _fused(graph):
        activations = [tensor for tensor in node.inputs if tensor in row_of]
        if not activations:
            continue
        if node.name in _RESHAPES:
            row_of[node.outputs[0]] = row_of[activations[0]]
            continue
        producers = tuple(row_of[tensor] for tensor in activations)
        row_of.update(dict.fromkeys(node.outputs, len(ops)))
        ops.append(_op(node, graph.shapes, activations)._replace(producers=producers))
    return OpTable(tuple(ops), tuple(row_of[t] for t in graph.outputs if t in row_of))


def _fused(graph: Subgraph) -> list[Node]:
    """The nodes, with x * LOGISTIC(x) as one SILU, and a convolution's PAD inside it."""
    readers = Counter([tensor for node in graph.nodes for tensor in node.inputs] + graph.outputs)

    def read_once(name: str) -> dict[int, int]:
        nodes = [node for node in graph.nodes if node.name == name]
        return {n.outputs[0]: n.inputs[0] for n in nodes if readers[n.outputs[0]] == 1}

    gated, padded = read_once("LOGISTIC"), read_once("PAD")
    nodes, folded = [], set()
    for node in graph.nodes:
        for gate in node.inputs if node.name == "MUL" else ():
            if gated.get(gate) in node.inputs:
                folded.add(gate)
                node = node._replace(name="SILU", inputs=[gated[gate]])
        if node.name.endswith("CONV_2D") and (source := node.inputs[0]) in padded:
            channels = {graph.shapes[tensor][-1] for tensor in (source, padded[source])}
            if len(channels) == 1:
                folded.add(source)
                node = node._replace(inputs=[padded[source], *node.inputs[1:]])
        nodes.append(node)
    return [node for node in nodes if folded.isdisjoint(node.outputs)]


def _op(node: Node, shapes: list[tuple[int, ...]], activations: list[int]) -> Op:
    first = shapes[activations[0]]
    outputs = [shapes[tensor] for tensor in node.outputs]
    out = outputs[0] if len(outputs) == 1 else (sum(map(prod, outputs)),)
    op = Op(
        op=_OUR_NAMES.get(node.name, node.name.lower()),
        kernel=node.window,
        stride=node.stride,
        groups=0,
        in_channels=first[-1] if first else 1,
        in_elements=sum(prod(shapes[tensor]) for tensor in activations),
        out_shape=channels_first(out),
    )
    if op.op == "conv":
        kernel = shapes[node.inputs[1]]
        _, height, width, depth = kernel
        pixels = prod((first if node.name == "TRANSPOSE_CONV" else out)[:-1])
        return op._replace(
            kernel=max(height, width),
            groups=first[-1] if node.name == "DEPTHWISE_CONV_2D" else first[-1] // depth,
            weights=prod(kernel),
            macs=pixels * prod(kernel),
        )
    if op.op == "matmul":
        left, right = node.inputs[:2]
        if node.name == "FULLY_CONNECTED":
            reduction = shapes[right][-1]
        else:
            reduction = shapes[left][-2 if node.transposes_first else -1]
        weights = sum(prod(shapes[t]) for t in (left, right) if t not in activations)
        return op._replace(weights=weights, macs=prod(out) * reduction)
    return op
