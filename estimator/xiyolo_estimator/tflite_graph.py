"""The ops and tensors of a .tflite file's main subgraph, as plain values."""

import struct
from typing import NamedTuple

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.flatbuffer import Table

MAX_OPS = 100_000
_MAX_TENSORS = 4 * MAX_OPS
_MAX_RANK = 8
_MAX_OPERANDS = 4096
_MAX_NAME_BYTES = 1000
_ANY_COUNT = 2**32

# The numbers of the fields in TFLite's schema, which a flatbuffer can never change.
_OPERATOR_CODES, _SUBGRAPHS, _BUFFERS = 1, 2, 4  # Model
_OLD_BUILTIN_CODE, _CUSTOM_CODE, _BUILTIN_CODE = 0, 1, 3  # OperatorCode
_TENSORS, _INPUTS, _OUTPUTS, _OPERATORS = 0, 1, 2, 3  # SubGraph
_OPCODE_INDEX, _OPTIONS = 0, 4  # Operator, whose inputs and outputs are numbered as a SubGraph's
_SHAPE, _IS_VARIABLE = 0, 5  # Tensor
_DATA = 0  # Buffer
_STRIDES, _WINDOW_SIDES, _ADJ_X = (1, 2), (3, 4), (0,)  # the ops' options

_POOLS = ("AVERAGE_POOL_2D", "MAX_POOL_2D")
_STRIDED = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", *_POOLS)


class Node(NamedTuple):
    name: str
    """TFLite's name of a built-in op, or a custom op's own."""
    inputs: list[int]
    outputs: list[int]
    stride: int
    window: int
    """Of a pooling op."""
    transposes_first: bool
    """Whether a batched matrix product reads its first operand transposed."""


class Subgraph(NamedTuple):
    nodes: list[Node]
    shapes: list[tuple[int, ...]]
    inputs: list[int]
    outputs: list[int]
    variables: list[int]


def has_tflite_mark(head: bytes) -> bool:
    return head[4:8] == b"TFL3"


def read_subgraph(content: bytes) -> Subgraph:
    """The main subgraph. Bodies of loops and conditions are not entered."""
    if not has_tflite_mark(content):
        raise XiyoloError(
            "This is not a TFLite model: it lacks the TFL3 mark. A download may have saved a web "
            "page or a Git LFS pointer in its place. Fetch or export it again."
        )
    try:
        return _read(Table(content))
    except (struct.error, IndexError, ValueError) as error:
        raise damaged_model() from error


def damaged_model() -> XiyoloError:
    return XiyoloError("The TFLite model is damaged or cut short. Copy or export it again.")


def _read(model: Table) -> Subgraph:
    graph = model.tables(_SUBGRAPHS, MAX_OPS)[0]
    if len(graph.places(_OPERATORS, 4, _ANY_COUNT)) > MAX_OPS:
        raise XiyoloError(f"The TFLite model has over {MAX_OPS:,} ops, or is damaged.")
    for buffer in model.tables(_BUFFERS, _MAX_TENSORS):
        buffer.places(_DATA, 1, _ANY_COUNT)  # fails where the weights are cut short
    names = _names(model.tables(_OPERATOR_CODES, MAX_OPS))
    tensors, operators = graph.tables(_TENSORS, _MAX_TENSORS), graph.tables(_OPERATORS, MAX_OPS)
    return Subgraph(
        nodes=[_node(each, names[each.number(_OPCODE_INDEX, "I")]) for each in operators],
        # A size left open is -1; the runtime starts it at 1.
        shapes=[tuple(map(abs, tensor.integers(_SHAPE, _MAX_RANK))) for tensor in tensors],
        inputs=graph.integers(_INPUTS, _MAX_OPERANDS),
        outputs=graph.integers(_OUTPUTS, _MAX_OPERANDS),
        variables=[at for at, tensor in enumerate(tensors) if tensor.number(_IS_VARIABLE, "?")],
    )


def _names(codes: list[Table]) -> list[str]:
    from ai_edge_litert.schema_py_generated import BuiltinOperator

    builtin_names = {code: name for name, code in vars(BuiltinOperator).items()}
    names = []
    for code in codes:
        number = max(code.number(_BUILTIN_CODE), code.number(_OLD_BUILTIN_CODE, "b"))
        name = builtin_names.get(number, f"BUILTIN_{number}")
        names.append(code.text(_CUSTOM_CODE, _MAX_NAME_BYTES) if name == "CUSTOM" else name)
    return names


def _node(operator: Table, name: str) -> Node:
    def option(of_ops: tuple[str, ...], fields: tuple[int, ...], code: str = "i") -> int:
        options = operator.table(_OPTIONS) if name in of_ops else None
        return max(0, *(options.number(field, code) for field in fields)) if options else 0

    return Node(
        name,
        inputs=[tensor for tensor in operator.integers(_INPUTS, _MAX_OPERANDS) if tensor >= 0],
        outputs=operator.integers(_OUTPUTS, _MAX_OPERANDS),
        stride=option(_STRIDED, _STRIDES),
        window=option(_POOLS, _WINDOW_SIDES),
        transposes_first=bool(option(("BATCH_MATMUL",), _ADJ_X, "?")),
    )
