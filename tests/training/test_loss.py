import pytest
import torch
from torch.nn import functional

from xiyolo_search.networks.head import anchor_points
from xiyolo_search.networks.size import Size
from xiyolo_search.networks.strides import BINS, USUAL_STRIDES
from xiyolo_search.training.assigner import POINTS_PER_BOX, Targets, assign
from xiyolo_search.training.loss import LOSS_GAINS, detection_loss
from xiyolo_search.training.overlap import complete_iou

SIZE = Size(64, 96)
POINTS = torch.from_numpy(anchor_points(SIZE, USUAL_STRIDES))


def targets_of(*rows):
    table = torch.tensor(rows, dtype=torch.float32).reshape(-1, 6)
    return Targets(table[:, 0].long(), table[:, 1].long(), table[:, 2:])


def assigned(targets, boxes, logits):
    return assign(targets, POINTS[:, :2], lambda image, point: boxes[image, point], logits)


def random_predictions(seed):
    generator = torch.Generator().manual_seed(seed)
    reach = 2 + 20 * torch.rand(2, len(POINTS), 4, generator=generator)
    boxes = torch.cat([POINTS[:, :2] - reach[..., :2], POINTS[:, :2] + reach[..., 2:]], dim=-1)
    return boxes, torch.randn(2, len(POINTS), 3, generator=generator)


def test_complete_iou_of_worked_examples():
    first = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 1, 1], [-1, -1, 1, 1]])
    second = torch.tensor([[0.0, 0, 2, 2], [1, 1, 3, 3], [2, 2, 3, 3], [-2, -1, 2, 1]])
    aspect = 0.041956  # 4 / pi^2 * (atan 2 - atan 1)^2
    expected = [1, 1 / 7 - 2 / 18, -8 / 18, 0.5 - aspect**2 / (0.5 + aspect)]
    assert complete_iou(first, second).tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_assignment_equals_the_rule_written_as_loops(seed):
    targets = targets_of((0, 1, 5, 5, 50, 45), (0, 2, 20, 10, 70, 50), (1, 0, 5, 5, 50, 45))
    boxes, logits = random_predictions(seed)
    claims = {}
    for target, (image, label, box) in enumerate(zip(*targets, strict=True)):
        ranked = []
        for point, (x, y, _) in enumerate(POINTS):
            if box[0] <= x <= box[2] and box[1] <= y <= box[3]:
                overlap = max(0.01, complete_iou(boxes[image, point], box).item())
                score = logits[image, point, label].sigmoid().item()
                ranked.append((score**0.5 * overlap**6, overlap, point))
        for alignment, overlap, point in sorted(ranked)[-POINTS_PER_BOX:]:
            claims.setdefault((int(image), point), []).append((overlap, alignment, target, point))
    winners = [max(rivals) for rivals in claims.values()]
    expected = {}
    for _, alignment, target, point in winners:
        overlaps, alignments, *_ = zip(*(w for w in winners if w[2] == target), strict=True)
        expected[target, point] = alignment / max(alignments) * max(overlaps)

    matches = zip(*(each.tolist() for each in assigned(targets, boxes, logits)), strict=True)
    found = {(target, point): quality for target, point, quality in matches}
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_box_between_the_points_still_gets_one():
    matches = assigned(targets_of((0, 0, 13, 13, 15, 15)), *random_predictions(0))
    assert [12, 12, 8] in POINTS[matches.point].tolist()


def test_a_batch_with_no_boxes_learns_the_background():
    box_logits = torch.zeros(2, len(POINTS), 4, BINS, requires_grad=True)
    class_logits = random_predictions(0)[1].requires_grad_()
    box, classes, bins = losses = detection_loss(
        box_logits, class_logits, targets_of(), SIZE, USUAL_STRIDES
    )
    losses.sum().backward()
    expected = functional.binary_cross_entropy_with_logits(
        class_logits, torch.zeros_like(class_logits), reduction="sum"
    )
    assert (box, bins) == (0, 0)
    assert classes.item() == pytest.approx(LOSS_GAINS["class"] * expected.item())
    assert (class_logits.grad > 0).all()
    assert (box_logits.grad == 0).all()


def test_a_perfect_prediction_has_no_loss():
    box = (12, 20, 44, 36)
    point = POINTS.tolist().index([20, 28, 8])
    box_logits = torch.zeros(1, len(POINTS), 4, BINS)
    box_logits[..., -1] = 40
    box_logits[0, point] = 80.0 * functional.one_hot(torch.tensor([1, 1, 3, 1]), BINS)
    class_logits = torch.full((1, len(POINTS), 3), -20.0)
    class_logits[0, point, 2] = 20
    losses = detection_loss(box_logits, class_logits, targets_of((0, 2, *box)), SIZE, USUAL_STRIDES)
    assert losses.abs().max() < 1e-3
