"""Op tables of NAS-Bench-201 networks (Dong and Yang, ICLR 2020), which public tables measure."""

import re
from collections.abc import Iterable

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.features import features_of
from xiyolo_estimator.op_table import NETWORK_INPUT, Op, OpTable

EDGE_OPS = ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")
_EDGE = f"({'|'.join(EDGE_OPS)})"
_CELL = re.compile(rf"\|{_EDGE}~0\|\+\|{_EDGE}~0\|{_EDGE}~1\|\+\|{_EDGE}~0\|{_EDGE}~1\|{_EDGE}~2\|")
_STAGE_CHANNELS = (16, 32, 64)
_CELLS_A_STAGE = 5


def edges_of(arch_str: str) -> tuple[str, ...]:
    """The six ops of a cell, in the order written."""
    if not (match := _CELL.fullmatch(arch_str)):
        raise XiyoloError(f"{arch_str!r} is not a NAS-Bench-201 cell.")
    return match.groups()


def op_table_of_cell(arch_str: str, classes: int = 10, size: int = 32) -> OpTable:
    """The whole network of a cell, with BatchNorm folded and dead edges left in."""
    edges = edges_of(arch_str)
    network = _Network(size)
    row = network.conv(NETWORK_INPUT, 3, _STAGE_CHANNELS[0])
    for stage in range(len(_STAGE_CHANNELS)):
        if stage:
            row = network.reduction(row)
        for _ in range(_CELLS_A_STAGE):
            row = network.cell(row, edges)
    row = network.classifier(row, classes)
    return OpTable(tuple(network.ops), (row,))


def features_of_cells(arch_strs: Iterable[str], classes: int = 10, size: int = 32) -> Floats:
    return np.array([features_of(op_table_of_cell(cell, classes, size)) for cell in arch_strs])


class _Network:
    """Appends ops. Each method takes the row that feeds it, and returns its last row."""

    def __init__(self, size: int) -> None:
        self.ops: list[Op] = []
        self._maps = {NETWORK_INPUT: (3, size)}  # each row's channels and side

    def _append(self, op: Op) -> int:
        self._maps[len(self.ops)] = op.out_shape[1], op.out_shape[-1]
        self.ops.append(op)
        return len(self.ops) - 1

    def _window(self, name: str, row: int, kernel: int, stride: int, width: int = 0) -> int:
        channels, side = self._maps[row]
        out_side = side // stride
        weights = kernel**2 * channels * width
        shape = (1, width or channels, out_side, out_side)
        costs = channels * side**2, shape, weights, weights * out_side**2
        return self._append(Op(name, kernel, stride, int(width > 0), channels, *costs, (row,)))

    def conv(self, row: int, kernel: int, width: int, stride: int = 1) -> int:
        return self._window("conv", row, kernel, stride, width)

    def _pointwise(self, name: str, like: int, *rows: int) -> int:
        channels, side = self._maps[like]
        shape = (1, channels, side, side)
        return self._append(
            Op(name, 0, 0, 0, channels, len(rows) * channels * side**2, shape, 0, 0, rows)
        )

    def _relu_conv(self, row: int, kernel: int, width: int, stride: int = 1) -> int:
        return self.conv(self._pointwise("relu", row, row), kernel, width, stride)

    def _edge(self, row: int, name: str) -> int:
        if name == "none":
            return self._pointwise("zeros", row)
        if name == "skip_connect":
            return row
        if name == "avg_pool_3x3":
            return self._window("avgpool", row, 3, 1)
        return self._relu_conv(row, int(name[-1]), self._maps[row][0])

    def cell(self, row: int, edges: tuple[str, ...]) -> int:
        nodes, names = [row], iter(edges)
        for _ in range(3):
            first, *terms = [self._edge(node, next(names)) for node in nodes]
            total = self._pointwise("add", first, first)  # the networks start each sum from 0
            for term in terms:
                total = self._pointwise("add", total, total, term)
            nodes.append(total)
        return nodes[-1]

    def reduction(self, row: int) -> int:
        width = 2 * self._maps[row][0]
        main = self._relu_conv(self._relu_conv(row, 3, width, stride=2), 3, width)
        shortcut = self.conv(self._window("avgpool", row, 2, 2), 1, width)
        return self._pointwise("add", main, main, shortcut)

    def classifier(self, row: int, classes: int) -> int:
        channels, side = self._maps[row]
        pooled = self._window("avgpool", self._pointwise("relu", row, row), side, side)
        weights = channels * classes
        return self._append(
            Op("matmul", 0, 0, 0, channels, channels, (1, classes), weights, weights, (pooled,))
        )
