"""The one description of a network: a list of primitive ops that name weights and hold none.

A tensor is the index of the op that makes it. Shapes and axes leave the batch out and put
channels last, so a feature map is (height, width, channels).
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import USUAL_STRIDES

NORM_EPSILON = 1e-3

Shape = tuple[int, ...]
Kind = Literal[
    "input",  # RGB from 0 to 1
    "conv",  # zero padding of (kernel - 1) // 2; then BatchNorm or a bias; then SiLU
    "add",  # of two tensors, or of one and the constant called `name`
    "mul",  # likewise
    "sigmoid",
    "softmax",  # over the last axis
    "matmul",  # over the last two axes
    "concat",  # along `axis`
    "maxpool",  # stride 1, keeping the size
    "upsample",  # nearest neighbour, twice the size
    "reshape",  # to `shape`
    "transpose",  # to the axis order `order`
]


class Op(NamedTuple):
    kind: Kind
    inputs: tuple[int, ...]
    shape: Shape
    stage: str
    name: str = ""
    kernel: int = 0
    stride: int = 0
    groups: int = 0
    segments: tuple[int, ...] = ()  # a conv's input channels, for each concatenated part
    norm: bool = False
    bias: bool = False
    silu: bool = False
    axis: int = 0
    order: tuple[int, ...] = ()

    @property
    def kernel_shape(self) -> Shape:
        """A conv's weights: (outputs, inputs of a group, height, width)."""
        return (self.shape[-1], sum(self.segments) // self.groups, self.kernel, self.kernel)


@dataclass(frozen=True)
class Graph:
    """Ops in running order. The first is the input and the last is the decoded output.

    The output is (4 + classes, points): centre x, centre y, width and height as fractions of the
    input, then a score for each class. Training stops before the stage "decode", and reads
    `box_logits`, (points, 4, bins) for left, top, right and bottom, and `class_logits`,
    (points, classes). `anchor_points` gives the points' order.
    """

    ops: tuple[Op, ...]
    box_logits: int
    class_logits: int
    strides: tuple[int, ...] = USUAL_STRIDES

    @property
    def size(self) -> Size:
        return Size(*self.ops[0].shape[:2])

    @property
    def classes(self) -> int:
        return self.ops[self.class_logits].shape[-1]


class GraphBuilder:
    """Appends ops, working out their shapes. Each is tagged with the current `stage`."""

    def __init__(self, size: Size) -> None:
        self.stage = "stem"
        self.ops = [Op("input", (), (*size, 3), self.stage)]

    def shape(self, x: int) -> Shape:
        return self.ops[x].shape

    def channels(self, x: int) -> int:
        return self.ops[x].shape[-1]

    def conv(
        self,
        x: int,
        name: str,
        channels: int,
        kernel: int = 1,
        *,
        stride: int = 1,
        depthwise: bool = False,
        norm: bool = True,
        bias: bool = False,
        silu: bool = True,
    ) -> int:
        source = self.ops[x]
        height, width, in_channels = source.shape
        parts = source.inputs if source.kind == "concat" else (x,)
        return self._append(
            Op(
                "conv",
                (x,),
                (height // stride, width // stride, channels),
                self.stage,
                f"{self.stage}.{name}",
                kernel,
                stride,
                in_channels if depthwise else 1,
                tuple(map(self.channels, parts)),
                norm,
                bias,
                silu,
            )
        )

    def linear(self, x: int, name: str, channels: int, kernel: int = 1, bias: bool = False) -> int:
        """A conv with neither BatchNorm nor SiLU."""
        return self.conv(x, name, channels, kernel, norm=False, bias=bias, silu=False)

    def elementwise(self, kind: Kind, *inputs: int, constant: str = "") -> int:
        return self._append(Op(kind, inputs, self.shape(inputs[0]), self.stage, constant))

    def concat(self, *inputs: int, axis: int = -1) -> int:
        if len(inputs) == 1:
            return inputs[0]
        shape = list(self.shape(inputs[0]))
        shape[axis] = sum(self.shape(x)[axis] for x in inputs)
        return self._append(Op("concat", inputs, tuple(shape), self.stage, axis=axis % len(shape)))

    def matmul(self, left: int, right: int) -> int:
        shape = (*self.shape(left)[:-1], self.channels(right))
        return self._append(Op("matmul", (left, right), shape, self.stage))

    def maxpool(self, x: int, kernel: int) -> int:
        return self._append(Op("maxpool", (x,), self.shape(x), self.stage, kernel=kernel, stride=1))

    def upsample(self, x: int) -> int:
        height, width, channels = self.shape(x)
        return self._append(Op("upsample", (x,), (2 * height, 2 * width, channels), self.stage))

    def reshape(self, x: int, *shape: int) -> int:
        return x if shape == self.shape(x) else self._append(Op("reshape", (x,), shape, self.stage))

    def transpose(self, x: int, *order: int) -> int:
        shape = tuple(self.shape(x)[axis] for axis in order)
        return self._append(Op("transpose", (x,), shape, self.stage, order=order))

    def _append(self, op: Op) -> int:
        self.ops.append(op)
        return len(self.ops) - 1
