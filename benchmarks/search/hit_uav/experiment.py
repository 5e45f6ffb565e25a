"""The steps of the experiment. Each resumes, and runs the steps that it needs first."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.search.h100 import h100_estimator
from benchmarks.search.hit_uav.latency import cpu_latencies_ms
from xiyolo_estimator.estimator import Estimator, Prediction
from xiyolo_estimator.features import features_of
from xiyolo_estimator.regressor import CostRegressor
from xiyolo_host.optimizing.scoring import SubnetScorer
from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.architecture import Architecture
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.networks.genome import Genome, write_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.size import Size
from xiyolo_search.search.ascent import Effort
from xiyolo_search.search.budget import Limits
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.genome_search import Outcome, search_genomes
from xiyolo_search.search.journal import Journal, fingerprint
from xiyolo_search.search.scaling import family
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.search.space_features import table_of
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.supernet import space_for, train_supernet
from xiyolo_search.training.train import train

SIZE = Size(320, 416)  # "416" on images of 400 x 320
SMALLER_SIZE = Size(256, 320)  # where YOLOv8n's energy is nearest the budget, and just over it
CLASSES = 4
YOLO12N = Baseline("yolo12n", SIZE, CLASSES)
EPOCHS, SHORT_EPOCHS = 10, 2
SUPERNET_EPOCHS = {"shape": 20, "paper": 10}
EVALUATIONS = {"shape": 120, "paper": 60}
TRAINING_STEPS = ("winner", "baselines", "paper")
TIMED_SUBNETS, RANKED_SUBNETS = 40, 8


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    out: Path
    seed: int = 0
    """Of the runs from scratch. The search always has seed 0."""

    @cached_property
    def estimator(self) -> Estimator:
        return h100_estimator()

    def predict(self, architecture: Architecture) -> Prediction:
        return self.estimator.predict({"model": table_of(architecture)})[0]

    @cached_property
    def yolo12n_mj(self) -> float:
        return self.predict(YOLO12N).net_mj

    def run_of(self, architecture: Architecture, epochs: int = EPOCHS) -> Path:
        name = getattr(architecture, "name", fingerprint(architecture))
        return self.out / f"seed-{self.seed}" / f"{name}-{architecture.size}-{epochs}"

    def trained(self, architecture: Architecture, epochs: int = EPOCHS) -> Path:
        run = self.run_of(architecture, epochs)
        record = train(architecture, self.dataset, run, Settings(epochs, seed=self.seed))
        print(f"{run.name}: val mAP50 {record.kept.map50:.3f}", flush=True)
        return run

    def scorer(self, space: Space) -> SubnetScorer:
        supernet = self.out / f"supernet-{space.kind}"
        train_supernet(space, self.dataset, supernet, Settings(SUPERNET_EPOCHS[space.kind]))
        return SubnetScorer(supernet, self.dataset, Journal(self.out / "cache"), None, lambda: None)

    def search(self, costs: GenomeCosts, by_stage: bool = True) -> Outcome:
        scorer = self.scorer(costs.space)
        effort = Effort(EVALUATIONS[costs.space.kind], by_stage=by_stage)
        return search_genomes(costs, lambda g: scorer(g)["map50"], effort, scorer.journal)

    @cached_property
    def space(self) -> Space:
        """What `train xiyolo-n --supernet --size 416` gives."""
        return space_for("xiyolo-n", self.dataset, SIZE)

    @cached_property
    def costs(self) -> GenomeCosts:
        """Half of YOLO12n's energy on the GPU, and half of its latency on this CPU."""
        rng = np.random.default_rng(0)
        timed = [self.space.largest(), *(self.space.sample(rng) for _ in range(TIMED_SUBNETS - 1))]
        yolo12n_ms, *latencies_ms = Journal(self.out / "cache").remember(
            f"latencies-{fingerprint(timed)}",
            lambda: cpu_latencies_ms([load_network(each) for each in (YOLO12N, *timed)], 20),
        )
        estimator = h100_estimator()
        features = [features_of(table_of(genome)) for genome in timed]
        estimator.latency = CostRegressor().fit(features, latencies_ms)
        return GenomeCosts(self.space, estimator, Limits(self.yolo12n_mj / 2, yolo12n_ms / 2))

    @cached_property
    def winner(self) -> Genome:
        genome = self.search(self.costs).winner.genome
        write_genome(self.out / "winner.toml", genome)
        return genome

    @cached_property
    def paper_winner(self) -> Genome:
        """No choice of (r, k, t) brings a nano network near the budget, so it is scaled down."""
        budget_mj = self.yolo12n_mj / 2
        bases = family(nano_skeleton(SIZE, CLASSES))
        # With some room, so that the search has choices.
        base = [each for each in bases if self.predict(each).net_mj_high <= 0.97 * budget_mj][-1]
        costs = GenomeCosts(Space(base, "paper"), self.estimator, Limits(budget_mj))
        return self.search(costs).winner.genome

    def contenders(self, step: str) -> dict[str, Architecture]:
        """The networks that a step trains from scratch for `EPOCHS`."""
        if step == "baselines":
            return {
                "YOLOv8n": Baseline("yolov8n", SIZE, CLASSES),
                "YOLOv8n, smaller": Baseline("yolov8n", SMALLER_SIZE, CLASSES),
                "YOLO12n": YOLO12N,
            }
        if step == "paper":
            return {"Paper's space": self.paper_winner}
        return {"XiYOLO-n": self.winner}

    def ranking(self) -> list[tuple[Genome, float, float]]:
        """Random subnets, each with its val mAP50 inherited and after a short run alone."""
        rng, scorer = np.random.default_rng(1), self.scorer(self.space)
        return [
            (g, scorer(g)["map50"], record_of(self.trained(g, SHORT_EPOCHS)).kept.map50)
            for g in (self.space.sample(rng) for _ in range(RANKED_SUBNETS))
        ]


def record_of(run: Path) -> Record:
    return Record.from_json(read_checkpoint(run).details["record"])
