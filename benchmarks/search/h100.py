"""The estimator of the one accelerator that we have detectors' energies for."""

from pathlib import Path

import numpy as np

from xiyolo_estimator.csv_samples import read_samples
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.features import features_of
from xiyolo_estimator.selection import most_informative

DATA = Path(__file__).resolve().parents[2] / "data/gpu-detector-energy"
DEVICE = "h100-fp16-b8"


def h100_estimator(count: int | None = None) -> Estimator:
    """Fitted on the `count` most informative networks, or on all."""
    samples = read_samples(DATA / "energy.csv", DATA / "ops.csv.gz")[DEVICE]
    if count:
        features = np.array([features_of(sample.table) for sample in samples])
        samples = [samples[row] for row in most_informative(features, count)]
    return Estimator.fit(DEVICE, samples)
