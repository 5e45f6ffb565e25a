"""The last steps for the winner and each baseline: train, export, score the file, measure it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from xiyolo_host.optimizing.mission import Mission
from xiyolo_host.optimizing.plan import Plan, with_boxes
from xiyolo_host.optimizing.scoring import contents_of
from xiyolo_host.results import Result
from xiyolo_search.evaluation.eval_model import evaluate_model
from xiyolo_search.export.exporting import export_model
from xiyolo_search.networks.architecture import Architecture
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.journal import fingerprint
from xiyolo_search.training.record import Record


class Exported(NamedTuple):
    name: str
    file: Path
    split: str
    map50: float
    map50_95: float


@dataclass(frozen=True)
class Finished:
    """Accuracy and energy, both of the one file."""

    exported: Exported
    result: Result

    def to_json(self) -> dict[str, Any]:
        return self.result.to_json() | self.exported._asdict() | {"file": str(self.exported.file)}


def train_and_export(
    mission: Mission, plan: Plan, name: str, architecture: Architecture, init: Path | None = None
) -> Exported:
    run = mission.out / "runs" / name

    def trainer(*arguments: Any, **keywords: Any) -> Record:
        from xiyolo_search.training.train import train

        mission.say(f"Training {name}.")
        return train(architecture, *arguments, init=init, **keywords)

    mission.train(run, architecture, mission.request.epochs, trainer)
    file = mission.out / "models" / f"{name}.tflite"
    for warning in export_model(load_network(run), file, plan.precision, mission.dataset).warnings:
        mission.say(f"Warning: {warning}")
    split = "test" if with_boxes(mission.dataset.splits.get("test", [])) else "val"

    def score() -> tuple[float, float]:
        scores = evaluate_model(file, mission.request.data, split).scores
        return scores.map50, scores.map50_95

    model_sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
    key = fingerprint(model_sha256, contents_of(mission.dataset, split))
    return Exported(name, file, split, *mission.journal.remember(f"accuracy-{key}", score))


def measure_exported(mission: Mission, exported: Exported) -> Finished:
    mission.turn.start("drone")
    return Finished(exported, mission.bench.measure(exported.file, mission.out / "measured"))
