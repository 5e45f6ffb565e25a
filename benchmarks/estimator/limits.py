"""What limits the estimator on the detectors: too few samples, or what op tables cannot show?

It predicts each network from nearly all the others (ten folds), for energy and for latency.

python -m benchmarks.estimator.limits
"""

import numpy as np

from benchmarks.estimator.tasks import Task, detectors
from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.regressor import CostRegressor

_FOLDS = 10


def cross_predicted(task: Task) -> Floats:
    features, predicted = task.networks.features, np.empty(len(task.costs))
    folds = np.arange(len(predicted)) % _FOLDS
    for fold in range(_FOLDS):
        out = folds == fold
        predicted[out] = (
            CostRegressor().fit(features[~out], task.costs[~out]).predict(features[out])
        )
    return predicted


def main() -> None:
    for column in ("net_mj", "latency_ms"):
        for task in detectors(column):
            if task.name != "medium":
                continue
            predicted = cross_predicted(task)
            medium = np.concatenate(task.split(np.random.default_rng(0)))
            misses = np.log(predicted / task.costs)[medium]
            error_percent = 100 * np.mean(np.abs(predicted / task.costs - 1))
            print(
                f"{task.device:13} {column:11}"
                f"MAPE {error_percent:4.1f}%.  Medium XiResOFA: "
                f"Spearman {task.score(predicted[medium], medium):.3f}, "
                f"spread {100 * np.log(task.costs[medium]).std():.1f}%, "
                f"unexplained {100 * misses.std():.1f}%"
            )


if __name__ == "__main__":
    main()
