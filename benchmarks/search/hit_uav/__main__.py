"""A searched model against YOLOv8n and YOLO12n on HIT-UAV, all trained alike from scratch.

    python -m benchmarks.search.hit_uav --out DIR [STEP...]

It resumes, and different steps may run at once. Every choice is made on val; only `report` reads
the test split. Energy is predicted for an H100 (FP16, batch 8), not measured.
"""

import argparse
from pathlib import Path

from benchmarks.search.hit_uav import report
from benchmarks.search.hit_uav.experiment import TRAINING_STEPS, Experiment
from benchmarks.search.tables import SHARED_DATA
from xiyolo_search.datasets import load_dataset

_REPORTS = {
    "ranking": report.ranking,
    "scales": report.scales,
    "global": report.global_search,
    "report": report.contenders,
}


def main() -> None:
    steps = [*TRAINING_STEPS, *_REPORTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of: {', '.join(steps)}")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=SHARED_DATA / "hit-uav")
    parser.add_argument("--seed", type=int, default=0, help="of the runs from scratch")
    arguments = parser.parse_args()
    experiment = Experiment(load_dataset(arguments.data), arguments.out, arguments.seed)
    if unknown := set(arguments.steps).difference(steps):
        parser.error(f"there is no step {min(unknown)!r}")
    for step in arguments.steps or steps:
        if step in _REPORTS:
            _REPORTS[step](experiment)
        else:
            for architecture in experiment.contenders(step).values():
                experiment.trained(architecture)


if __name__ == "__main__":
    main()
