"""A program as the bytes of a .tflite file."""

from collections.abc import Mapping

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from xiyolo_search.export.program import Node, Program, Tensor

_SCHEMA_VERSION = 3
_ALIGNMENT_BYTES = 16  # the schema asks for it, and its generated writer leaves it out
_BYTES_A_TENSOR = 400  # room for a tensor's and its op's description

# Each op's table of options, and the lowest version of it that takes int8. Float is version 1.
_OPS = {
    "ADD": ("AddOptions", 2),
    "BATCH_MATMUL": ("BatchMatMulOptions", 2),
    "CONCATENATION": ("ConcatenationOptions", 2),
    "CONV_2D": ("Conv2DOptions", 3),
    "DEPTHWISE_CONV_2D": ("DepthwiseConv2DOptions", 3),
    "DEQUANTIZE": (None, 2),
    "LOGISTIC": (None, 2),
    "MAX_POOL_2D": ("Pool2DOptions", 2),
    "MUL": ("MulOptions", 2),
    "PAD": (None, 2),
    "QUANTIZE": (None, 1),
    "RESHAPE": ("ReshapeOptions", 1),
    "RESIZE_NEAREST_NEIGHBOR": ("ResizeNearestNeighborOptions", 2),
    "SOFTMAX": ("SoftmaxOptions", 2),
    "TRANSPOSE": (None, 2),
}
_FP16_DEQUANTIZE_VERSION = 3


def serialise(program: Program, metadata: Mapping[str, bytes]) -> bytes:
    used = (tensor for node in program.nodes for tensor in (*node.inputs, node.output))
    index_of = {tensor: index for index, tensor in enumerate(dict.fromkeys(used))}
    codes = list(dict.fromkeys(map(_code, program.nodes)))
    buffers: list[np.ndarray] = []

    def buffer(data: np.ndarray | None) -> int:
        if data is None:
            return 0
        buffers.append(data)
        return len(buffers)

    subgraph = schema.SubGraphT(
        name="main",
        tensors=[_tensor(tensor, buffer(tensor.data)) for tensor in index_of],
        inputs=[index_of[program.input]],
        outputs=[index_of[tensor] for tensor in program.outputs],
        operators=[_operator(node, codes.index(_code(node)), index_of) for node in program.nodes],
    )
    entries = [
        schema.MetadataT(name=name, buffer=buffer(np.frombuffer(content, np.uint8)))
        for name, content in metadata.items()
    ]
    model = schema.ModelT(
        version=_SCHEMA_VERSION,
        description="XiYOLO",
        # Old runtimes read the first field, which holds codes up to 127 as all of ours are.
        operatorCodes=[
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=version)
            for code, version in codes
        ],
        subgraphs=[subgraph],
        metadata=entries,
        buffers=[schema.BufferT(), *map(_AlignedBuffer, buffers)],
    )
    weight_bytes = sum(data.nbytes for data in buffers)
    builder = flatbuffers.Builder(weight_bytes + _BYTES_A_TENSOR * len(index_of))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(memoryview(builder.Bytes)[builder.Head() :])


class _AlignedBuffer:
    def __init__(self, data: np.ndarray) -> None:
        self.data = data

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.Prep(_ALIGNMENT_BYTES, self.data.nbytes)
        vector = builder.CreateByteVector(np.ascontiguousarray(self.data).tobytes())
        schema.BufferStart(builder)
        schema.BufferAddData(builder, vector)
        return schema.BufferEnd(builder)


def _code(node: Node) -> tuple[int, int]:
    versions = {"float32": 1, "float16": _FP16_DEQUANTIZE_VERSION, "int8": _OPS[node.op][1]}
    return getattr(schema.BuiltinOperator, node.op), versions[node.inputs[0].dtype]


def _tensor(tensor: Tensor, buffer: int) -> schema.TensorT:
    quantisation = None
    if tensor.quantisation:
        scales = np.atleast_1d(tensor.quantisation.scale).astype(np.float32)
        quantisation = schema.QuantizationParametersT(
            scale=scales,
            zeroPoint=np.full(len(scales), tensor.quantisation.zero_point, np.int64),
            quantizedDimension=tensor.quantisation.axis,
        )
    return schema.TensorT(
        name=tensor.name,
        shape=list(tensor.shape),
        type=getattr(schema.TensorType, tensor.dtype.upper()),
        buffer=buffer,
        quantization=quantisation,
    )


def _operator(node: Node, code: int, index_of: dict[Tensor, int]) -> schema.OperatorT:
    operator = schema.OperatorT(
        opcodeIndex=code,
        inputs=[index_of[tensor] for tensor in node.inputs],
        outputs=[index_of[node.output]],
    )
    if table := _OPS[node.op][0]:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        operator.builtinOptions = getattr(schema, f"{table}T")(**node.options)
    return operator
