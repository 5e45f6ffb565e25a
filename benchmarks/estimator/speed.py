"""CPU time of a fit, of predictions and of choosing samples, on the detector data.

python -m benchmarks.estimator.speed
"""

import time
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.estimator.tasks import DETECTOR_DATA
from xiyolo_estimator.csv_samples import read_samples
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.features import features_of
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_estimator.selection import most_informative


def main() -> None:
    sources = read_samples(DETECTOR_DATA / "energy.csv", DETECTOR_DATA / "ops.csv.gz")
    measured = sources.pop("h100-fp16-b8")
    features = np.array([features_of(sample.table) for sample in measured])
    rows = most_informative(features, 20)
    samples = [measured[row] for row in rows]
    estimator = Estimator.fit("h100-fp16-b8", samples, sources)
    energies_mj = [sample.net_mj for sample in samples]
    many = np.resize(features, (10_000, features.shape[1]))
    jobs = {
        "Fit on 20 samples, from features": lambda: CostRegressor(estimator.energy.sources).fit(
            features[rows], energies_mj
        ),
        "The same from op tables": lambda: estimator.with_samples([]),
        "The same, and two sources fitted anew": lambda: Estimator.fit("", samples, sources),
        "10,000 predictions from features": lambda: estimator.energy.predict(many),
        "10,000 intervals from features": lambda: estimator.energy.predict_interval(many),
        "Choose 20 of 179": lambda: most_informative(features, 20),
    }
    for name, job in jobs.items():
        times_s = timeit.repeat(job, timer=time.process_time, number=1, repeat=5)
        print(f"{name:40}{1000 * np.median(times_s):7.1f} ms")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
