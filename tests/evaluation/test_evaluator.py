import shutil

import cv2
import numpy as np
import pytest

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.datasets import load_dataset, write_shapes_dataset
from xiyolo_search.evaluation import Evaluator, evaluate
from xiyolo_search.evaluation.class_matching import match_classes


class ColourDetector:
    """Finds the generated shapes by their colours, so it needs the right pixels in RGB order."""

    def __init__(self, input_size, class_names=("disc", "square", "triangle"), channels=(0, 1, 2)):
        self.input_size, self.class_names, self.channels = input_size, class_names, channels

    def __call__(self, images):
        boxes, scores = np.zeros((len(images), 12, 4)), np.zeros((len(images), 12, 3))
        for image, image_boxes, image_scores in zip(images, boxes, scores, strict=True):
            blobs = [
                (index, x, y, x + width, y + height)
                for index, channel in enumerate(self.channels)
                for mask in [(image[..., channel] > 165).astype(np.uint8)]
                for x, y, width, height, area in cv2.connectedComponentsWithStats(mask)[2][1:]
                if area > 50
            ]
            for point, (index, *corners) in enumerate(blobs):
                image_boxes[point], image_scores[point, index] = corners, 0.9
        return boxes, scores


@pytest.fixture
def shapes(tmp_path):
    return load_dataset(write_shapes_dataset(tmp_path, 1, 20))


def test_images_are_letterboxed_and_kept_for_each_size(shapes):
    evaluator = Evaluator(shapes.split("val"), shapes.class_names)
    detectors = [ColourDetector((96, 128)), ColourDetector((256, 192))]
    first = [evaluator.evaluate(detector) for detector in detectors]
    assert all(scores.map50 > 0.95 and scores.map50_95 > 0.7 for scores in first)
    assert first == [evaluate(detector, shapes) for detector in detectors]
    shutil.rmtree(shapes.root / "images")
    assert [evaluator.evaluate(detector) for detector in detectors] == first


def test_classes_are_matched_by_name_and_a_lacking_one_scores_zero(shapes):
    scores = evaluate(ColourDetector((96, 128), ("Triangle", "DISC", "cat"), (2, 0, 1)), shapes)
    assert [each.ap50 for each in scores.classes] == pytest.approx([1, 0, 1], abs=0.05)


@pytest.mark.parametrize(
    ("model", "data", "indices"),
    [
        (["tv", "traffic light"], ["Traffic_Light", "tvmonitor"], {0: 1, 1: 0}),
        (["class0", "class1"], ["car", "bus"], {0: 0, 1: 1}),
        (["car", "bus"], ["0"], {0: 0}),
        (["1", "0"], ["0", "1"], {0: 1, 1: 0}),
    ],
)
def test_class_matches(model, data, indices):
    assert match_classes(model, data).indices == indices


@pytest.mark.parametrize("model", [["cat", "dog"], ["class0", "class1", "class2"]])
def test_other_classes_are_refused(model):
    with pytest.raises(XiyoloError, match=r"are not the data set's \(car, bus\)"):
        match_classes(model, ["car", "bus"])
