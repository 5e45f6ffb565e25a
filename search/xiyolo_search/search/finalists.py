"""Which of the scored candidates to measure, and which of them are worth showing."""

from collections.abc import Iterator, Mapping

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_search.search.ascent import Scores, as_arrays
from xiyolo_search.search.problem import Candidate, Problem

# From the estimator's mean to beyond its upper bound. The mean alone is often over budget, and
# the bound alone gives accuracy away.
FINALIST_CAUTIONS = (0.0, 0.4, 0.8, 1.3, 2.0)


def finalists(
    problem: Problem, scores: Scores, met_limits: Mapping[Candidate, bool]
) -> Iterator[Candidate]:
    """Up to five candidates, one at a time. The caller enters each verdict in `met_limits`.

    They grow more cautious until one meets the limits. The rest then try to beat that one.
    """
    candidates = list(scores)
    population, accuracy = as_arrays(scores)
    for caution in FINALIST_CAUTIONS:
        to_beat = max((scores[c] for c, met in met_limits.items() if met), default=-np.inf)
        open_ = (accuracy > to_beat) & [c not in met_limits for c in candidates]
        # Asked anew each time, as the caller may have refitted the estimator.
        load = problem.costs(population).load_at(caution if to_beat == -np.inf else 0)
        if (open_ & (load <= 1)).any():
            yield candidates[np.where(open_ & (load <= 1), accuracy, -np.inf).argmax()]
        elif to_beat == -np.inf and open_.any():
            yield candidates[np.where(open_, load, np.inf).argmin()]


def pareto_front(energy_mj: Floats, accuracy: Floats) -> list[int]:
    """The rows that are more accurate than every cheaper one, cheapest first."""
    front: list[int] = []
    for row in np.lexsort((-accuracy, energy_mj)).tolist():
        if not front or accuracy[row] > accuracy[front[-1]]:
            front.append(row)
    return front
