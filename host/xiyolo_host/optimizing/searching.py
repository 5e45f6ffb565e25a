"""The whole job of `search`: from a supernet, an estimator and a budget to a winner on disk."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.files import write_atomically
from xiyolo_estimator.samples import Sample
from xiyolo_host.optimizing.bench import Bench, Measurements
from xiyolo_host.optimizing.front_plot import draw_front
from xiyolo_host.optimizing.keeping import write_keeping_earlier
from xiyolo_host.optimizing.reference import Say, measured_budget_mj, predicted_budget_mj
from xiyolo_host.optimizing.scoring import METRICS, SubnetScorer, contents_of
from xiyolo_host.optimizing.turn import Turn
from xiyolo_search.datasets import load_dataset
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.networks.genome import Genome, format_genome, write_genome
from xiyolo_search.search.ascent import Effort
from xiyolo_search.search.budget import Limits, energy_source
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.genome_search import Outcome, Subnet, search_genomes
from xiyolo_search.search.journal import Journal, fingerprint
from xiyolo_search.search.space import Space
from xiyolo_search.training.record import Record

WINNER_FILE, REPORT_FILE, PLOT_FILE = "winner.toml", "search.json", "front.png"
REFITTED_FILE = "estimator-refitted.json"


@dataclass(frozen=True)
class SearchOptions:
    evaluations: int = 200
    by_stage: bool = True
    seed: int = 0
    metric: str = "map50"
    val_images: int = 1000
    """The most that a subnet is scored on."""
    max_latency_ms: float | None = None
    max_memory_mb: float | None = None

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise UsageError(f"--metric is {' or '.join(METRICS)}, not {self.metric!r}.")
        for name, least, most in (
            ("evaluations", 5, 2000),
            ("val_images", 1, 10**6),
            ("seed", 0, 2**32),
        ):
            if not least <= getattr(self, name) <= most:
                raise UsageError(f"--{name.replace('_', '-')} must be from {least} to {most}.")

    def limits(self, budget_mj: float) -> Limits:
        return Limits(budget_mj, self.max_latency_ms, self.max_memory_mb)


@dataclass(frozen=True)
class Search:
    out: Path
    limits: Limits
    metric: str
    outcome: Outcome
    winner: Subnet

    def genome_file(self, subnet: Subnet) -> Path:
        if subnet is self.winner:
            return self.out / WINNER_FILE
        return self.out / "front" / f"{fingerprint(subnet.genome)}.toml"

    def to_json(self) -> dict[str, Any]:
        def described(subnet: Subnet) -> dict[str, Any]:
            return {"file": str(self.genome_file(subnet)), **subnet.to_json()}

        return {
            "budget_mj": self.limits.energy_mj,
            "limits": asdict(self.limits),
            "metric": self.metric,
            "subnets_scored": len(self.outcome.scored),
            "winner": described(self.winner),
            "finalists": [subnet.to_json() for subnet in self.outcome.scored if subnet.measured],
            "front": [described(subnet) for subnet in self.outcome.front],
            "plot_file": str(self.out / PLOT_FILE),
        }


def search(
    supernet: str | Path,
    estimator: str | Path | Estimator,
    budget: str | float,
    out: str | Path,
    options: SearchOptions = SearchOptions(),
    *,
    data: str | Path | None = None,
    bench: Bench | None = None,
    turn: Turn | None = None,
    say: Say = lambda _: None,
) -> Search:
    """Search in the folder `out`, or resume there. With a `bench`, finalists are measured.

    `data` is by default where the supernet's was. Raises `Paused` if the `turn` ends first.
    """
    supernet, out, turn = Path(supernet), Path(out), turn or Turn()
    if not isinstance(estimator, Estimator):
        estimator = Estimator.load(estimator)
    if bench:
        _check_same_device(estimator, bench)
    space, data = _space_and_data(supernet, data, say)
    journal = Journal(out / "cache")
    measurements = Measurements(bench, out / "measured", journal, turn) if bench else None
    if measurements:
        limits = options.limits(measured_budget_mj(budget, space.base, data, measurements, say))
    else:
        limits = options.limits(predicted_budget_mj(budget, space.base, data, estimator, say))
    costs = GenomeCosts(space, estimator, limits)
    costs.require_feasible(caution=0 if bench else 1)
    dataset = load_dataset(data)
    # Two cameras' sets, such as visible and thermal, may share every name and label.
    of_these_images = journal.section("val", contents_of(dataset, "val"))
    scorer = SubnetScorer(
        supernet, dataset, of_these_images, options.val_images, lambda: turn.start("gpu")
    )
    scores: list[float] = []

    def score(genome: Genome) -> float:
        scores.append(scorer(genome)[options.metric])
        if len(scores) % 10 == 0:
            say(f"Scored {len(scores)} subnets.")
        return scores[-1]

    outcome = search_genomes(
        costs,
        score,
        Effort(options.evaluations, by_stage=options.by_stage, seed=options.seed),
        scorer.journal.section(options.metric, estimator.device, estimator.sources),
        partial(_finalist, measurements, estimator, say) if measurements else None,
    )
    if bench:
        costs.estimator.save(out / REFITTED_FILE)
    if outcome.winner is None:
        raise XiyoloError(_why_no_winner(outcome, out))
    for warning in () if outcome.winner.measured else outcome.winner.predicted.warnings:
        say(f"Warning: the winner's energy is in doubt. {warning}")
    found = Search(out, limits, options.metric, outcome, outcome.winner)
    _write(found, say)
    return found


def _check_same_device(estimator: Estimator, bench: Bench) -> None:
    """The plain mismatches, before hours of scoring. The first finalist shows any other."""
    delegate, simulated = bench.settings.delegate, bench.device.simulated
    if f"delegate={delegate}" not in estimator.device or estimator.simulated != simulated:
        raise XiyoloError(
            f"The estimator is for [{estimator.device}], not for {bench.device.name} with "
            f"--delegate {delegate}. Calibrate for that, or search without --device."
        )


def _why_no_winner(outcome: Outcome, out: Path) -> str:
    finalists = [subnet.measured for subnet in outcome.scored if subnet.measured]
    if not finalists:
        return "No subnet that fits the limits ran wholly on the delegate. Try another --delegate."
    least = min(finalists, key=lambda sample: sample.net_mj)
    latency = f" and {least.latency_ms:.4g} ms" if least.latency_ms else ""
    return (
        f"No finalist kept to the limits. The cheapest took {least.net_mj:.4g} mJ{latency} "
        f"({energy_source(least)}). Raise the limit that it missed, or run `search` with "
        f"--estimator {out / REFITTED_FILE}."
    )


def _space_and_data(supernet: Path, data: str | Path | None, say: Say) -> tuple[Space, Path]:
    checkpoint = read_checkpoint(supernet)
    if not checkpoint.supernet:
        raise XiyoloError(f"{supernet} is one network. Make a supernet with `train --supernet`.")
    if not Record.from_json(checkpoint.details["record"]).finished:
        say(f"Warning: {supernet} is unfinished, so it ranks subnets less well than it will.")
    trained_on = Path(checkpoint.details["data"])
    if data is None and not trained_on.exists():
        raise XiyoloError(
            f"The supernet's data are no longer at {trained_on}. Name them with --data."
        )
    return Space.from_json(checkpoint.details["space"]), Path(data or trained_on)


def _finalist(
    measurements: Measurements, estimator: Estimator, say: Say, genome: Genome
) -> Sample | None:
    measured = measurements.of_genome(genome)
    if measured.split:
        say(f"Passed over {measured.sample.model}, as it ran partly on the CPU.")
        return None
    if measured.device_key != estimator.device:
        raise XiyoloError(
            f"The estimator is for [{estimator.device}], but this device measures as "
            f"[{measured.device_key}]. Calibrate for it, or search without --device."
        )
    return measured.sample


def _write(found: Search, say: Say) -> None:
    winner = found.winner
    heading = (
        f"# Searched for {found.limits.energy_mj:.4g} mJ; takes {winner.net_mj:.4g} mJ "
        f"({winner.energy_source}).\n"
    )
    write_keeping_earlier(found.out / WINNER_FILE, heading + format_genome(winner.genome), say)
    for subnet in found.outcome.front:
        if subnet is not winner:
            write_genome(found.genome_file(subnet), subnet.genome)
    write_keeping_earlier(found.out / REPORT_FILE, json.dumps(found.to_json(), indent=2), say)
    plot = draw_front(found.outcome, found.limits.energy_mj, found.metric)
    write_atomically(found.out / PLOT_FILE, plot)
