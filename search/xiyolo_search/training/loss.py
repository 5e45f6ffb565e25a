"""The detection loss: CIoU and distribution focal loss on positives, class BCE everywhere."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from xiyolo_search.networks.head import anchor_points
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import BINS
from xiyolo_search.training.assigner import Targets, assign
from xiyolo_search.training.overlap import complete_iou

LOSS_GAINS = {"box": 7.5, "class": 0.5, "bins": 1.5}


def detection_loss(
    box_logits: Tensor, class_logits: Tensor, targets: Targets, size: Size, strides: tuple[int, ...]
) -> Tensor:
    """The terms of LOSS_GAINS, gains applied, as one vector."""
    points = _points(size, strides, box_logits.device)
    class_logits = class_logits.float()
    matches = assign(
        targets,
        points[:, :2],
        lambda image, point: _decode(box_logits[image, point].float(), points[point]),
        class_logits,
    )
    image, true_boxes = targets.image[matches.target], targets.box[matches.target]
    logits, matched_points = box_logits[image, matches.point].float(), points[matches.point]

    box = (1 - complete_iou(_decode(logits, matched_points), true_boxes)) @ matches.quality
    bins = _bins_loss(logits, matched_points, true_boxes) @ matches.quality
    # BCE is softplus(logit) - target * logit, and the target is zero but for the positives.
    positives = class_logits[image, matches.point, targets.label[matches.target]]
    classes = functional.softplus(class_logits).sum() - positives @ matches.quality

    terms = {"box": box, "class": classes, "bins": bins}
    total_quality = matches.quality.sum().clamp(min=1)
    return torch.stack([gain * terms[name] for name, gain in LOSS_GAINS.items()]) / total_quality


@lru_cache(maxsize=32)
def _points(size: Size, strides: tuple[int, ...], device: torch.device) -> Tensor:
    return torch.from_numpy(anchor_points(size, strides)).to(device)


def _decode(logits: Tensor, points: Tensor) -> Tensor:
    bins = torch.arange(BINS, dtype=logits.dtype, device=logits.device)
    distances = logits.softmax(-1) @ bins * points[:, 2:]
    return torch.cat([points[:, :2] - distances[:, :2], points[:, :2] + distances[:, 2:]], dim=1)


def _bins_loss(logits: Tensor, points: Tensor, boxes: Tensor) -> Tensor:
    """Cross-entropy on the bins either side of each true distance (arXiv 2006.04388)."""
    distances = torch.cat([points[:, :2] - boxes[:, :2], boxes[:, 2:] - points[:, :2]], dim=1)
    distances = (distances / points[:, 2:]).clamp(0, BINS - 1)
    bins = torch.arange(BINS, device=logits.device)
    nearness = (1 - (distances[..., None] - bins).abs()).clamp(min=0)
    return -(nearness * logits.log_softmax(-1)).sum(-1).mean(-1)
