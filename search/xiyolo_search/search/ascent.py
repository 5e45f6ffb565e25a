"""The search itself: improve one stage with the others frozen, and go round until nothing helps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xiyolo_search.search.accuracy import AccuracyPredictor
from xiyolo_search.search.problem import Candidate, Floats, Population, Problem

Scores = dict[Candidate, float]

_RANDOM_STARTS = 10
_ELITES = 15
_PARENTS = 25
_CHILDREN = 200
_MOST_ROUNDS = 4
_OPTIMISM = 2.0  # standard deviations that an untried candidate is given credit for


@dataclass(frozen=True)
class Effort:
    evaluations: int = 200
    """The most candidates to score, those scored before included."""
    patience: int = 60
    """Stop when this many in a row have not beaten the best that is feasible."""
    by_stage: bool = True
    """False searches all genes at once, for comparison."""
    seed: int = 0


def ascend(
    problem: Problem,
    evaluate: Callable[[Candidate], float],
    effort: Effort,
    cautions: Sequence[float] = (1.0,),
    scored: Mapping[Candidate, float] | None = None,
) -> Scores:
    """Every candidate scored, in order, starting with those already `scored`.

    Each step refits the accuracy predictor, evolves one stage on it, and evaluates the most
    promising feasible candidate. Rounds take the `cautions` in turn (see `Problem.load`). A step
    depends only on the seed and the scores so far, so a resumed search repeats an unbroken one.
    """
    scores = dict(scored or {})
    stages = list(problem.stages.values())
    if not effort.by_stage:
        stages = [range(len(problem.genes))] * len(stages)
    if len(scores) < _RANDOM_STARTS:
        rng = np.random.default_rng(effort.seed)
        for row in problem.sample_feasible(_RANDOM_STARTS, cautions[0], rng).tolist():
            if tuple(row) not in scores and len(scores) < effort.evaluations:
                scores[tuple(row)] = evaluate(tuple(row))
    fruitless = 0
    while len(scores) < effort.evaluations and fruitless < 3 * len(cautions):
        if _since_best(problem, scores, cautions) >= effort.patience:
            break
        caution = cautions[(len(scores) + fruitless) % len(cautions)]
        rng = np.random.default_rng([effort.seed, len(scores), fruitless])
        candidate = _propose(problem, scores, stages, caution, rng)
        if candidate is None:
            fruitless += 1
        else:
            scores[candidate], fruitless = evaluate(candidate), 0
    return scores


def as_arrays(scores: Mapping[Candidate, float]) -> tuple[Population, Floats]:
    return np.array(list(scores)), np.array(list(scores.values()))


def _since_best(problem: Problem, scores: Scores, cautions: Sequence[float]) -> int:
    """How many candidates were scored since the best one at any caution last changed."""
    population, accuracy = as_arrays(scores)
    costs = problem.costs(population)
    feasible = np.array([problem.load(costs, caution) <= 1 for caution in cautions])
    if not feasible[0].any():
        return 0
    return len(scores) - 1 - int(np.where(feasible, accuracy, -np.inf).argmax(axis=1).max())


def _propose(
    problem: Problem,
    scores: Scores,
    stages: Sequence[Sequence[int]],
    caution: float,
    rng: np.random.Generator,
) -> Candidate | None:
    """The most promising new feasible candidate, by going round the stages on the predictor."""
    seen, accuracy = as_arrays(scores)
    costs = problem.costs(seen)
    predictor = AccuracyPredictor(problem.genes).fit(seen, costs.energy_mj, accuracy)
    excess = np.maximum(problem.load(costs, caution), 1)
    elites = seen[np.lexsort((-accuracy, excess))[:_ELITES]]
    # Many parents, not the best alone: they share the budget out differently among the stages.
    parents = problem.sample(_CHILDREN, rng)
    best, last_best = None, None
    for _ in range(_MOST_ROUNDS):
        for stage in stages:
            children = _breed(problem, np.vstack([elites, parents[:_PARENTS]]), stage, rng)
            pool = dict.fromkeys(
                map(tuple, problem.canonical(np.vstack([parents, children])).tolist())
            )
            population = np.array([candidate for candidate in pool if candidate not in scores])
            if not len(population):
                return None
            costs = problem.costs(population)
            mean, deviation = predictor.predict(population, costs.energy_mj)
            excess = np.maximum(problem.load(costs, caution), 1)
            order = np.lexsort((-mean - _OPTIMISM * deviation, excess))
            parents = population[order[:_PARENTS]]
        best = tuple(parents[0].tolist())
        if best == last_best:
            break
        last_best = best
    return best if excess[order[0]] == 1 else None


def _breed(
    problem: Problem, parents: Population, stage: Sequence[int], rng: np.random.Generator
) -> Population:
    """Children by crossover and mutation of the stage's genes; the rest are their mother's."""
    mothers, fathers = parents[rng.integers(len(parents), size=(2, _CHILDREN))]
    free = np.isin(np.arange(len(problem.genes)), stage)
    crossed = free & (rng.random(mothers.shape) < 0.25)
    mutated = free & (rng.random(mothers.shape) < min(2 / len(stage), 0.7))
    return np.where(mutated, problem.sample(_CHILDREN, rng), np.where(crossed, fathers, mothers))
