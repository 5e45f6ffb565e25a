"""The search itself: improve one stage with the others frozen, and go round until nothing helps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_search.search.accuracy import AccuracyPredictor
from xiyolo_search.search.problem import Candidate, Population, Problem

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

    Each step refits the accuracy predictor, searches on it, and evaluates the most promising
    feasible candidate. Steps take the `cautions` in turn (see `Costs.load_at`), lowest first.
    A seed always asks for the same candidates, so a cache in `evaluate` makes a search resume.
    """
    scores = dict(scored or {})
    rng = np.random.default_rng(effort.seed)
    stages = list(problem.stages.values())
    if not effort.by_stage:
        stages = [range(len(problem.genes))] * len(stages)
    feasible = _feasible(problem, scores, cautions)[0].sum() if scores else 0
    if feasible < _RANDOM_STARTS:
        for row in problem.sample_feasible(_RANDOM_STARTS - feasible, cautions[0], rng).tolist():
            if tuple(row) not in scores and len(scores) < effort.evaluations:
                scores[tuple(row)] = evaluate(tuple(row))
    started_at, fruitless = len(scores), 0
    while len(scores) < effort.evaluations and fruitless < 3 * len(cautions):
        improved_at = max(started_at, _last_improvement(problem, scores, cautions))
        if len(scores) - improved_at >= effort.patience:
            break
        caution = cautions[(len(scores) + fruitless) % len(cautions)]
        candidate = _propose(problem, scores, stages, caution, rng)
        if candidate is None:
            fruitless += 1
        else:
            scores[candidate], fruitless = evaluate(candidate), 0
    return scores


def as_arrays(scores: Mapping[Candidate, float]) -> tuple[Population, Floats]:
    return np.array(list(scores)), np.array(list(scores.values()))


def _feasible(problem: Problem, scores: Scores, cautions: Sequence[float]) -> np.ndarray:
    """A row for each caution, a column for each scored candidate."""
    costs = problem.costs(as_arrays(scores)[0])
    return np.array([costs.load_at(caution) <= 1 for caution in cautions])


def _last_improvement(problem: Problem, scores: Scores, cautions: Sequence[float]) -> int:
    """How many candidates had been scored when the best at any caution last changed."""
    accuracy = np.where(_feasible(problem, scores, cautions), list(scores.values()), -np.inf)
    return int(accuracy.argmax(axis=1).max()) + 1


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
    excess = np.maximum(costs.load_at(caution), 1)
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
            excess = np.maximum(costs.load_at(caution), 1)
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
