"""A float program in 8-bit integers, by TFLite's quantisation specification.

Input and output stay float, as the vendor's server needs, and so do the ops that ask to. Boxes and
scores meet only in float, so they never share a scale.
"""

from collections.abc import Iterable

import numpy as np

from xiyolo_search.export.calibration import Range, measure_ranges
from xiyolo_search.export.program import CONVS, Node, Program, Quantisation, Tensor, constant

# These move values without arithmetic, so their inputs and output must share one scale.
_MOVERS = ("CONCATENATION", "MAX_POOL_2D", "PAD", "RESHAPE", "RESIZE_NEAREST_NEIGHBOR", "TRANSPOSE")
_PROBABILITIES = ("LOGISTIC", "SOFTMAX")
_PROBABILITY = Quantisation(1 / 256, -128)  # fixed by the specification
_MIN_SPAN = 1e-2  # keeps the ratios of a dead tensor's scale within what kernels accept
_MIN_KERNEL_SCALE = 1e-7
_MAX_BIAS_STEPS = 2**30
_SILU_FLOOR = -8.0  # SiLU of anything lower is within 0.003 of zero


def quantise(program: Program, images: Iterable[np.ndarray]) -> Program:
    quantisations = _activation_quantisations(program, images)
    nodes: list[Node] = []
    as_float = {program.input: program.input}
    as_integer: dict[Tensor, Tensor] = {}

    def integer_twin(tensor: Tensor) -> Tensor:
        return Tensor(f"{tensor.name}.int8", tensor.shape, "int8", None, quantisations[tensor])

    def operand(tensor: Tensor, needs_float: bool) -> Tensor:
        if tensor.data is not None:
            return tensor
        if needs_float and tensor not in as_float:
            as_float[tensor] = tensor
            nodes.append(Node("DEQUANTIZE", [as_integer[tensor]], tensor))
        if not needs_float and tensor not in as_integer:
            as_integer[tensor] = integer_twin(tensor)
            nodes.append(Node("QUANTIZE", [tensor], as_integer[tensor]))
        return (as_float if needs_float else as_integer)[tensor]

    for node in program.nodes:
        inputs = [operand(tensor, node.needs_float) for tensor in node.inputs]
        if node.op in CONVS:
            inputs[1:] = _conv_operands(node, quantisations[node.inputs[0]].scale)
        if node.needs_float:
            output = as_float[node.output] = node.output
        else:
            output = as_integer[node.output] = integer_twin(node.output)
        nodes.append(Node(node.op, inputs, output, node.options))
    return Program(nodes, program.input, program.outputs)


def _activation_quantisations(
    program: Program, images: Iterable[np.ndarray]
) -> dict[Tensor, Quantisation]:
    nodes = [node for node in program.nodes if not node.needs_float]
    computed = [
        node.output for node in program.nodes if node.op in (*CONVS, "ADD", "MUL", "BATCH_MATMUL")
    ]
    ranges = measure_ranges(program, computed, images) | {program.input: (0.0, 1.0)}
    for node in nodes:
        if node.op == "LOGISTIC":
            low, high = ranges[node.inputs[0]]
            ranges[node.inputs[0]] = (max(low, _SILU_FLOOR), high)

    sharing = {tensor: [tensor] for tensor in ranges}
    for node in nodes:
        if node.op in _MOVERS:
            members = (member for tensor in node.inputs for member in sharing.get(tensor, ()))
            group = [node.output, *dict.fromkeys(members)]
            sharing |= dict.fromkeys(group, group)
    quantisations = {
        tensor: _covering([ranges[member] for member in group if member in ranges])
        for tensor, group in sharing.items()
        if any(member in ranges for member in group)
    }
    for node in nodes:
        if node.op in _PROBABILITIES:
            quantisations[node.output] = _PROBABILITY
        elif node.output not in quantisations:
            quantisations[node.output] = quantisations[node.inputs[0]]
    return quantisations


def _covering(ranges: list[Range]) -> Quantisation:
    low = min(0.0, *(low for low, _ in ranges))
    high = max(low + _MIN_SPAN, 0.0, *(high for _, high in ranges))
    scale = float(np.float32((high - low) / 255))
    return Quantisation(scale, round(-128 - low / scale))


def _conv_operands(node: Node, input_scale: float) -> list[Tensor]:
    """The kernel with a scale for each output channel, and the bias in 32 bits."""
    _, kernel, bias = node.inputs
    assert kernel.data is not None and bias.data is not None
    axis = 3 if node.op == "DEPTHWISE_CONV_2D" else 0
    others = tuple(other for other in range(4) if other != axis)
    scales = np.maximum(np.abs(kernel.data).max(axis=others) / 127, _MIN_KERNEL_SCALE)
    scales = np.maximum(scales, np.abs(bias.data) / input_scale / _MAX_BIAS_STEPS)
    if kernel.name.startswith("decode."):
        # The bins' values are halves, which a power of two keeps exact. Rounding them moves boxes.
        scales = np.exp2(np.ceil(np.log2(scales)))
    kernel_steps = np.rint(kernel.data / np.expand_dims(scales, others)).astype(np.int8)
    bias_steps = np.rint(bias.data / (scales * input_scale)).astype(np.int32)
    return [
        constant(kernel.name, kernel_steps, Quantisation(scales, axis=axis)),
        constant(bias.name, bias_steps, Quantisation(scales * input_scale)),
    ]
