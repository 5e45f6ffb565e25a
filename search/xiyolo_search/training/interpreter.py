"""Runs any graph in torch, on weights that are looked up by name."""

from collections.abc import Mapping
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from xiyolo_search.networks.graph import NORM_EPSILON, Graph, Op
from xiyolo_search.networks.head import constants
from xiyolo_search.networks.size import Size
from xiyolo_search.training.hardware import to_torch

TorchWeights = Mapping[str, Tensor]


def run_graph(graph: Graph, weights: TorchWeights, images: Tensor) -> Tensor:
    """The decoded output, (N, 4 + classes, points), of NHWC images from 0 to 1.

    The images' type sets the precision, except that decoding is always in float32.
    """
    return _run(graph, weights, images, (len(graph.ops) - 1,), None)[0]


def run_to_logits(
    graph: Graph, weights: TorchWeights, images: Tensor, norm_momentum: float
) -> list[Tensor]:
    """Box and class logits, with BatchNorm using the batch and updating its statistics."""
    return _run(graph, weights, images, (graph.box_logits, graph.class_logits), norm_momentum)


def _run(
    graph: Graph,
    weights: TorchWeights,
    images: Tensor,
    outputs: tuple[int, ...],
    norm_momentum: float | None,
) -> list[Tensor]:
    weights = {**weights, **_constants(graph.size, graph.strides, images.device)}
    ops = graph.ops[: max(outputs) + 1]
    last_reader = {source: index for index, op in enumerate(ops) for source in op.inputs}
    tensors = {0: images}
    for index, op in enumerate(ops[1:], start=1):
        inputs = [tensors[source] for source in op.inputs]
        if op.stage == "decode":
            inputs = [x.float() for x in inputs]
        tensors[index] = _apply(op, inputs, weights, norm_momentum)
        for source in set(op.inputs).difference(outputs):
            if last_reader[source] == index:
                del tensors[source]
    return [tensors[index] for index in outputs]


@lru_cache(maxsize=32)
def _constants(size: Size, strides: tuple[int, ...], device: torch.device) -> TorchWeights:
    return to_torch(constants(size, strides), device)


def _apply(
    op: Op, inputs: list[Tensor], weights: TorchWeights, norm_momentum: float | None
) -> Tensor:
    x = inputs[0]
    match op.kind:
        case "conv" | "maxpool" | "upsample":
            # Both permutations are views: torch sees a channels-last tensor.
            maps = _apply_to_maps(op, x.permute(0, 3, 1, 2), weights, norm_momentum)
            return maps.permute(0, 2, 3, 1)
        case "add" | "mul":
            other = weights[op.name].to(x.dtype) if op.name else inputs[1]
            return x + other if op.kind == "add" else x * other
        case "sigmoid":
            return x.sigmoid()
        case "softmax":
            return x.softmax(-1)
        case "matmul":
            return x @ inputs[1]
        case "concat":
            return torch.cat(inputs, op.axis + 1)
        case "reshape":
            return x.reshape(len(x), *op.shape)
        case "transpose":
            return x.permute(0, *(axis + 1 for axis in op.order))
    raise ValueError(f"Only the first op of a graph may be an {op.kind}.")


def _apply_to_maps(op: Op, x: Tensor, weights: TorchWeights, norm_momentum: float | None) -> Tensor:
    if op.kind == "maxpool":
        return functional.max_pool2d(x, op.kernel, 1, op.kernel // 2)
    if op.kind == "upsample":
        return functional.interpolate(x, scale_factor=2)

    def convolve(kernel: Tensor, bias: Tensor | None) -> Tensor:
        kernel = kernel.to(x.dtype, memory_format=torch.channels_last)
        bias = None if bias is None else bias.to(x.dtype)
        return functional.conv2d(x, kernel, bias, op.stride, (op.kernel - 1) // 2, 1, op.groups)

    kernel = weights[f"{op.name}.weight"]
    if op.norm:
        mean, variance, scale, shift = (
            weights[f"{op.name}.norm_{part}"] for part in ("mean", "variance", "scale", "shift")
        )
        if norm_momentum is None:
            gain = scale * torch.rsqrt(variance + NORM_EPSILON)
            y = convolve(kernel * gain[:, None, None, None], shift - mean * gain)
        else:
            y = functional.batch_norm(
                convolve(kernel, None), mean, variance, scale, shift, True, norm_momentum,
                NORM_EPSILON,
            )  # fmt: skip
    else:
        y = convolve(kernel, weights[f"{op.name}.bias"] if op.bias else None)
    return functional.silu(y, inplace=not y.requires_grad) if op.silu else y
