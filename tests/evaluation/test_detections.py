import numpy as np
import pytest

from xiyolo_search.evaluation import Detections, draw_detections
from xiyolo_search.evaluation.detections import suppress_overlaps


def plain_greedy_nms(boxes, scores):
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    left = scores.copy()
    kept = []
    while len(kept) < 300 and left.max() > 0.001:
        point, class_index = np.unravel_index(left.argmax(), left.shape)
        kept.append([*boxes[point], scores[point, class_index], class_index])
        sides = np.minimum(boxes[:, 2:], boxes[point, 2:]) - np.maximum(
            boxes[:, :2], boxes[point, :2]
        )
        shared = sides.clip(0).prod(1)
        left[shared / (areas + areas[point] - shared) > 0.7, class_index] = 0
    return kept


@pytest.mark.parametrize("spread_px", [5, 60, 400])
@pytest.mark.parametrize("score_steps", [8, 10**6])
def test_equals_plain_greedy_nms(spread_px, score_steps):
    random = np.random.default_rng(spread_px)
    centres, sizes = random.uniform(0, spread_px, (1500, 2)), random.uniform(20, 26, (1500, 2))
    boxes = np.hstack([centres - sizes, centres + sizes])
    scores = random.integers(0, score_steps, (1500, 3)) / score_steps
    found = suppress_overlaps(boxes, scores)
    rows = np.column_stack([found.boxes, found.scores, found.classes])
    assert rows.tolist() == plain_greedy_nms(boxes, scores)


def test_a_diverged_model_finds_nothing():
    assert not len(suppress_overlaps(np.full((900, 4), np.nan), np.ones((900, 2))).boxes)
    assert not len(suppress_overlaps(np.ones((900, 4)), np.full((900, 2), np.nan)).boxes)


def test_no_label_hides_a_small_object():
    boxes = np.array([[20, 40, 28, 50], [40, 28, 48, 38], [90, 0, 98, 10]], float)
    found = Detections(boxes, np.array([0.9, 0.8, 0.7]), np.zeros(3, int))
    drawn = draw_detections(np.zeros((80, 160, 3), np.uint8), found, ["person"])
    for left, top, right, bottom in boxes.astype(int):
        assert drawn[top, left].any() and not drawn[top + 1 : bottom, left + 1 : right].any()
    assert drawn[52:60, 20:60].any()  # the first label moved below its box
