"""The accuracy predictor: a Gaussian process on a candidate's genes and its energy."""

from collections.abc import Sequence
from itertools import product
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtri

from xiyolo_estimator.arrays import Floats
from xiyolo_search.search.problem import Gene, Population

# Tried at every fit; the evidence chooses.
_GENE_RATES = (0.5, 1.5, 4.0)
_ENERGY_RATES = (0.02, 0.2)
_NOISES = (0.01, 0.1)


class AccuracyPredictor:
    """Predicts the normal score of a candidate's rank, with a standard deviation.

    Ranks, because a few broken networks would otherwise set the scale, and hide the small
    differences among the good ones. Energy is an input as it sums up a network's capacity.
    """

    def __init__(self, genes: Sequence[Gene]) -> None:
        self._codes = [_code(gene) / np.sqrt(len(genes)) for gene in genes]

    def fit(self, population: Population, energy_mj: Floats, accuracy: Floats) -> Self:
        # Ties share their mean rank, without the half second that scipy.stats takes to import.
        below = (np.sign(accuracy[:, None] - accuracy) + 1).mean(axis=1) / 2
        target = ndtri(below)
        self._seen = self._encode(population)
        self._seen_log_mj = np.log(energy_mj)
        self._log_mj_variance = max(self._seen_log_mj.var(), 1e-2)
        distances = self._distances(population, energy_mj)
        best_evidence = -np.inf
        for *rates, noise in product(_GENE_RATES, _ENERGY_RATES, _NOISES):
            covariance = _kernel(distances, rates) + noise * np.eye(len(target))
            lower = cholesky(covariance, lower=True, check_finite=False)
            whitened = solve_triangular(lower, target, lower=True, check_finite=False)
            variance = max(whitened @ whitened / len(target), 1e-6)
            evidence = -len(target) / 2 * np.log(variance) - np.log(lower.diagonal()).sum()
            if evidence > best_evidence:
                best_evidence = evidence
                self._rates, self._lower = rates, lower
                self._whitened, self._variance = whitened, variance
        return self

    def predict(self, population: Population, energy_mj: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation for each candidate."""
        cross = _kernel(self._distances(population, energy_mj), self._rates)
        whitened = solve_triangular(self._lower, cross.T, lower=True, check_finite=False)
        unexplained = np.maximum(1 - np.einsum("ij,ij->j", whitened, whitened), 0)
        return self._whitened @ whitened, np.sqrt(self._variance * unexplained)

    def _encode(self, population: Population) -> Floats:
        return np.hstack([code[c] for code, c in zip(self._codes, population.T, strict=True)])

    def _distances(self, population: Population, energy_mj: Floats) -> tuple[Floats, Floats]:
        """Squared distances to the candidates that were fitted, in genes and in log energy."""
        new, seen = self._encode(population), self._seen
        in_genes = (new**2).sum(axis=1)[:, None] + (seen**2).sum(axis=1) - 2 * new @ seen.T
        in_energy = (np.log(energy_mj)[:, None] - self._seen_log_mj) ** 2 / self._log_mj_variance
        return in_genes, in_energy


def _code(gene: Gene) -> Floats:
    """A row for each choice, such that the two most unlike choices are 1 apart."""
    if gene.ordered:
        return np.tri(gene.choices, k=-1) / np.sqrt(max(gene.choices - 1, 1))
    return np.eye(gene.choices) / np.sqrt(2)


def _kernel(distances: tuple[Floats, Floats], rates: Sequence[float]) -> Floats:
    return np.exp(-rates[0] * distances[0] - rates[1] * distances[1])
