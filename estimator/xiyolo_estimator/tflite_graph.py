"""The ops and tensors of a .tflite file's main subgraph, as plain values."""

import struct
from typing import Any, NamedTuple

from xiyolo_estimator.errors import XiyoloError

MAX_OPS = 100_000
_MAX_TENSORS = 4 * MAX_OPS
_MAX_RANK = 8
_MAX_OPERANDS = 4096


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


def read_subgraph(content: bytes) -> Subgraph:
    """The main subgraph. Bodies of loops and conditions are not entered."""
    from ai_edge_litert import schema_py_generated as schema

    if content[4:8] != b"TFL3":
        raise XiyoloError(
            "This is not a TFLite model: it lacks the TFL3 mark. A download may have saved a web "
            "page or a Git LFS pointer in its place. Fetch or export it again."
        )
    try:
        return _read(schema, schema.Model.GetRootAs(content))
    except (struct.error, AttributeError, IndexError, TypeError, ValueError) as error:
        raise damaged_model() from error


def damaged_model() -> XiyoloError:
    return XiyoloError("The TFLite model is damaged or cut short. Copy or export it again.")


def _read(schema: Any, model: Any) -> Subgraph:
    graph = model.Subgraphs(0)
    if graph.OperatorsLength() > MAX_OPS or graph.TensorsLength() > _MAX_TENSORS:
        raise XiyoloError(f"The TFLite model has over {MAX_OPS:,} ops, or is damaged.")
    for index in range(model.BuffersLength()):
        model.Buffers(index).DataAsNumpy()  # fails where the weights are cut short
    builtin_names = {code: name for name, code in vars(schema.BuiltinOperator).items()}
    codes = map(model.OperatorCodes, range(model.OperatorCodesLength()))
    names = [_name(code, builtin_names) for code in codes]
    tensors = [graph.Tensors(index) for index in range(graph.TensorsLength())]
    operators = map(graph.Operators, range(graph.OperatorsLength()))
    return Subgraph(
        nodes=[_node(schema, operator, names[operator.OpcodeIndex()]) for operator in operators],
        # A size left open is -1; the runtime starts it at 1.
        shapes=[tuple(map(abs, _vector(t.ShapeAsNumpy(), _MAX_RANK))) for t in tensors],
        inputs=_vector(graph.InputsAsNumpy(), _MAX_OPERANDS),
        outputs=_vector(graph.OutputsAsNumpy(), _MAX_OPERANDS),
        variables=[index for index, tensor in enumerate(tensors) if tensor.IsVariable()],
    )


def _vector(values: Any, most: int) -> list[int]:
    if isinstance(values, int):  # how the schema's reader gives a vector that is absent
        return []
    if len(values) > most:
        raise ValueError("vector too long")
    return values.tolist()


def _name(code: Any, builtin_names: dict[int, str]) -> str:
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    name = builtin_names.get(number, f"BUILTIN_{number}")
    return code.CustomCode().decode() if name == "CUSTOM" else name


def _node(schema: Any, operator: Any, name: str) -> Node:
    options_type = {
        "CONV_2D": schema.Conv2DOptions,
        "DEPTHWISE_CONV_2D": schema.DepthwiseConv2DOptions,
        "TRANSPOSE_CONV": schema.TransposeConvOptions,
        "AVERAGE_POOL_2D": schema.Pool2DOptions,
        "MAX_POOL_2D": schema.Pool2DOptions,
        "BATCH_MATMUL": schema.BatchMatMulOptions,
    }.get(name)
    options = None
    if options_type and (table := operator.BuiltinOptions()):
        options = options_type()
        options.Init(table.Bytes, table.Pos)

    def option(field: str) -> int:
        return max(0, getattr(options, field, int)())

    return Node(
        name,
        inputs=[i for i in _vector(operator.InputsAsNumpy(), _MAX_OPERANDS) if i >= 0],
        outputs=_vector(operator.OutputsAsNumpy(), _MAX_OPERANDS),
        stride=max(option("StrideH"), option("StrideW")),
        window=max(option("FilterHeight"), option("FilterWidth")),
        transposes_first=bool(option("AdjX")),
    )
