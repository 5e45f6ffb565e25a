"""Running detectors on images, and scoring them as COCO does."""

from xiyolo_search.evaluation.detections import Detections, Detector, detect_image
from xiyolo_search.evaluation.drawing import draw_detections
from xiyolo_search.evaluation.evaluator import Evaluator, evaluate
from xiyolo_search.evaluation.scores import ClassScore, Scores, score_detections

__all__ = [
    "ClassScore",
    "Detections",
    "Detector",
    "Evaluator",
    "Scores",
    "detect_image",
    "draw_detections",
    "evaluate",
    "score_detections",
]
