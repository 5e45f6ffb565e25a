"""The first stage, f_base: what a network costs on a device of which nothing is measured yet.

A cost is a sum of terms, each a feature times a positive rate. There is one term for each kind
of op and cost, and a last one for the inference itself. The log rates are Gaussian.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.features import COSTS, KINDS, SHAPE, STATES

TERMS = (*(f"{kind}: {cost}" for kind in KINDS for cost in COSTS), "overhead")

_SHARE_OF_COST = {
    "macs": 0.26,
    "elements": 0.35,
    "weights": 0.035,
    "count": 0.24,
    "reduction": 0.035,
    "padding to 16": 0.02,
    "padding to 64": 0.02,
}
_OVERHEAD_SHARE = 0.04
_DEPTHWISE_MAC_FACTOR = 5.0

# Standard deviations of a log rate's parts: shared by all, by a cost, by a kind, and its own.
_SCALE_SD, _COST_SD, _KIND_SD, _OWN_SD, _OVERHEAD_SD = 5.0, 1.4, 0.5, 0.5, 2.0
_TRUST_IN_SOURCES = 0.7
_SD_LEFT_BY_SOURCES = 0.7

# How far apart two networks are before their corrections part: in log size, and in shares.
_SIZE_LENGTH, _SHARE_LENGTH = 1.2, 0.45

_OF_COST = np.eye(len(COSTS) + 1)[[*range(len(COSTS))] * len(KINDS) + [-1]]
OF_KIND = np.eye(len(KINDS) + 1)[[*np.repeat(range(len(KINDS)), len(COSTS)), -1]]
"""A row for each term, with a one at its kind. The last column is the overhead."""


def terms_of(features: Floats, states: int = len(STATES)) -> Floats:
    """Each network's terms at rates of 1, on a runtime that runs the first `states` of STATES."""
    kept = features.reshape(len(features), SHAPE[0], len(TERMS) - 1)[:, :states].sum(axis=1)
    return np.column_stack([kept, np.ones(len(kept))])


def distinct_prunings(features: Floats) -> list[int]:
    """The values of `states` in `terms_of` that these networks can tell apart."""
    by_state = features.reshape(len(features), SHAPE[0], -1)
    return [*(state for state in range(1, len(STATES)) if by_state[:, state].any()), len(STATES)]


@dataclass(frozen=True)
class Prior:
    log_rates: Floats
    covariance: Floats

    @classmethod
    def around(cls, features: Floats, sources: Sequence[Floats] = ()) -> "Prior":
        """Rates that split the cost of a network amid these in the usual shares.

        `sources` are other devices' log rates. They draw the mean towards them, and widen the
        prior in the directions in which devices have been seen to differ.
        """
        rates = np.ones(len(TERMS))
        for kind in ("conv depthwise", "pooling"):
            rates[TERMS.index(f"{kind}: macs")] = _DEPTHWISE_MAC_FACTOR
        totals = np.maximum((terms_of(features) * rates) @ _OF_COST, 1)
        # The middle of their range, as a mean would follow a crowd of large networks.
        middle = np.sqrt(totals.min(axis=0) * totals.max(axis=0))
        shares = np.array([*(_SHARE_OF_COST[cost] for cost in COSTS), _OVERHEAD_SHARE])
        per_unit = shares / middle
        # Padding is counted in MACs, so where there is little it must not come out dearer.
        for cost in ("padding to 16", "padding to 64"):
            per_unit[COSTS.index(cost)] = min(per_unit[[COSTS.index(cost), COSTS.index("macs")]])
        log_rates = np.log(rates * (_OF_COST @ per_unit))

        covariance = _COST_SD**2 * _OF_COST @ _OF_COST.T + _KIND_SD**2 * OF_KIND @ OF_KIND.T
        covariance += _OWN_SD**2 * np.eye(len(TERMS))
        covariance[-1, -1] = _OVERHEAD_SD**2
        if len(sources):
            offsets = np.array([*sources, log_rates]) - log_rates
            offsets -= offsets.mean(axis=1, keepdims=True)  # a device's scale does not carry over
            shift = _TRUST_IN_SOURCES * offsets[:-1].mean(axis=0)
            spread = (offsets - shift).T @ (offsets - shift) / len(offsets)
            log_rates, covariance = log_rates + shift, _SD_LEFT_BY_SOURCES**2 * covariance + spread
        return cls(log_rates, covariance + _SCALE_SD**2)

    def positions(self, features: Floats) -> Floats:
        """Where networks lie for `similarity`: their size, and their mix of costs and ops."""
        rates = np.exp(self.log_rates)
        terms = terms_of(features) * rates
        totals = terms.sum(axis=1, keepdims=True)
        by_state = features.reshape(len(features), SHAPE[0], len(TERMS) - 1)[:, 1:] @ rates[:-1]
        shares = np.hstack([terms @ _OF_COST, terms @ OF_KIND, by_state]) / totals
        return np.hstack([np.log(totals) / _SIZE_LENGTH, shares / _SHARE_LENGTH])


def similarity(these: Floats, those: Floats) -> Floats:
    """The squared-exponential kernel between two sets of positions."""
    squares = (these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1)
    return np.exp(these @ those.T - squares / 2)
