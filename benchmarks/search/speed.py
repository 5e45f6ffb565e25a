"""Genomes scored a second on one core: features, energy with its interval, and accuracy.

python -m benchmarks.search.speed
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.search.h100 import h100_estimator
from xiyolo_search.networks.size import Size
from xiyolo_search.search.accuracy import AccuracyPredictor
from xiyolo_search.search.budget import Limits
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.space import Space, nano_skeleton

_GENOMES, _BATCH, _FITTED_ON = 100_000, 250, 200


def main() -> None:
    rng = np.random.default_rng(0)
    space = Space(nano_skeleton(Size(320, 416), classes=4))
    for samples in (20, None):
        problem = GenomeCosts(space, h100_estimator(samples), Limits(12)).problem
        seen = problem.sample(_FITTED_ON, rng)
        energy_mj = problem.costs(seen).energy_mj
        # Only the time is of interest, so any scores will do.
        predictor = AccuracyPredictor(space.genes).fit(seen, energy_mj, rng.random(_FITTED_ON))
        for cache in ("empty", "full"):
            started_s = time.process_time()
            for _ in range(_GENOMES // _BATCH):
                population = problem.sample(_BATCH, rng)
                predictor.predict(population, problem.costs(population).energy_mj)
            rate = _GENOMES / (time.process_time() - started_s)
            print(f"{samples or 'all'} energy samples, {cache} cache: {rate:,.0f} random genomes/s")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
