"""Seeded weights that give an untrained network the activations of a trained one.

Energy depends on the values computed: zeros and denormals cost differently from real features.
So the mean and mean square of every tensor are followed through the graph, and each conv is
scaled to a mean square of 1. BatchNorm's shift supplies a part of that, which pulls any error in
the estimate back towards 1 where it would otherwise grow with depth.
"""

import math
from typing import NamedTuple

import numpy as np

from xiyolo_search.networks.graph import Graph, Op
from xiyolo_search.networks.weights import Weights

_SHIFT_SHARE = 0.2
_CLASS_BIAS = -4.0  # most points of a real image hold nothing


class _Moments(NamedTuple):
    mean: float
    square: float


_PIXELS = _Moments(1 / 2, 1 / 3)
_NORMAL = _Moments(0.0, 1.0)
_SILU_OF_NORMAL = _Moments(0.207, 0.356)
_SIGMOID_OF_NORMAL = _Moments(0.5, 0.293)
_POOLING_GAIN = 1.3


def untrained_weights(graph: Graph, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    weights: Weights = {}
    moments: list[_Moments] = []
    for op in graph.ops:
        if op.stage == "decode":
            break
        inputs = [moments[x] for x in op.inputs]
        if op.kind == "conv":
            weights |= _conv_weights(op, inputs[0], random)
        moments.append(_moments(op, inputs))
    return weights


def _conv_weights(op: Op, source: _Moments, random: np.random.Generator) -> Weights:
    channels = op.shape[-1]
    share = 1 - _SHIFT_SHARE if op.norm else 1
    square = share / (math.prod(op.kernel_shape[1:]) * source.square)
    weights = {"weight": _uniform(op.kernel_shape, square, random)}
    if op.bias:
        weights["bias"] = np.full(channels, _CLASS_BIAS if ".class" in op.name else 0, np.float32)
    if op.norm:
        weights["norm_scale"] = np.ones(channels, np.float32)
        weights["norm_shift"] = _uniform((channels,), _SHIFT_SHARE, random)
        weights["norm_mean"] = np.zeros(channels, np.float32)
        weights["norm_variance"] = np.ones(channels, np.float32)
    return {f"{op.name}.{part}": array for part, array in weights.items()}


def _uniform(shape: tuple[int, ...], square: float, random: np.random.Generator) -> np.ndarray:
    values = random.random(shape, np.float32)
    values -= 0.5
    values *= math.sqrt(12 * square)
    return values


def _moments(op: Op, inputs: list[_Moments]) -> _Moments:
    match op.kind, inputs:
        case "input", _:
            return _PIXELS
        case "conv", _:
            return _SILU_OF_NORMAL if op.silu else _NORMAL
        case "sigmoid", _:
            return _SIGMOID_OF_NORMAL
        case "add", [a, b]:
            return _Moments(a.mean + b.mean, a.square + b.square + 2 * a.mean * b.mean)
        case "mul", [a, b]:
            return _Moments(a.mean * b.mean, a.square * b.square)
        case "maxpool", [a]:
            return _Moments(a.mean * _POOLING_GAIN, a.square * _POOLING_GAIN**2)
        case "concat", _:
            return _Moments(*(sum(each) / len(inputs) for each in zip(*inputs, strict=True)))
    return inputs[-1]  # moved about, or averaged by attention
