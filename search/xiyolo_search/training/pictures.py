"""What a run shows of itself: its curves, and its detections on a few val images."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from xiyolo_estimator.files import write_atomically
from xiyolo_search.datasets import Sample, input_size_for, load_input
from xiyolo_search.evaluation import Detector, detect_image, draw_detections
from xiyolo_search.networks.checkpoint import CURVES_FILE, PREDICTIONS_FILE
from xiyolo_search.training.record import Record

_GRID = (2, 3)
_TILE_PX = 640


def draw_curves(folder: Path, record: Record) -> None:
    figure = Figure(figsize=(10, 4), layout="tight")
    losses, scores = figure.subplots(1, 2, sharex=True)
    numbers = [epoch.epoch for epoch in record.epochs]
    for name in record.epochs[0].losses:
        losses.plot(numbers, [epoch.losses[name] for epoch in record.epochs], ".-", label=name)
    validated = [epoch for epoch in record.epochs if epoch.map50 is not None]
    numbers = [epoch.epoch for epoch in validated]
    scores.plot(numbers, [epoch.map50 for epoch in validated], "o-", label="mAP50")
    scores.plot(numbers, [epoch.map50_95 for epoch in validated], "o-", label="mAP50-95")
    losses.set(title="Training loss", ylim=(0, None))
    scores.set(title="Accuracy on val", ylim=(0, 1))
    for axes in (losses, scores):
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(folder / CURVES_FILE, picture.getvalue())


def draw_predictions(folder: Path, detector: Detector, samples: Sequence[Sample]) -> None:
    tile_size = input_size_for(samples, _TILE_PX)

    def tile(index: int) -> np.ndarray:
        image = load_input(samples[index], tile_size)
        return draw_detections(image, detect_image(detector, image), detector.class_names)

    grid = np.linspace(0, len(samples) - 1, np.prod(_GRID), dtype=int).reshape(_GRID)
    sheet = np.vstack([np.hstack([tile(index) for index in row]) for row in grid])
    encoded = cv2.imencode(".jpg", cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR))[1]
    write_atomically(folder / PREDICTIONS_FILE, encoded.tobytes())
