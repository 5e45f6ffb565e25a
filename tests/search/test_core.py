"""The search on problems that are not networks, where the best answer is known."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.search import table_search
from benchmarks.search.tables import read_table
from tests.shared_data import shared_data
from xiyolo_search.search.accuracy import AccuracyPredictor
from xiyolo_search.search.ascent import Effort, ascend
from xiyolo_search.search.finalists import finalists, pareto_front
from xiyolo_search.search.problem import Costs, Gene, Problem

PRICES = np.array([1.0, 2, 3, 1, 2, 4])
WORTH = np.array([3.0, 1, 5, 0.5, 4, 2])


def energy_mj(population):
    return 1 + np.asarray(population) @ PRICES


def accuracy(candidate):
    return np.sqrt(candidate) @ WORTH


def knapsack(budget_mj, spread=1.0, choices=4):
    def costs(population):
        mj = energy_mj(population)
        return Costs(mj, mj / budget_mj, spread * mj / budget_mj)

    stages = {"a": [0, 1], "b": [2, 3], "c": [4, 5]}
    return Problem([Gene(choices, ordered=True)] * 6, stages, costs)


@pytest.mark.parametrize("by_stage", [True, False])
def test_finds_the_best_feasible_candidate_and_scores_each_once(by_stage):
    asked = []

    def evaluate(candidate):
        asked.append(candidate)
        return accuracy(candidate)

    scores = ascend(knapsack(16), evaluate, Effort(60, by_stage=by_stage))
    feasible = [c for c in product(range(4), repeat=6) if energy_mj(c) <= 16]
    assert max(scores, key=scores.get) == max(feasible, key=accuracy)
    assert asked == list(scores)
    assert len(asked) <= 60
    assert energy_mj(asked).max() <= 16


def test_caution_keeps_to_the_upper_bound():
    scores = ascend(knapsack(16, spread=1.25), accuracy, Effort(20), cautions=(1.0,))
    assert 1.25 * energy_mj(list(scores)).max() <= 16


def test_stops_when_nothing_improves():
    assert len(ascend(knapsack(16), lambda _: 0.5, Effort(500, patience=7))) <= 17


def test_ends_when_every_feasible_candidate_is_scored():
    scores = ascend(knapsack(2), accuracy, Effort(500))
    assert set(scores) == {(0,) * 6, (1, 0, 0, 0, 0, 0), (0, 0, 0, 1, 0, 0)}


def test_a_seed_asks_for_the_same_candidates():
    first, again, other = (
        list(ascend(knapsack(16), accuracy, Effort(15, seed=s))) for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_budget_that_random_draws_never_meet_still_gives_varied_samples():
    population = knapsack(12, choices=50).sample_feasible(200, 0, np.random.default_rng(0))
    assert energy_mj(population).max() <= 12
    assert len(np.unique(population, axis=0)) > 3


def test_the_predictor_ranks_unseen_candidates_despite_broken_ones():
    problem, rng = knapsack(16), np.random.default_rng(0)
    seen, unseen = problem.sample(60, rng), problem.sample(200, rng)
    scores = accuracy(seen)
    scores[np.argsort(scores)[:3]] = -1000
    predictor = AccuracyPredictor(problem.genes).fit(seen, energy_mj(seen), scores)
    mean, deviation = predictor.predict(unseen, energy_mj(unseen))
    assert spearmanr(mean, accuracy(unseen)).statistic > 0.9
    assert predictor.predict(seen, energy_mj(seen))[1].mean() < deviation.mean()


@pytest.mark.parametrize("truth_over_mean", [0.9, 1.1, 1.35])
def test_finalists_reach_the_budget_even_beyond_the_estimators_bound(truth_over_mean):
    problem = knapsack(20, spread=1.2)
    scores = {
        c: accuracy(c) for c in map(tuple, problem.sample(300, np.random.default_rng(0)).tolist())
    }
    met = {}
    for candidate in finalists(problem, scores, met):
        assert candidate not in met
        met[candidate] = truth_over_mean * energy_mj(candidate) <= 20
    assert len(met) <= 5
    assert any(met.values())
    if truth_over_mean < 1:
        assert len(met) == 1


def test_the_front_is_exactly_what_nothing_dominates():
    rng = np.random.default_rng(0)
    for _ in range(50):
        energy, score = rng.integers(8, size=(2, 20)).astype(float)
        points = set(zip(energy, score, strict=True))
        undominated = [
            p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)
        ]
        assert [(energy[i], score[i]) for i in pareto_front(energy, score)] == sorted(undominated)


def test_on_a_real_table_it_beats_random_search_given_twice_the_evaluations():
    shared_data("nas-bench-201-accuracy")
    table = read_table("cifar10", shared_data("hw-nas-bench").parent)
    budget_mj = table.budget_mj(60)

    def regret(method, evaluations):
        runs = [method(table, budget_mj, evaluations, seed) for seed in range(3)]
        return np.mean([table.regret(rows, budget_mj) for rows in runs])

    assert regret(table_search.ours, 50) < regret(table_search.random_search, 100)
