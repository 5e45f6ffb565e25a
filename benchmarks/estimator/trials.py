"""One seed of one task, and our estimator and the two linear baselines on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks.estimator.tasks import Rows, Task
from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.estimator import SAMPLES_A_SOURCE
from xiyolo_estimator.features import COSTS, KINDS, SHAPE
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_estimator.selection import most_informative

MOST_SAMPLES = 20

Outcome = tuple[float, float]
"""A score, and the percentage of test costs inside their interval (NaN with no interval)."""


@dataclass(frozen=True, eq=False)
class Trial:
    task: Task
    pool: Rows
    test: Rows
    order: Rows
    """The rows to measure on the target, first to last."""

    @classmethod
    def of(cls, task: Task, seed: int) -> "Trial":
        pool, test = task.split(np.random.default_rng(seed))
        candidates = pool[: task.networks.candidates]
        chosen = most_informative(task.networks.features[candidates], MOST_SAMPLES)
        return cls(task, pool, test, candidates[chosen])

    def outcome(self, predicted: Floats) -> Outcome:
        return self.task.score(predicted, self.test), np.nan


@cache
def _source_rates(task: Task, source: str, rows: tuple[int, ...]) -> Floats:
    features, costs = task.networks.features[list(rows)], task.sources[source][list(rows)]
    return CostRegressor().fit(features, costs).log_rates_


def ours(trials: Sequence[Trial], samples: int, use_sources: bool = True) -> Iterator[Outcome]:
    for trial in trials:
        task, rows = trial.task, trial.order[:samples]
        source_rows = tuple(np.sort(trial.pool)[:: -(-len(trial.pool) // SAMPLES_A_SOURCE)])
        sources = [_source_rates(task, name, source_rows) for name in task.sources if use_sources]
        regressor = CostRegressor(sources).fit(task.networks.features[rows], task.costs[rows])
        features, measured = task.networks.features[trial.test], task.costs[trial.test]
        low, high = regressor.predict_interval(features)
        covered = 100 * np.mean((low <= measured) & (measured <= high))
        yield task.score(regressor.predict(features), trial.test), covered


def ours_without_sources(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    return ours(trials, samples, use_sources=False)


def ours_on_random_samples(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    return ours([replace(trial, order=trial.pool) for trial in trials], samples)


def _cost_by_kind(trial: Trial, rows: Rows, cost: str) -> Floats:
    return trial.task.networks.features[rows].reshape(-1, *SHAPE)[..., COSTS.index(cost)].sum(1)


def macs_only(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    """A line through log cost against log MACs, its slope drawn slightly towards 1."""
    multiplies = np.array(KINDS) != "pooling"
    for trial in trials:
        rows = trial.order[:samples]
        known, tested = (
            np.log(_cost_by_kind(trial, each, "macs") @ multiplies) for each in (rows, trial.test)
        )
        line = Ridge(alpha=0.1).fit(known[:, None], np.log(trial.task.costs[rows]) - known)
        yield trial.outcome(np.exp(tested + line.predict(tested[:, None])))


def ridge(trials: Sequence[Trial], samples: int) -> Iterator[Outcome]:
    """On the standardised number of ops of each kind."""
    for trial in trials:
        rows = trial.order[:samples]
        spread = np.maximum(_cost_by_kind(trial, trial.pool, "count").std(axis=0), 1)
        known, tested = (_cost_by_kind(trial, r, "count") / spread for r in (rows, trial.test))
        yield trial.outcome(Ridge(alpha=0.3).fit(known, trial.task.costs[rows]).predict(tested))
