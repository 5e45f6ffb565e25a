"""A TFLite model as plain objects, between the graph and the flatbuffer."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Quantisation(NamedTuple):
    """real = scale * (integer - zero_point), with one scale or one for each step along `axis`."""

    scale: Any
    zero_point: int = 0
    axis: int = 0


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    data: np.ndarray | None = None
    quantisation: Quantisation | None = None


def constant(name: str, data: np.ndarray, quantisation: Quantisation | None = None) -> Tensor:
    return Tensor(name, data.shape, data.dtype.name, data, quantisation)


@dataclass
class Node:
    op: str  # TFLite's name
    inputs: list[Tensor]
    output: Tensor
    options: dict[str, Any] = field(default_factory=dict)  # by the schema's field names
    needs_float: bool = False  # even in an integer model


CONVS = ("CONV_2D", "DEPTHWISE_CONV_2D")  # their inputs are the map, the kernel and the bias


@dataclass
class Program:
    nodes: list[Node]
    input: Tensor
    outputs: list[Tensor]
