"""Which networks to measure next."""

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.posterior import CORRECTION_TO_MISFIT, totals_and_shares
from xiyolo_estimator.prior import Prior, distinct_prunings, similarity, terms_of

MAX_CANDIDATES = 5000

_ASSUMED_MISFIT_SD = 0.05
# A wrong guess at what the runtime prunes spoils every rate, so settling it comes early.
_DOUBT_IN_PRUNING = 4.0


def most_informative(candidates: Floats, count: int, measured: Floats | None = None) -> list[int]:
    """The rows of `candidates` to measure, best first, given the features of those `measured`.

    Each is the one that most lowers the prior's doubt about all the candidates. No measured
    value is read, so the list can be drawn up in advance, and a longer one starts the same.
    """
    if not count <= len(candidates) <= MAX_CANDIDATES:
        raise XiyoloError(
            f"Choosing {count} networks takes {count} to {MAX_CANDIDATES:,} candidates, "
            f"not {len(candidates):,}."
        )
    features = candidates if measured is None else np.vstack([candidates, measured])
    covariance = _doubt(Prior.around(candidates), features)
    for row in range(len(candidates), len(features)):
        _observe(covariance, row)
    covariance = covariance[: len(candidates), : len(candidates)]
    chosen: list[int] = []
    for _ in range(count):
        gains = (covariance**2).sum(axis=0) / (np.diag(covariance) + _ASSUMED_MISFIT_SD**2)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        _observe(covariance, chosen[-1])
    return chosen


def _doubt(prior: Prior, features: Floats) -> Floats:
    """The prior covariance of the networks' log costs."""
    positions = prior.positions(features)
    covariance = (CORRECTION_TO_MISFIT * _ASSUMED_MISFIT_SD) ** 2 * similarity(positions, positions)
    prunings = [
        totals_and_shares(terms_of(features, states), prior.log_rates)
        for states in distinct_prunings(features)
    ]
    log_totals = np.log([totals for totals, _ in prunings])
    disagreements = log_totals - log_totals.mean(axis=0)
    disagreements -= disagreements.mean(axis=1, keepdims=True)
    for (_, shares), disagreement in zip(prunings, disagreements, strict=True):
        covariance += shares @ prior.covariance @ shares.T / len(prunings)
        covariance += _DOUBT_IN_PRUNING * np.outer(disagreement, disagreement) / len(prunings)
    return covariance


def _observe(covariance: Floats, row: int) -> None:
    column = covariance[row].copy()
    covariance -= np.outer(column, column / (column[row] + _ASSUMED_MISFIT_SD**2))
