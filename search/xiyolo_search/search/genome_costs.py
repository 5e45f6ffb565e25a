"""What genomes cost on one device, against a user's limits."""

from dataclasses import replace
from functools import lru_cache
from math import inf

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.search.budget import Limits, rounded_up
from xiyolo_search.search.memory import memory_mb
from xiyolo_search.search.problem import Candidate, Costs, Population, Problem
from xiyolo_search.search.space import Space
from xiyolo_search.search.space_features import SpaceFeatures

_LIMITS = {
    "energy_mj": ("--budget", "mJ"),
    "latency_ms": ("--max-latency-ms", "ms"),
    "memory_mb": ("--max-memory-mb", "MB"),
}
# Its tables take seconds to fill, and serve any estimator and any limits.
_features_of_space = lru_cache(maxsize=1)(SpaceFeatures)


class GenomeCosts:
    """`estimator` may be replaced by a better one; `problem` then answers by that."""

    def __init__(self, space: Space, estimator: Estimator, limits: Limits) -> None:
        if limits.latency_ms is not None and estimator.latency is None:
            raise XiyoloError("A latency limit needs an estimator whose samples have latencies.")
        self.space, self.estimator, self.limits = space, estimator, limits
        self._features = _features_of_space(space)
        self._memory_mb = lru_cache(maxsize=100_000)(self._work_out_memory_mb)

    @property
    def problem(self) -> Problem:
        return self._problem(self.limits)

    def require_feasible(self, caution: float) -> None:
        """Raises XiyoloError, naming the least that is feasible, unless some genome fits."""
        for name, (flag, unit) in _LIMITS.items():
            limit = getattr(self.limits, name)
            if limit is None:
                continue
            # Against a limit of 1 alone, a load is the cost itself.
            cost = self._least_load(replace(Limits(inf), **{name: 1.0}), caution)
            if not cost <= limit < inf:
                raise XiyoloError(
                    f"No network in this space is predicted to keep to {limit:.4g} {unit}. The "
                    f"least that is feasible is {flag} {rounded_up(cost):g}"
                    + (", at the estimator's upper bound." if caution and unit != "MB" else ".")
                )
        if (load := self._least_load(self.limits, caution)) > 1:
            raise XiyoloError(
                "Each limit can be met alone, but no network in this space meets them together. "
                f"The least that is feasible is {rounded_up(load):g} times each."
            )

    def _least_load(self, limits: Limits, caution: float) -> float:
        problem = self._problem(limits)
        return float(problem.costs(problem.cheapest(caution)).load_at(caution)[0])

    def _problem(self, limits: Limits) -> Problem:
        space = self.space
        return Problem(space.genes, space.stages, lambda p: self._costs(p, limits), space.canonical)

    def _costs(self, population: Population, limits: Limits) -> Costs:
        features = self._features(population)
        energy_mj = _mean_and_high(self.estimator.energy, features)
        loads = energy_mj / limits.energy_mj
        if limits.latency_ms is not None and self.estimator.latency is not None:
            latency_ms = _mean_and_high(self.estimator.latency, features)
            loads = np.maximum(loads, latency_ms / limits.latency_ms)
        if limits.memory_mb is not None:
            memory = np.array([self._memory_mb(tuple(row)) for row in population.tolist()])
            loads = np.maximum(loads, memory / limits.memory_mb)
        return Costs(energy_mj[0], *loads)

    def _work_out_memory_mb(self, candidate: Candidate) -> float:
        return memory_mb(build_graph(self.space.genome(candidate)))


def _mean_and_high(regressor: CostRegressor, features: Floats) -> Floats:
    low, high = regressor.predict_interval(features)
    # The interval is symmetric in log cost, which saves a second pass for the mean.
    return np.array([np.sqrt(low * high), high])
