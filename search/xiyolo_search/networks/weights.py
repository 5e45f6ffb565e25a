"""The names and shapes of a graph's weights, and a subnet's share of a supernet's."""

import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.genome import Genome
from xiyolo_search.networks.graph import Graph, Op, Shape
from xiyolo_search.networks.strides import BINS
from xiyolo_search.networks.xiyolo import xiyolo_graph

Weights = dict[str, np.ndarray]

NORM_PARAMETERS = ("norm_scale", "norm_shift")
NORM_STATISTICS = ("norm_mean", "norm_variance")


def learned_convs(graph: Graph) -> dict[str, Op]:
    """The ops that have weights in a store, by name."""
    return {op.name: op for op in graph.ops if op.kind == "conv" and op.stage != "decode"}


def weight_shapes(convs: Iterable[Op]) -> dict[str, Shape]:
    shapes = {}
    for op in convs:
        shapes[f"{op.name}.weight"] = op.kernel_shape
        for vector in ("bias",) * op.bias + (NORM_PARAMETERS + NORM_STATISTICS) * op.norm:
            shapes[f"{op.name}.{vector}"] = op.shape[-1:]
    return shapes


def parameter_count(graph: Graph) -> int:
    """As detectors publish it: BatchNorm unfused, with the values of the box bins."""
    shapes = weight_shapes(learned_convs(graph).values())
    return BINS + sum(
        math.prod(shape) for name, shape in shapes.items() if not name.endswith(NORM_STATISTICS)
    )


def supernet_convs(largest: Genome) -> dict[str, Op]:
    """The convs of a store that nests every genome up to `largest`, in each gene."""
    # Some convs belong to lesser units alone: a lite gate's, and a plain unit's 1x1.
    narrowed = [stage._replace(r=min(stage.r, 0.5)) for stage in largest.stages]
    lite = [stage._replace(t="lite") if stage.t == "full" else stage for stage in largest.stages]
    convs: dict[str, Op] = {}
    for stages in (largest.stages, narrowed, lite):
        graph = xiyolo_graph(replace(largest, stages=tuple(stages)))
        convs |= {name: op for name, op in learned_convs(graph).items() if name not in convs}
    return convs


def slice_weights(store: Mapping[str, Any], stored: Mapping[str, Op], graph: Graph) -> dict:
    """`graph`'s weights out of a store of numpy arrays or torch tensors, made for `stored`.

    A conv takes its leading output channels, the leading channels of each part of its input, and
    the centre of its kernel. Vectors are always views, so BatchNorm can update them in place.
    """
    weights = {}
    for op in learned_convs(graph).values():
        if op.name not in stored or not _nests(op, stored[op.name]):
            raise XiyoloError(f"The network is larger than the supernet at {op.name}.")
        for name, shape in weight_shapes([op]).items():
            weight = store[name]
            if weight.shape != shape:
                weight = weight[: shape[0]]
                if len(shape) > 1:
                    weight = _slice_kernel(weight, stored[op.name], op)
            weights[name] = weight
    return weights


def _nests(op: Op, stored: Op) -> bool:
    return (
        op.shape[-1] <= stored.shape[-1]
        and op.kernel <= stored.kernel
        and len(op.segments) <= len(stored.segments)
        and all(map(operator.le, op.segments, stored.segments))
    )


def _slice_kernel(kernel: Any, stored: Op, op: Op) -> Any:
    margin = (stored.kernel - op.kernel) // 2
    kernel = kernel[:, :, margin : margin + op.kernel, margin : margin + op.kernel]
    if op.segments[:-1] == stored.segments[: len(op.segments) - 1]:
        return kernel[:, : op.kernel_shape[1]]
    starts = np.cumsum((0, *stored.segments))
    parts = [start + np.arange(width) for start, width in zip(starts, op.segments, strict=False)]
    return kernel[:, np.concatenate(parts)]
