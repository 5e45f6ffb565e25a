"""The second stage, r: what a device's samples change in the rates, and a smooth correction.

log cost = log(terms @ rates) + correction + misfit, where the correction is a Gaussian process.
Gauss-Newton finds the likeliest log rates, and the model is taken as linear around them.
"""

from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.prior import Prior

CORRECTION_TO_MISFIT = 1.5
"""The correction's standard deviation, as a multiple of the misfit's."""

_STEPS = 10
_DAMPING = 0.7
_LONGEST_STEP = 0.7


@dataclass(frozen=True)
class Posterior:
    """The fit under one guess at the misfit."""

    prior: Prior
    misfit_sd: float
    log_rates: Floats
    log_evidence: float
    sample_weights: Floats
    rate_covariance: Floats
    """Between the log rates and the samples' log costs, before the fit."""
    sample_precision: Floats

    @classmethod
    def fit(
        cls,
        prior: Prior,
        misfit_sd: float,
        terms: Floats,
        similarities: Floats,
        log_costs: Floats,
        relative_sd: Floats,
    ) -> "Posterior":
        unexplained = (CORRECTION_TO_MISFIT * misfit_sd) ** 2 * similarities
        unexplained += np.diag(misfit_sd**2 + relative_sd**2)
        level = np.average(
            log_costs - np.log(terms @ np.exp(prior.log_rates)), weights=1 / np.diag(unexplained)
        )
        start = log_rates = prior.log_rates + level
        step = np.zeros_like(start)
        for _ in range(_STEPS + 1):
            log_rates = log_rates + step / max(1, np.abs(step).max() / _LONGEST_STEP)
            totals, shares = totals_and_shares(terms, log_rates)
            rate_covariance = prior.covariance @ shares.T
            covariance = shares @ rate_covariance + unexplained
            residuals = log_costs - np.log(totals) + shares @ (log_rates - start)
            weights = np.linalg.solve(covariance, residuals)
            step = _DAMPING * (start + rate_covariance @ weights - log_rates)
        log_evidence = -(residuals @ weights + np.linalg.slogdet(covariance)[1]) / 2
        precision = np.linalg.inv(covariance)
        return cls(prior, misfit_sd, log_rates, log_evidence, weights, rate_covariance, precision)

    @property
    def _correction_variance(self) -> float:
        return (CORRECTION_TO_MISFIT * self.misfit_sd) ** 2

    def log_mean(self, terms: Floats, similarities: Floats) -> Floats:
        correction = self._correction_variance * (similarities @ self.sample_weights)
        return np.log(terms @ np.exp(self.log_rates)) + correction

    def log_variance(self, terms: Floats, similarities: Floats) -> Floats:
        _, shares = totals_and_shares(terms, self.log_rates)
        with_samples = shares @ self.rate_covariance + self._correction_variance * similarities
        before = np.einsum("ij,ij->i", shares @ self.prior.covariance, shares)
        learned = np.einsum("ij,ij->i", with_samples @ self.sample_precision, with_samples)
        return before + self._correction_variance - learned + self.misfit_sd**2


def totals_and_shares(terms: Floats, log_rates: Floats) -> tuple[Floats, Floats]:
    """Each network's cost, and each term's share of it: the slope of log cost in log rate."""
    costs = terms * np.exp(log_rates)
    totals = costs.sum(axis=1)
    costs /= totals[:, None]
    return totals, costs
