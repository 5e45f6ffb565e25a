"""All that the search core knows of a problem: genes, stages, and what a candidate costs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xiyolo_estimator.arrays import Floats

Population = NDArray[np.int64]
"""One row a candidate, one column a gene, holding the number of the gene's choice."""
Candidate = tuple[int, ...]


class Gene(NamedTuple):
    choices: int
    ordered: bool = False
    """Whether neighbouring choices are alike, as widths are and kinds of op are not."""


class Costs(NamedTuple):
    """What each candidate of a population is predicted to cost."""

    energy_mj: Floats
    load: Floats
    """The share that it takes of the tightest limit. At most 1 is feasible."""
    load_high: Floats
    """The same, at the upper end of the estimator's intervals."""

    def load_at(self, caution: float) -> Floats:
        """A caution of 0 trusts the estimator's mean, 1 its upper bound, and more goes beyond."""
        return self.load * (self.load_high / self.load) ** caution


@dataclass(frozen=True)
class Problem:
    genes: Sequence[Gene]
    stages: Mapping[str, Sequence[int]]
    """The genes that are searched together, in turn. A gene may be in several stages."""
    costs: Callable[[Population], Costs]
    canonical: Callable[[Population], Population] = np.asarray
    """Where different genes make the same network, rewrites them all the same way."""

    def sample(self, count: int, rng: np.random.Generator) -> Population:
        return rng.integers([gene.choices for gene in self.genes], size=(count, len(self.genes)))

    def cheapest(self, caution: float) -> Population:
        """The one candidate of least load, by descent from the lowest and from random ones."""
        steps = [(i, choice) for i, gene in enumerate(self.genes) for choice in range(gene.choices)]
        columns, choices = np.transpose(steps)
        population = self.sample(50, np.random.default_rng(0))
        population[0] = 0
        least = np.inf
        while True:
            load = self.costs(population).load_at(caution)
            best = population[[load.argmin()]]
            if load.min() >= least:
                return best
            least = load.min()
            population = best.repeat(len(steps), axis=0)
            population[np.arange(len(steps)), columns] = choices

    def sample_feasible(self, count: int, caution: float, rng: np.random.Generator) -> Population:
        """Random candidates, each moved towards the cheapest, gene by gene, until it is feasible.

        This ends however tight the budget is, which drawing again until one fits would not.
        """
        cheapest = self.cheapest(caution)
        population = self.sample(count, rng)
        turns = rng.random(population.shape).argsort(axis=1)
        for turn in range(len(self.genes)):
            over = self.costs(population).load_at(caution) > 1
            population = np.where(over[:, None] & (turns == turn), cheapest, population)
        return self.canonical(population)
