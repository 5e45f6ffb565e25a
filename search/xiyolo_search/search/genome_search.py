"""A search over genomes: score subnets, measure finalists if a device is at hand, pick a winner."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from xiyolo_estimator.estimator import Prediction
from xiyolo_estimator.samples import Sample
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.genome import Genome, format_genome
from xiyolo_search.search.ascent import Effort, Scores, as_arrays, ascend
from xiyolo_search.search.budget import Limits, energy_source
from xiyolo_search.search.finalists import FINALIST_CAUTIONS, finalists, pareto_front
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.journal import Journal, fingerprint
from xiyolo_search.search.memory import memory_mb
from xiyolo_search.search.problem import Candidate
from xiyolo_search.search.space import Space
from xiyolo_search.search.space_features import table_of

Score = Callable[[Genome], float]
Measure = Callable[[Genome], Sample | None]
"""Gives None for a network that the device cannot run as asked."""

_SURVEY_SHARE = 0.1
_ATTEMPTS = 3
_RETRY_SHARE = 0.25
# Shared weights under-rate large subnets, whose last channels and units are trained least. So a
# subnet's merit is its accuracy times its MACs to this power: 5% more for twice the work.
_CAPACITY_POWER = 0.07


@dataclass(frozen=True)
class Subnet:
    genome: Genome
    accuracy: float
    predicted: Prediction
    memory_mb: float
    measured: Sample | None = None

    def to_json(self) -> dict[str, Any]:
        costs = ("net_mj", "net_mj_low", "net_mj_high", "latency_ms")
        return {
            "genome": format_genome(self.genome),
            "accuracy": self.accuracy,
            "memory_mb": self.memory_mb,
            "energy_source": self.energy_source,
            **{name: getattr(self.measured or self.predicted, name) for name in costs},
            "predicted": asdict(self.predicted),
        }

    @property
    def energy_source(self) -> str:
        return energy_source(self.measured or self.predicted)

    @property
    def net_mj(self) -> float:
        return (self.measured or self.predicted).net_mj


class Outcome(NamedTuple):
    winner: Subnet | None
    """None if every finalist was measured over a limit."""
    front: list[Subnet]
    scored: list[Subnet]


def search_genomes(
    costs: GenomeCosts,
    score: Score,
    effort: Effort,
    journal: Journal,
    measure: Measure | None = None,
) -> Outcome:
    """With no `measure`, the winner is the best that fits at the estimator's upper bound.

    Otherwise each finalist's measurement refits `costs.estimator`, and if none of them keeps to
    the limits the search goes on from there.
    """
    space = costs.space
    cautions = FINALIST_CAUTIONS[:-1] if measure else (1.0,)

    @cache
    def credit(candidate: Candidate) -> float:
        return table_of(space.genome(candidate)).macs ** _CAPACITY_POWER

    def merits(scores: Scores) -> Scores:
        return {candidate: accuracy * credit(candidate) for candidate, accuracy in scores.items()}

    def go_on(scores: Scores, effort: Effort) -> Scores:
        def work() -> list[tuple[Candidate, float]]:
            found = dict(scores) or {c: score(space.genome(c)) for c in _survey(space, effort)}

            def merit(candidate: Candidate) -> float:
                found[candidate] = score(space.genome(candidate))
                return found[candidate] * credit(candidate)

            ascend(costs.problem, merit, effort, cautions, merits(found))
            return list(found.items())

        costs.require_feasible(cautions[0])
        # Kept whole, as another machine's rounding could take a replay down another path.
        key = fingerprint(effort, cautions, _CAPACITY_POWER, costs.limits, costs.estimator.samples)
        return {tuple(c): accuracy for c, accuracy in journal.remember(f"search-{key}", work)}

    scores = go_on({}, effort)
    measured: dict[Candidate, Sample | None] = {}
    met_limits: dict[Candidate, bool] = {}
    if measure is None:
        fits = costs.problem.costs(as_arrays(scores)[0]).load_high <= 1
        met_limits = dict(zip(scores, fits, strict=True))
    else:
        for attempt in range(1, _ATTEMPTS + 1):
            for candidate in finalists(costs.problem, merits(scores), met_limits):
                genome = space.genome(candidate)
                sample = measured[candidate] = measure(genome)
                met_limits[candidate] = _meets(sample, genome, costs.limits)
                costs.estimator = costs.estimator.with_samples([sample] if sample else [])
            if any(met_limits.values()) or attempt == _ATTEMPTS:
                break
            more = len(scores) + ceil(_RETRY_SHARE * effort.evaluations)
            scores = go_on(scores, replace(effort, evaluations=more, seed=effort.seed + attempt))
    subnets = {c: _subnet(costs, c, scores[c], measured.get(c)) for c in scores}
    winner = max(
        (c for c in met_limits if met_limits[c]), key=merits(scores).__getitem__, default=None
    )
    scored = list(subnets.values())
    front = pareto_front(np.array([s.net_mj for s in scored]), as_arrays(scores)[1])
    return Outcome(subnets[winner] if winner else None, [scored[row] for row in front], scored)


def _survey(space: Space, effort: Effort) -> list[Candidate]:
    """Candidates spread over the whole range of energy, so that the front shows other budgets."""
    rng = np.random.default_rng(effort.seed)
    largest = [gene.choices - 1 for gene in space.genes]
    # Each row leans its own way, as uniform draws all have much the same energy.
    leanings = np.linspace(0, 1, round(_SURVEY_SHARE * effort.evaluations))
    population = space.canonical(rng.binomial(largest, leanings[:, None]))
    return list(dict.fromkeys(map(tuple, population.tolist())))


def _meets(sample: Sample | None, genome: Genome, limits: Limits) -> bool:
    if sample is None:
        return False
    costs = (sample.net_mj, sample.latency_ms, memory_mb(build_graph(genome)))
    return all(
        limit is None or (cost is not None and cost <= limit)
        for cost, limit in zip(costs, asdict(limits).values(), strict=True)
    )


def _subnet(
    costs: GenomeCosts, candidate: Candidate, accuracy: float, measured: Sample | None
) -> Subnet:
    genome = costs.space.genome(candidate)
    (predicted,) = costs.estimator.predict({fingerprint(genome): table_of(genome)})
    return Subnet(genome, accuracy, predicted, memory_mb(build_graph(genome)), measured)
