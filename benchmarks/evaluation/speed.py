"""CPU time to score detections beside pycocotools, and to load COCO-sized data sets.

Run: python -m benchmarks.evaluation.speed
"""

import argparse
import contextlib
import io
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from xiyolo_search.datasets import Dataset, Sample, load_dataset
from xiyolo_search.evaluation import Detections, Evaluator, score_detections
from xiyolo_search.evaluation.detections import MOST_BOXES, to_xywh

COCO_IMAGES = 123_287
COCO_OBJECTS_AN_IMAGE = 7


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started_s = time.process_time()
    return function(*arguments), time.process_time() - started_s


def noisy_detections(sample: Sample, random: np.random.Generator) -> Detections:
    """A full list of boxes, scattered around the true ones."""
    if not len(sample.boxes):
        return Detections(sample.boxes, np.zeros(0), sample.classes)
    chosen = random.integers(len(sample.boxes), size=MOST_BOXES)
    shifts_px = random.normal(0, 6, (MOST_BOXES, 2))
    scores = random.random(MOST_BOXES) / (1 + np.hypot(*shifts_px.T))
    return Detections(sample.boxes[chosen] + np.tile(shifts_px, 2), scores, sample.classes[chosen])


def pycocotools_map(detections: list[Detections], samples: list[Sample], classes: int) -> float:
    """mAP50-95, with no more area ranges or box limits than that needs."""
    objects = [
        {"image_id": image, "category_id": int(index), "bbox": box, "area": 1, "iscrowd": 0}
        for image, sample in enumerate(samples)
        for box, index in zip(to_xywh(sample.boxes).tolist(), sample.classes, strict=True)
    ]
    rows = [
        [image, *box, score, index]
        for image, each in enumerate(detections)
        for box, score, index in zip(to_xywh(each.boxes), each.scores, each.classes, strict=True)
    ]
    truth = COCO()
    truth.dataset = {
        "images": [{"id": image} for image in range(len(samples))],
        "categories": [{"id": index} for index in range(classes)],
        "annotations": [{"id": number, **entry} for number, entry in enumerate(objects, 1)],
    }
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(np.array(rows)), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, 1e10]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"]
    return float(precision[precision >= 0].mean())


class NoiseDetector:
    """Costs nothing and passes the score threshold everywhere, as an untrained network may."""

    input_size = (320, 416)

    def __init__(self, class_names: tuple[str, ...], random: np.random.Generator) -> None:
        self.class_names = class_names
        centres = random.uniform(0, 320, (2730, 2))
        self._boxes = np.hstack([centres - 30, centres + 30]).astype(np.float32)
        self._scores = random.random((2730, len(class_names)), np.float32)

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.array([self._boxes] * len(images)), np.array([self._scores] * len(images))


def time_scoring(dataset: Dataset) -> None:
    random, samples, names = np.random.default_rng(0), dataset.split("val"), dataset.class_names
    detections = [noisy_detections(sample, random) for sample in samples]
    ours, ours_s = timed(score_detections, detections, samples, names)
    theirs, theirs_s = timed(pycocotools_map, detections, samples, len(names))
    print(f"Scoring: {ours_s:.2f} s, mAP50-95 {ours.map50_95:.6f}")
    print(f"pycocotools: {theirs_s:.2f} s ({theirs_s / ours_s:.1f}x), mAP50-95 {theirs:.6f}")
    evaluator, detector = Evaluator(samples, names), NoiseDetector(names, random)
    for call in ("first", "later"):
        print(f"Evaluator, {call} call: {timed(evaluator.evaluate, detector)[1]:.2f} s")


def write_coco_sized(folder: Path, image_count: int) -> None:
    """Links to a few images, under as many names and outlined objects as COCO has an image."""
    (folder / "val").mkdir()
    names = [f"{number:012d}.jpg" for number in range(image_count)]
    for number, name in enumerate(names):
        if number % 1000 == 0:
            Image.new("RGB", (640, 480)).save(original := folder / "val" / name)
        else:
            os.link(original, folder / "val" / name)
    outline = {"segmentation": [[123.45] * 50], "iscrowd": 0}
    document = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "categories": [{"id": index, "name": f"kind {index}"} for index in range(80)],
        "annotations": [
            {"image_id": n % image_count, "category_id": n % 80, "bbox": [n % 499, 5, 50, 50]}
            | outline
            for n in range(image_count * COCO_OBJECTS_AN_IMAGE)
        ],
    }
    (folder / "val.json").write_text(json.dumps(document))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/hit-uav"))
    dataset, load_s = timed(load_dataset, parser.parse_args().data)
    print(f"Loading {len(dataset.split('all'))} images: {load_s:.2f} s")
    time_scoring(dataset)
    for image_count in (COCO_IMAGES // 10, COCO_IMAGES):
        with tempfile.TemporaryDirectory() as folder:
            write_coco_sized(Path(folder), image_count)
            print(f"Loading {image_count} images, COCO: {timed(load_dataset, folder)[1]:.1f} s")


if __name__ == "__main__":
    main()
