"""From a detector's score for every point and class to a short list of boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from xiyolo_search.datasets.letterbox import Letterbox

EVALUATION_MIN_SCORE = 0.001
DISPLAY_MIN_SCORE = 0.25
NMS_IOU = 0.7
MOST_BOXES = 300
_MOST_CANDIDATES = 30_000


class Detector(Protocol):
    """A network with its box decoding, and without NMS."""

    @property
    def class_names(self) -> Sequence[str]: ...

    @property
    def input_size(self) -> tuple[int, int]:
        """(height, width) in pixels."""

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """uint8 RGB (batch, height, width, 3) to boxes and scores.

        Boxes are (batch, points, 4): left, top, right, bottom in the input's pixels.
        Scores are (batch, points, classes), from 0 to 1.
        """


@dataclass(frozen=True, eq=False)
class Detections:
    """What was found in one image."""

    boxes: np.ndarray  # (n, 4): left, top, right, bottom in pixels
    scores: np.ndarray  # (n,)
    classes: np.ndarray  # (n,)


def detect_image(
    detector: Detector, image: np.ndarray, min_score: float = DISPLAY_MIN_SCORE
) -> Detections:
    """The objects in an RGB image of any size, best first, each under its likeliest class."""
    letterbox = Letterbox(image.shape[:2], detector.input_size)
    (boxes,), (scores,) = detector(letterbox.apply(image)[None])
    is_likeliest = np.arange(scores.shape[1]) == scores.argmax(1)[:, None]
    found = suppress_overlaps(boxes, scores * is_likeliest, min_score)
    return replace(found, boxes=letterbox.to_image(found.boxes))


def suppress_overlaps(
    boxes: np.ndarray, scores: np.ndarray, min_score: float = EVALUATION_MIN_SCORE
) -> Detections:
    """Greedy NMS within each class, on boxes (points, 4) and scores (points, classes)."""
    flat_scores = scores.ravel()
    candidates = np.flatnonzero(flat_scores > min_score)
    # Greedy NMS never lets a box depend on a worse one, so the best few candidates give exactly
    # the start of the full answer. A barely trained model has thousands that need no look.
    limit = MOST_BOXES * 3 // 2
    while True:
        best = _best_of(candidates, flat_scores, limit)
        points, classes = np.divmod(best, scores.shape[1])
        kept = _survivors(boxes[points], classes)[:MOST_BOXES]
        if len(kept) == MOST_BOXES or limit >= min(len(candidates), _MOST_CANDIDATES):
            return Detections(boxes[points[kept]], flat_scores[best[kept]], classes[kept])
        limit = int(limit * 1.25 * MOST_BOXES / max(len(kept), 1))
        limit = min(limit, _MOST_CANDIDATES)


def to_xywh(boxes: np.ndarray) -> np.ndarray:
    """Corners to left, top, width and height."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    boxes[:, 2:] -= boxes[:, :2]
    return boxes


def _best_of(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    if len(candidates) > count:
        candidate_scores = scores[candidates]
        candidates = candidates[candidate_scores >= np.partition(candidate_scores, -count)[-count]]
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def _survivors(ranked_boxes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The positions of the boxes that no better box of their class overlaps, in order."""
    rectangles = to_xywh(ranked_boxes)
    is_finite = np.isfinite(rectangles).all(1)
    is_kept = np.zeros(len(classes), bool)
    for class_index in np.unique(classes):
        members = np.flatnonzero((classes == class_index) & is_finite)
        ranks = list(range(len(members), 0, -1))
        kept = cv2.dnn.NMSBoxes(rectangles[members].tolist(), ranks, 0, NMS_IOU)
        is_kept[members[np.asarray(kept, int)]] = True
    return np.flatnonzero(is_kept)
