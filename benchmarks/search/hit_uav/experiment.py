"""The steps of the experiment. Each resumes, and runs the steps that it needs first."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from benchmarks.search.h100 import h100_estimator
from xiyolo_estimator.estimator import Estimator, Prediction
from xiyolo_host.optimizing.scoring import SubnetScorer
from xiyolo_search.datasets import Dataset
from xiyolo_search.networks.architecture import Architecture
from xiyolo_search.networks.baselines import Baseline
from xiyolo_search.networks.checkpoint import read_checkpoint
from xiyolo_search.networks.genome import STAGES, Genome, StageGenes, write_genome
from xiyolo_search.networks.size import Size
from xiyolo_search.search.ascent import Effort, ascend
from xiyolo_search.search.budget import Limits
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.genome_search import Outcome, search_genomes
from xiyolo_search.search.journal import Journal, fingerprint
from xiyolo_search.search.problem import Candidate
from xiyolo_search.search.scaling import family
from xiyolo_search.search.space import Space, nano_skeleton
from xiyolo_search.search.space_features import table_of
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import Settings
from xiyolo_search.training.supernet import train_supernet
from xiyolo_search.training.train import train

SIZE = Size(320, 416)  # "416" on images of 400 x 320
SMALLER_SIZE = Size(256, 320)  # where YOLOv8n's energy is nearest the budget, and just over it
CLASSES = 4
EPOCHS, SUPERNET_EPOCHS, SHORT_EPOCHS = 10, 15, 2
PAPER_SUPERNET_EPOCHS, PAPER_EVALUATIONS = 5, 40
TRAINING_STEPS = ("favourite", "winner", "baselines", "paper")
EVALUATIONS, SHORTLIST_EVALUATIONS = 120, 12

# No larger than half of YOLO12n's energy can pay for. The objects are small, so the coarse
# levels are thin and the input may grow; a block at stride 4 would take a third of the budget.
_REPEATS, _WIDTHS = (0, 2, 2, 1, 1, 2, 1, 0), (32, 64, 128, 96, 96, 64, 48, 32)
BASE = Genome(
    tuple(StageGenes(*extent, 1.0, 3, "none") for extent in zip(_REPEATS, _WIDTHS, strict=True)),
    stem_width=16,
    head_width=48,
    size=Size(384, 480),
    classes=CLASSES,
)


# A briefly trained supernet has hardly trained its last channels, so it under-rates width. These
# genes are held at their largest, by the ends of their names, and short runs judge the results.
HELD_GENES = {
    "head": ["head_width", ".r"],
    "deep head": ["head_width", "head_repeats", ".r"],
    "head, FPN": ["head_width", "fpn2.width", ".r"],
    "backbone": ["backbone1.width", "backbone2.width", "backbone3.width", ".r"],
    "stride 8": ["backbone1.width", "backbone2.width", "fpn2.width", "head_width", ".r"],
    "stride 16": ["backbone3.width", "fpn1.width", "head_width", ".r"],
    "input": ["size", ".r"],
}


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    out: Path

    @cached_property
    def estimator(self) -> Estimator:
        return h100_estimator()

    def predict(self, architecture: Architecture) -> Prediction:
        return self.estimator.predict({"model": table_of(architecture)})[0]

    @cached_property
    def yolo12n_mj(self) -> float:
        return self.predict(Baseline("yolo12n", SIZE, CLASSES)).net_mj

    def run_of(self, architecture: Architecture, epochs: int = EPOCHS) -> Path:
        name = getattr(architecture, "name", fingerprint(architecture))
        return self.out / "runs" / f"{name}-{architecture.size}-{epochs}"

    def trained(self, architecture: Architecture, epochs: int = EPOCHS) -> Path:
        run = self.run_of(architecture, epochs)
        record = train(architecture, self.dataset, run, Settings(epochs))
        print(f"{run.name}: val mAP50 {record.kept.map50:.3f}", flush=True)
        return run

    def scorer(self, space: Space, epochs: int) -> SubnetScorer:
        supernet = self.out / f"supernet-{space.kind}"
        train_supernet(space, self.dataset, supernet, Settings(epochs))
        return SubnetScorer(supernet, self.dataset, Journal(self.out / "cache"), None, lambda: None)

    def search(self, space: Space, epochs: int, budget_mj: float, effort: Effort) -> Outcome:
        scorer = self.scorer(space, epochs)
        costs = GenomeCosts(space, self.estimator, Limits(budget_mj))
        return search_genomes(costs, lambda g: scorer(g)["map50"], effort, scorer.journal)

    def full_search(self, by_stage: bool = True) -> Outcome:
        effort = Effort(EVALUATIONS, by_stage=by_stage)
        return self.search(Space(BASE), SUPERNET_EPOCHS, self.yolo12n_mj / 2, effort)

    @cached_property
    def favourite(self) -> Genome:
        return self.full_search().winner.genome

    @cached_property
    def paper_winner(self) -> Genome:
        """No choice of (r, k, t) brings a nano network near the budget, so it is thinned first."""
        budget_mj = self.yolo12n_mj / 2
        bases = [replace(each, size=SIZE) for each in family(nano_skeleton(SIZE, CLASSES))]
        # With some room, so that the search has choices.
        base = [each for each in bases if self.predict(each).net_mj_high <= 0.97 * budget_mj][-1]
        effort = Effort(PAPER_EVALUATIONS)
        return self.search(
            Space(base, "paper"), PAPER_SUPERNET_EPOCHS, budget_mj, effort
        ).winner.genome

    def contenders(self, step: str) -> dict[str, Architecture]:
        """The networks that a step trains from scratch for `EPOCHS`."""
        if step == "baselines":
            return {
                "YOLOv8n": Baseline("yolov8n", SIZE, CLASSES),
                "YOLOv8n, smaller": Baseline("yolov8n", SMALLER_SIZE, CLASSES),
                "YOLO12n": Baseline("yolo12n", SIZE, CLASSES),
            }
        if step == "favourite":
            return {"The supernet's favourite": self.favourite}
        if step == "paper":
            return {"Paper's space": self.paper_winner}
        return {"XiYOLO-n": self.winner}

    @cached_property
    def shortlist(self) -> dict[str, Genome]:
        """The supernet's favourite, and its favourite with each set of genes held at the top."""
        space = Space(BASE)
        scorer = self.scorer(space, SUPERNET_EPOCHS)
        problem = GenomeCosts(space, self.estimator, Limits(self.yolo12n_mj / 2)).problem

        def evaluate(candidate: Candidate) -> float:
            return scorer(space.genome(candidate))["map50"]

        def favourite(held: list[str]) -> Candidate:
            floor = [
                (len(values) - 1) * name.endswith(tuple(held))
                for name, values in space.choices.items()
            ]
            floored = replace(problem, canonical=lambda p: space.canonical(np.maximum(p, floor)))
            effort = Effort(len(scored) + SHORTLIST_EVALUATIONS)
            scores = ascend(floored, evaluate, effort, (0.0,), scored)
            return max(list(scores)[len(scored) :], key=scores.get)

        scored = {_candidate(space, s.genome): s.accuracy for s in self.full_search().scored}
        found = {
            name: scorer.journal.remember(f"held-{fingerprint(held)}", partial(favourite, held))
            for name, held in HELD_GENES.items()
        }
        return {"nothing": self.favourite} | {n: space.genome(c) for n, c in found.items()}

    def ranking(self) -> dict[str, tuple[Genome, float, float]]:
        """Each shortlisted subnet, with its val mAP50 inherited and after a short run alone."""
        scorer = self.scorer(Space(BASE), SUPERNET_EPOCHS)
        return {
            name: (g, scorer(g)["map50"], record_of(self.trained(g, SHORT_EPOCHS)).kept.map50)
            for name, g in self.shortlist.items()
        }

    @cached_property
    def winner(self) -> Genome:
        genome, *_ = max(self.ranking().values(), key=lambda entry: entry[-1])
        write_genome(self.out / "winner.toml", genome)
        return genome


def record_of(run: Path) -> Record:
    return Record.from_json(read_checkpoint(run).details["record"])


def _candidate(space: Space, genome: Genome) -> Candidate:
    values = vars(genome) | {
        f"{name}.{gene}": value
        for name, stage in zip(STAGES, genome.stages, strict=True)
        for gene, value in stage._asdict().items()
    }
    return tuple(choices.index(values[name]) for name, choices in space.choices.items())
