"""The search over genomes, with a formula for accuracy and a device that is misjudged."""

import re
from math import inf, nan

import numpy as np
import pytest

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.samples import Sample
from xiyolo_search.networks.size import Size
from xiyolo_search.search.ascent import Effort
from xiyolo_search.search.budget import Budget, Limits, parse_budget
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.genome_search import search_genomes
from xiyolo_search.search.journal import Journal
from xiyolo_search.search.scaling import scaled
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.search.space_features import table_of

SPACE = Space(scaled(nano_skeleton(Size(352, 448), classes=4), -1))


def accuracy(genome):
    return float(np.log(table_of(genome).macs) / 30)


def run(estimator, limits, folder, measure=None, score=accuracy, evaluations=20):
    costs = GenomeCosts(SPACE, estimator, limits)
    return search_genomes(costs, score, Effort(evaluations), Journal(folder), measure)


def device(estimator, factor, log):
    def measure(genome):
        table = table_of(genome)
        log.append(genome)
        return Sample(str(len(log)), table, factor * estimator.predict({"": table})[0].net_mj)

    return measure


def test_with_no_device_the_winner_is_the_best_within_the_upper_bound(estimator, tmp_path):
    outcome = run(estimator, Limits(9), tmp_path)
    within = [subnet for subnet in outcome.scored if subnet.predicted.net_mj_high <= 9]
    assert outcome.winner == max(within, key=lambda subnet: subnet.accuracy)
    assert outcome.winner.energy_source == "predicted"
    assert outcome.front[0].genome == SPACE.smallest()
    assert outcome.front[-1].net_mj > 9


def test_of_subnets_that_score_alike_the_one_with_the_most_work_wins(estimator, tmp_path):
    outcome = run(estimator, Limits(9), tmp_path, score=lambda genome: 0.5)
    within = [subnet for subnet in outcome.scored if subnet.predicted.net_mj_high <= 9]
    assert outcome.winner == max(within, key=lambda subnet: table_of(subnet.genome).macs)
    assert outcome.winner.accuracy == 0.5


def test_a_finished_search_is_not_repeated(estimator, tmp_path):
    first = run(estimator, Limits(9), tmp_path)
    assert run(estimator, Limits(9), tmp_path, score=pytest.fail) == first


def test_finalists_are_fed_back_until_one_is_measured_within_budget(estimator, tmp_path):
    log = []
    outcome = run(estimator, Limits(9), tmp_path, device(estimator, 1.4, log))
    assert outcome.winner.energy_source == "measured"
    assert outcome.winner.measured.net_mj <= 9
    assert len(set(log)) == len(log) > 1


def test_a_device_that_runs_no_finalist_gives_no_winner_after_searching_again(estimator, tmp_path):
    log = []
    outcome = run(estimator, Limits(9), tmp_path, log.append)
    assert outcome.winner is None
    assert len(log) == 15
    assert len(outcome.scored) > 20


def test_latency_and_memory_limits_bind(estimator, tmp_path):
    free = run(estimator, Limits(100), tmp_path).winner
    limits = Limits(100, latency_ms=free.predicted.latency_ms_high * 0.9)
    assert run(estimator, limits, tmp_path).winner.predicted.latency_ms_high <= limits.latency_ms
    limits = Limits(100, memory_mb=free.memory_mb * 0.6)
    assert run(estimator, limits, tmp_path, evaluations=11).winner.memory_mb <= limits.memory_mb


@pytest.mark.parametrize("budget_mj", [0.5, 0, -3, nan, inf])
def test_an_impossible_budget_names_a_least_that_is_feasible(estimator, tmp_path, budget_mj):
    with pytest.raises(XiyoloError) as refusal:
        run(estimator, Limits(budget_mj), tmp_path, score=pytest.fail)
    least_mj = float(re.search(r"--budget ([\d.]+)", str(refusal.value))[1])
    GenomeCosts(SPACE, estimator, Limits(least_mj)).require_feasible(1)
    with pytest.raises(XiyoloError):
        GenomeCosts(SPACE, estimator, Limits(0.99 * least_mj)).require_feasible(1)


def test_an_impossible_memory_limit_names_its_own_flag(estimator):
    with pytest.raises(XiyoloError, match="feasible is --max-memory-mb"):
        GenomeCosts(SPACE, estimator, Limits(100, memory_mb=0.01)).require_feasible(1)


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        ("12", Budget(12)),
        (12.5, Budget(12.5)),
        (" 12.5 mJ ", Budget(12.5)),
        ("0.25J", Budget(250)),
        ("0.5X : yolo12n@416", Budget(0.5, "yolo12n@416")),
        ("50%:C:/models/a.tflite", Budget(0.5, "C:/models/a.tflite")),
    ],
)
def test_budgets_as_people_write_them(text, budget):
    assert parse_budget(text) == budget


@pytest.mark.parametrize("text", ["", "half", "1,200", "0.5x", "0.5x:", "12 W", "0.5:yolo12n"])
def test_an_unclear_budget_is_refused(text):
    with pytest.raises(UsageError, match="not a budget"):
        parse_budget(text)


def test_a_journal_redoes_a_damaged_entry_and_refuses_a_newer_one(tmp_path):
    journal, entry = Journal(tmp_path), tmp_path / "a.json"
    entry.write_text('{"version": 1, "value": 3}')
    assert journal.remember("a", pytest.fail) == 3
    entry.write_text('{"version": 1, "val')
    assert journal.remember("a", lambda: 4) == 4
    entry.write_text('{"version": 2, "value": 3}')
    with pytest.raises(XiyoloError, match="newer"):
        journal.remember("a", pytest.fail)
