"""COCO's mean average precision, by hotcoco: pycocotools' figures in a fraction of its time."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets.samples import Sample
from xiyolo_search.evaluation.detections import Detections, to_xywh

_LARGEST_AREA = 1e10
_MOST_SCORED_BOXES = 100  # for each class in each image, as in COCO


@dataclass(frozen=True)
class ClassScore:
    """Average precision from 0 to 1; None for a class with no object to find."""

    name: str
    objects: int
    ap50: float | None
    ap50_95: float | None


@dataclass(frozen=True)
class Scores:
    """Means over the classes that have objects."""

    map50: float
    map50_95: float
    images: int
    classes: list[ClassScore]


def score_detections(
    detections: Sequence[Detections], samples: Sequence[Sample], class_names: Sequence[str]
) -> Scores:
    """Score any detector's boxes: one `Detections` a sample, in the image's own pixels."""
    return GroundTruth(samples, class_names).score(detections)


class GroundTruth:
    """The objects of some samples, indexed once for any number of scorings."""

    def __init__(self, samples: Sequence[Sample], class_names: Sequence[str]) -> None:
        from hotcoco import COCO

        self._class_names, self._image_count = class_names, len(samples)
        to_find = [int(index) for sample in samples for index in sample.classes[~sample.ignore]]
        if not to_find:
            raise XiyoloError(f"The {len(samples)} images to score hold no labelled object.")
        self._object_counts = np.bincount(to_find, minlength=len(class_names)).tolist()
        objects = [
            {
                "image_id": image_id,
                "category_id": int(class_index),
                "bbox": box,
                "iscrowd": int(crowd),
                # COCO has no `difficult`, but treats a box outside the area range just so.
                "area": 2 * _LARGEST_AREA if ignore else box[2] * box[3],
            }
            for image_id, sample in enumerate(samples)
            for box, class_index, ignore, crowd in zip(
                to_xywh(sample.boxes).tolist(),
                sample.classes,
                sample.ignore,
                sample.crowd,
                strict=True,
            )
        ]
        images = [{"id": i, "height": s.height, "width": s.width} for i, s in enumerate(samples)]
        self._coco = COCO(
            {
                "images": images,
                "categories": [{"id": i, "name": str(i)} for i in range(len(class_names))],
                "annotations": [{"id": i, **entry} for i, entry in enumerate(objects, 1)],
            }
        )

    def score(self, detections: Sequence[Detections]) -> Scores:
        by_threshold = self._average_precision(detections)
        classes = [
            ClassScore(name, count, float(ap[0]), float(ap.mean()))
            if count
            else ClassScore(name, 0, None, None)
            for name, count, ap in zip(
                self._class_names, self._object_counts, by_threshold, strict=True
            )
        ]
        return Scores(
            map50=fmean(each.ap50 for each in classes if each.ap50 is not None),
            map50_95=fmean(each.ap50_95 for each in classes if each.ap50_95 is not None),
            images=self._image_count,
            classes=classes,
        )

    def _average_precision(self, detections: Sequence[Detections]) -> np.ndarray:
        """(classes, IoU thresholds from 0.5 to 0.95)."""
        from hotcoco import COCOeval

        rows = np.concatenate(
            [
                np.column_stack(
                    [np.full(len(each.scores), i), to_xywh(each.boxes), each.scores, each.classes]
                )
                for i, each in zip(range(self._image_count), detections, strict=True)
            ]
        )
        if not len(rows):
            return np.zeros((len(self._class_names), 1))
        evaluation = COCOeval(self._coco, self._coco.loadRes(rows), "bbox")
        parameters = evaluation.params
        parameters.areaRng, parameters.areaRngLbl = [[0, _LARGEST_AREA]], ["all"]
        parameters.maxDets = [_MOST_SCORED_BOXES]
        evaluation.params = parameters
        evaluation.evaluate()
        evaluation.accumulate()
        assert evaluation.eval is not None
        precision = np.asarray(evaluation.eval["precision"])  # threshold, recall, class, 1, 1
        return precision[..., 0, 0].mean(1).T
