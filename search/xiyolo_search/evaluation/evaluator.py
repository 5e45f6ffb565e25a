"""Scoring detectors on a split, keeping its images ready between calls."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np

from xiyolo_search.datasets.letterbox import Letterbox, load_input
from xiyolo_search.datasets.samples import Dataset, Sample
from xiyolo_search.evaluation.class_matching import match_classes
from xiyolo_search.evaluation.detections import Detections, Detector, suppress_overlaps
from xiyolo_search.evaluation.scores import GroundTruth, Scores

_BATCH_IMAGES = 16


def evaluate(detector: Detector, dataset: Dataset, split: str = "val") -> Scores:
    """mAP50 and mAP50-95, by class. To score many detectors, keep an `Evaluator`."""
    return Evaluator(dataset.split(split), dataset.class_names, cache_bytes=0).evaluate(detector)


class Evaluator:
    """Scores detectors on fixed samples. Images past `cache_bytes` are read again each time."""

    def __init__(
        self, samples: Sequence[Sample], class_names: Sequence[str], cache_bytes: int = 2**30
    ) -> None:
        self._samples, self._class_names = samples, class_names
        self._truth = GroundTruth(samples, class_names)
        self._free_bytes = cache_bytes
        self._batches: dict[tuple[tuple[int, int], int], np.ndarray] = {}

    def evaluate(
        self, detector: Detector, on_progress: Callable[[int, int], object] | None = None
    ) -> Scores:
        """A class of the data that the detector lacks scores 0."""
        matches = match_classes(detector.class_names, self._class_names).indices
        data_classes, model_classes = np.array(list(matches.items())).T
        height, width = detector.input_size
        detections = []
        for start in range(0, len(self._samples), _BATCH_IMAGES):
            samples = self._samples[start : start + _BATCH_IMAGES]
            outputs = detector(self._batch(start, (height, width)))
            for sample, boxes, scores in zip(samples, *outputs, strict=True):
                found = suppress_overlaps(boxes, scores.take(model_classes, axis=1))
                letterbox = Letterbox((sample.height, sample.width), (height, width))
                boxes = letterbox.to_image(found.boxes)
                detections.append(Detections(boxes, found.scores, data_classes[found.classes]))
            if on_progress:
                on_progress(len(detections), len(self._samples))
        return self._truth.score(detections)

    def _batch(self, start: int, size: tuple[int, int]) -> np.ndarray:
        if (size, start) in self._batches:
            return self._batches[size, start]
        samples = self._samples[start : start + _BATCH_IMAGES]
        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            batch = np.stack(list(pool.map(partial(load_input, input_size=size), samples)))
        if batch.nbytes <= self._free_bytes:
            self._batches[size, start] = batch
            self._free_bytes -= batch.nbytes
        return batch
