"""A few-shot regressor from features to a positive cost, such as energy or latency."""

from collections.abc import Callable, Sequence
from math import prod
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.features import SHAPE
from xiyolo_estimator.posterior import Posterior
from xiyolo_estimator.prior import Prior, distinct_prunings, similarity, terms_of

MIN_SAMPLES = 2
MAX_SAMPLES = 1000

_MISFIT_SDS = (0.02, 0.04, 0.08, 0.16, 0.32)
_NEGLIGIBLE_WEIGHT = 0.01
# The fit is linearised, which leaves its own intervals a little narrow.
_INTERVAL_SDS = 1.05 * NormalDist().inv_cdf(0.95)


class _Guess(NamedTuple):
    states: int
    """How much of a graph the runtime runs; see `terms_of`."""
    posterior: Posterior


class CostRegressor:
    """Fits a cost on one device from 2 samples up, in the manner of scikit-learn.

    It is fitted for each way of pruning a graph and each level of misfit, and the fits are
    averaged by their evidence. `sources` are the `log_rates_` of other devices' regressors.
    Rows of `features` come from `features_of`. Costs may be in any unit.
    """

    def __init__(self, sources: Sequence[Floats] = ()) -> None:
        self.sources = sources

    def fit(
        self, features: ArrayLike, costs: ArrayLike, relative_sd: ArrayLike = 0.0
    ) -> "CostRegressor":
        """`relative_sd` is each measurement's standard error, as a fraction of its cost."""
        features, costs = _as_features(features), np.asarray(costs, float)
        if not MIN_SAMPLES <= len(features) <= MAX_SAMPLES:
            raise XiyoloError(
                f"A fit takes {MIN_SAMPLES} to {MAX_SAMPLES:,} samples, not {len(features):,}."
            )
        if costs.shape != (len(features),) or not np.all(np.isfinite(costs) & (costs > 0)):
            raise XiyoloError("Each sample needs one finite cost above zero.")
        if not (np.isfinite(relative_sd).all() and np.isfinite(self.sources).all()):
            raise XiyoloError("The samples' errors and the sources' rates must be finite.")
        self.prior_ = Prior.around(features, self.sources)
        self.positions_ = self.prior_.positions(features)
        samples = (
            similarity(self.positions_, self.positions_),
            np.log(costs),
            np.broadcast_to(np.asarray(relative_sd, float), costs.shape),
        )
        guesses = [
            _Guess(states, Posterior.fit(self.prior_, sd, terms_of(features, states), *samples))
            for states in distinct_prunings(features)
            for sd in _MISFIT_SDS
        ]
        log_evidence = np.array([guess.posterior.log_evidence for guess in guesses])
        weights = np.exp(log_evidence - log_evidence.max())
        kept = np.flatnonzero(weights > _NEGLIGIBLE_WEIGHT)
        self.guesses_ = [guesses[index] for index in kept]
        self.weights_: Floats = weights[kept] / weights[kept].sum()
        self.log_rates_: Floats = self.weights_ @ [g.posterior.log_rates for g in self.guesses_]
        return self

    def predict(self, features: ArrayLike) -> Floats:
        """The median cost of each network."""
        (log_means,) = self._by_guess(features, Posterior.log_mean)
        return np.exp(self.weights_ @ log_means)

    def predict_interval(self, features: ArrayLike) -> tuple[Floats, Floats]:
        """The low and high ends of each network's 90% interval."""
        log_means, variances = self._by_guess(features, Posterior.log_mean, Posterior.log_variance)
        centre = self.weights_ @ log_means
        reach = _INTERVAL_SDS * np.sqrt(self.weights_ @ (variances + (log_means - centre) ** 2))
        return np.exp(centre - reach), np.exp(centre + reach)

    def op_shares(self, op_features: Floats) -> Floats:
        """Each op's share of one network's cost. What is left of 1 is the overhead."""
        shares = []
        for states, posterior in self.guesses_:
            rates = np.exp(posterior.log_rates)
            costs = terms_of(op_features, states)[:, :-1] @ rates[:-1]
            shares.append(costs / (costs.sum() + rates[-1]))
        return self.weights_ @ np.array(shares)

    def _by_guess(
        self, features: ArrayLike, *moments: Callable[[Posterior, Floats, Floats], Floats]
    ) -> list[Floats]:
        features = _as_features(features)
        similarities = similarity(self.prior_.positions(features), self.positions_)
        terms = {states: terms_of(features, states) for states in {g.states for g in self.guesses_}}
        return [
            np.array([moment(g.posterior, terms[g.states], similarities) for g in self.guesses_])
            for moment in moments
        ]


def _as_features(features: ArrayLike) -> Floats:
    array = np.asarray(features, float)
    if array.ndim != 2 or array.shape[1] != prod(SHAPE):
        raise XiyoloError(f"Features need one row a network, from features_of; not {array.shape}.")
    return array
