"""Task-aligned assignment (TOOD, arXiv 2108.07755): which points answer for which box.

The work is done on (box, point inside it) pairs, which are few, and nothing is padded.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from xiyolo_search.training.overlap import complete_iou

POINTS_PER_BOX = 10
SCORE_POWER = 0.5
OVERLAP_POWER = 6
# Half a stride of 8, so a box that falls between the points still has its nearest one.
MIN_REACH_PX = 4.0


class Targets(NamedTuple):
    """The true boxes of a whole batch, one row each."""

    image: Tensor
    label: Tensor
    box: Tensor


class Matches(NamedTuple):
    """One row for each positive point: its row of the targets, and the score it should give."""

    target: Tensor
    point: Tensor
    quality: Tensor


@torch.no_grad()
def assign(
    targets: Targets,
    points: Tensor,
    predicted_boxes: Callable[[Tensor, Tensor], Tensor],
    class_logits: Tensor,
) -> Matches:
    """`points` is (P, 2) in pixels and `class_logits` is (images, P, classes).

    `predicted_boxes(image, point)` decodes only the boxes that are asked for.
    """
    target, point = _candidates(targets.box, points)
    image = targets.image[target]
    overlap = complete_iou(predicted_boxes(image, point), targets.box[target]).clamp(min=0.01)
    score = class_logits[image, point, targets.label[target]].float().sigmoid()
    alignment = score.clamp(min=1e-12) ** SCORE_POWER * overlap**OVERLAP_POWER

    kept = _best_in_groups(target, alignment, POINTS_PER_BOX)
    # A point that two boxes claim goes to the one that it overlaps more.
    kept = kept[_best_in_groups((image * len(points) + point)[kept], overlap[kept], 1)]
    target, point, overlap, alignment = target[kept], point[kept], overlap[kept], alignment[kept]

    def best_of_own_box(values: Tensor) -> Tensor:
        return values.new_zeros(len(targets.box)).scatter_reduce(0, target, values, "amax")[target]

    return Matches(target, point, alignment / best_of_own_box(alignment) * best_of_own_box(overlap))


def _candidates(boxes: Tensor, points: Tensor) -> tuple[Tensor, ...]:
    centre = (boxes[:, :2] + boxes[:, 2:]) / 2
    reach = ((boxes[:, 2:] - boxes[:, :2]) / 2).clamp(min=MIN_REACH_PX)
    x, y = points.T.contiguous()
    inside = ((x - centre[:, :1]).abs_() <= reach[:, :1]) & (
        (y - centre[:, 1:]).abs_() <= reach[:, 1:]
    )
    return inside.nonzero(as_tuple=True)


def _best_in_groups(group: Tensor, value: Tensor, count: int) -> Tensor:
    """The indices of the `count` largest values of each group."""
    by_value = value.argsort(descending=True, stable=True)
    sorted_group, by_group = group[by_value].sort(stable=True)
    group_start = torch.searchsorted(sorted_group, sorted_group)
    rank = torch.arange(len(group), device=group.device) - group_start
    return by_value[by_group[rank < count]]
