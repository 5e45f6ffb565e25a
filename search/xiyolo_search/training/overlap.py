"""How well one box matches another."""

import math

import torch
from torch import Tensor

_TINY = 1e-7


def complete_iou(first: Tensor, second: Tensor) -> Tensor:
    """CIoU (Zheng et al., arXiv 1911.08287) of paired boxes, each row x1, y1, x2, y2."""
    low_1, high_1 = first.chunk(2, dim=-1)
    low_2, high_2 = second.chunk(2, dim=-1)
    size_1, size_2 = high_1 - low_1 + _TINY, high_2 - low_2 + _TINY
    shared_size = (high_1.minimum(high_2) - low_1.maximum(low_2)).clamp(min=0)
    shared = _area(shared_size)
    iou = shared / (_area(size_1) + _area(size_2) - shared + _TINY)

    diagonal_squared = (high_1.maximum(high_2) - low_1.minimum(low_2)).square().sum(-1)
    centre_gap_squared = ((low_1 + high_1 - low_2 - high_2) / 2).square().sum(-1)
    aspect_gap = (2 / math.pi * (_angle(size_1) - _angle(size_2))).square()
    aspect_weight = (aspect_gap / (1 - iou + aspect_gap + _TINY)).detach()
    return iou - centre_gap_squared / (diagonal_squared + _TINY) - aspect_weight * aspect_gap


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]


def _angle(size: Tensor) -> Tensor:
    return torch.atan(size[..., 0] / size[..., 1])
