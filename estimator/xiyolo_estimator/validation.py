"""How far an estimator can be trusted, judged from its own samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.prior import terms_of
from xiyolo_estimator.regressor import MIN_SAMPLES, CostRegressor

FEW_SAMPLES = 8

_MOST_LEFT_OUT_SINGLY = 30
_FOLDS_OF_MANY = 5
_UNIT_GAP = 200
_OUTLIER_RATIO = 2.5


@dataclass(frozen=True)
class HeldOut:
    """Each sample's energy in mJ, and its prediction by a fit that did not see that network."""

    method: str
    measured: Floats
    predicted: Floats
    low: Floats
    high: Floats

    @property
    def mean_error_percent(self) -> float:
        return float(100 * np.mean(np.abs(self.predicted / self.measured - 1)))

    @property
    def inside_interval(self) -> int:
        return int(np.sum((self.low <= self.measured) & (self.measured <= self.high)))


def hold_out(estimator: Estimator) -> HeldOut | None:
    """Leave-one-out, or five folds of many samples. None if there are too few to spare one."""
    features = estimator.features
    measured = np.array([sample.net_mj for sample in estimator.samples])
    relative_sd = np.array([sample.relative_sd for sample in estimator.samples])
    # Repeats of a network leave together, or each would give the others away.
    networks, folds = np.unique(features, axis=0, return_inverse=True)
    if len(networks) <= MIN_SAMPLES:
        return None
    method, folds = "leave-one-out", folds.ravel()
    if len(networks) > _MOST_LEFT_OUT_SINGLY:
        method, folds = f"{_FOLDS_OF_MANY}-fold", folds % _FOLDS_OF_MANY
    columns = np.empty((3, len(measured)))
    for fold in np.unique(folds):
        out = folds == fold
        regressor = CostRegressor(estimator.energy.sources)
        regressor.fit(features[~out], measured[~out], relative_sd[~out])
        columns[0, out] = regressor.predict(features[out])
        columns[1:, out] = regressor.predict_interval(features[out])
    return HeldOut(method, measured, *columns)


def check_one_unit(estimator: Estimator) -> None:
    """Refuses samples whose costs are so far apart, for their work, that units must differ."""
    for column, unit in (("net_mj", "mJ"), ("latency_ms", "ms")):
        ratios = _measured_over(estimator, estimator.energy.prior_.log_rates, column)
        ordered = [row for row in np.argsort(ratios) if ratios[row] > 0]
        for cheap, dear in pairwise(ordered):
            if (gap := ratios[dear] / ratios[cheap]) > _UNIT_GAP:
                low, high = (
                    f"{sample.model} ({getattr(sample, column):g} {unit})"
                    for sample in (estimator.samples[cheap], estimator.samples[dear])
                )
                raise XiyoloError(
                    f"For the work that they do, {high} takes {gap:,.0f} times as much as {low}. "
                    f"Give every {column} in {unit} for one inference, or remove the wrong ones."
                )


def cautions(estimator: Estimator, held_out: HeldOut | None) -> Iterator[str]:
    if (count := len(np.unique(estimator.features, axis=0))) < FEW_SAMPLES:
        yield f"With {count} different models the intervals are wide. 10 to 20 do well."
    elif held_out:
        misses = np.abs(np.log(held_out.predicted / held_out.measured))
        if misses.max() > np.log(_OUTLIER_RATIO):
            worst = estimator.samples[misses.argmax()]
            yield (
                f"{worst.model} measured {worst.net_mj:.3g} mJ, where the other models predict "
                f"{held_out.predicted[misses.argmax()]:.3g} mJ. Measure it again."
            )
    for name, source in estimator.sources.items():
        ratio = np.median(_measured_over(estimator, source.energy))
        if (gap := max(ratio, 1 / ratio)) > _UNIT_GAP:
            yield (
                f"Energies on {name} and on the target differ about {gap:,.0f} times. Check that "
                "both are in mJ: predictions take the target's unit."
            )


def _measured_over(estimator: Estimator, log_rates: Floats, column: str = "net_mj") -> Floats:
    measured = np.array([getattr(sample, column) for sample in estimator.samples], float)
    return measured / (terms_of(estimator.features) @ np.exp(log_rates))
