import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.shared_data import shared_data
from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import Sample
from xiyolo_search.evaluation import ClassScore, Detections, score_detections


def sample(boxes, classes, ignore=False, crowd=False):
    flags = (np.broadcast_to(flag, len(boxes)).astype(bool) for flag in (ignore, crowd))
    return Sample(Path(), 640, 640, np.reshape(boxes, (-1, 4)), np.array(classes, int), *flags)


def found(boxes, scores):
    return Detections(np.reshape(boxes, (-1, 4)), np.array(scores), np.zeros(len(scores), int))


def score_coco_files(truth, results):
    ids = sorted(category["id"] for category in truth["categories"])

    def columns(entries, image, key):
        entries = [entry for entry in entries if entry["image_id"] == image["id"]]
        boxes = np.reshape([entry["bbox"] for entry in entries], (-1, 4)).astype(float)
        boxes[:, 2:] += boxes[:, :2]
        classes = np.array([ids.index(entry["category_id"]) for entry in entries], int)
        return boxes, classes, np.array([entry[key] for entry in entries])

    samples, detections = [], []
    for image in sorted(truth["images"], key=lambda image: image["id"]):
        boxes, classes, crowd = columns(truth["annotations"], image, "iscrowd")
        samples.append(sample(boxes, classes, crowd, crowd))
        boxes, classes, scores = columns(results, image, "score")
        detections.append(Detections(boxes, scores, classes))
    return score_detections(detections, samples, list(map(str, ids)))


@pytest.mark.parametrize(
    ("case", "map50", "map50_95"),
    [("coco-val2014-100", 0.696973, 0.503647), ("voc-100", 0.610030, 0.346958)],
)
def test_published_figures(case, map50, map50_95):
    folder = shared_data(f"map-check/{case}")
    files = (folder / name for name in ("ground_truth.json", "detections.json"))
    scores = score_coco_files(*(json.loads(file.read_text()) for file in files))
    assert (scores.map50, scores.map50_95) == pytest.approx((map50, map50_95), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_equals_pycocotools_with_crowds_ties_and_over_100_boxes(seed):
    random = np.random.default_rng(seed)
    objects, results = [], []
    for number in range(1, 60):
        place = {"image_id": int(random.integers(4)), "category_id": int(random.integers(2))}
        box, crowd = random.uniform(20, 200, 4), int(random.random() < 0.15)
        objects.append(place | {"id": number, "bbox": box.tolist(), "iscrowd": crowd, "area": 9})
        for near in box + random.uniform(-19, 19, (15, 4)):
            results.append(place | {"bbox": near.tolist(), "score": round(random.random(), 1)})
    images, categories = ([{"id": i} for i in range(count)] for count in (5, 3))
    truth = {"info": {}, "images": images, "categories": categories, "annotations": objects}
    scores = score_coco_files(truth, results)

    coco = COCO()
    coco.dataset = truth
    coco.createIndex()
    oracle = COCOeval(coco, coco.loadRes(results), "bbox")
    oracle.evaluate()
    oracle.accumulate()
    oracle.summarize()
    assert [scores.map50_95, scores.map50] == pytest.approx(oracle.stats[:2], abs=1e-9)


def test_a_difficult_object_is_neither_hit_nor_miss_and_no_crowd():
    plain, hard, inside_hard = [0, 0, 10, 10], [100, 100, 200, 200], [100, 100, 120, 120]

    def map50(first, crowd=False):
        truth = sample([plain, hard], [0, 0], [False, True], [False, crowd])
        return score_detections([found([first, plain], [0.9, 0.8])], [truth], ["car"]).map50

    assert map50(hard) == pytest.approx(1)
    assert map50(inside_hard) == pytest.approx(0.5)
    assert map50(inside_hard, crowd=True) == pytest.approx(1)


def test_finding_nothing_scores_zero_and_an_absent_class_has_no_score():
    scores = score_detections([found([], [])], [sample([[0, 0, 9, 9]], [0])], ["car", "bus"])
    assert scores.map50 == 0
    assert scores.classes == [ClassScore("car", 1, 0, 0), ClassScore("bus", 0, None, None)]
    with pytest.raises(XiyoloError, match="no labelled object"):
        score_detections([found([], [])], [sample([], [])], ["car"])
