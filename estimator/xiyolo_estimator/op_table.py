"""The op table: all that the estimator sees of a network, one row an op, at batch 1."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from xiyolo_estimator.errors import XiyoloError

NETWORK_INPUT = -1
"""Stands in `Op.producers` for the image."""


class Op(NamedTuple):
    """One op. A number that does not apply is 0."""

    op: str
    """`conv`, `silu`, `sigmoid`, `add`, `sub`, `mul`, `div`, `concat`, `upsample`, `maxpool`,
    `avgpool`, `matmul`, `softmax`, `copy`, or any other name, which is costed by its elements."""
    kernel: int
    stride: int
    groups: int
    in_channels: int
    """Of the first input."""
    in_elements: int
    """Of all inputs together, constants left out."""
    out_shape: tuple[int, ...]
    """Channels first at rank 4."""
    weights: int = 0
    """Kernel weights, without biases."""
    macs: int = 0
    producers: tuple[int, ...] | None = None
    """The earlier rows that feed this one. Empty if only constants do; None if not known."""
    stage: str = ""
    """The part of the network, such as `backbone`, where known."""


@dataclass(frozen=True)
class OpTable:
    """A network's ops in running order. A reshape moves nothing, so it has no row."""

    ops: tuple[Op, ...]
    outputs: tuple[int, ...] | None = None
    """The rows that give the network's outputs. Where None, every op counts as needed."""

    @property
    def macs(self) -> int:
        return sum(op.macs for op in self.ops)

    @property
    def weights(self) -> int:
        return sum(op.weights for op in self.ops)

    def to_json(self) -> dict[str, Any]:
        return {"columns": Op._fields, "rows": self.ops, "outputs": self.outputs}

    @classmethod
    def from_json(cls, document: Any) -> "OpTable":
        try:
            ops = tuple(
                _op_from_json(dict(zip(document["columns"], row, strict=True)))
                for row in document["rows"]
            )
            table = cls(ops, _whole_numbers(document["outputs"]))
            table._check_edges()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise XiyoloError(f"The op table is damaged ({error}).") from error
        return table

    def _check_edges(self) -> None:
        readers = [*(op.producers for op in self.ops), self.outputs]
        for reader, rows in enumerate(readers):
            if any(not NETWORK_INPUT <= row < reader for row in rows or ()):
                raise ValueError(f"row {reader} reads a row that does not come before it")


def channels_first(shape: tuple[int, ...]) -> tuple[int, ...]:
    """From NHWC. Other ranks stay as they are."""
    return (shape[0], shape[3], shape[1], shape[2]) if len(shape) == 4 else shape


def _whole_numbers(values: Any) -> tuple[int, ...] | None:
    return None if values is None else tuple(map(int, values))


def _op_from_json(row: dict[str, Any]) -> Op:
    counts = ("kernel", "stride", "groups", "in_channels", "in_elements", "weights", "macs")
    numbers: dict[str, Any] = {name: int(row[name]) for name in counts}
    out_shape = tuple(map(int, row["out_shape"]))
    if min(*numbers.values(), *out_shape) < 0:
        raise ValueError("a size is negative")
    return Op(
        str(row["op"]),
        out_shape=out_shape,
        producers=_whole_numbers(row["producers"]),
        stage=str(row["stage"]),
        **numbers,
    )
