"""Scoring a user's model on a user's data set: what `xiyolo-host eval` does."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xiyolo_search.datasets import load_dataset
from xiyolo_search.evaluation.class_matching import match_classes
from xiyolo_search.evaluation.evaluator import Evaluator
from xiyolo_search.evaluation.models import load_detector
from xiyolo_search.evaluation.scores import Scores
from xiyolo_search.networks.size import SizeLike


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    input_size: tuple[int, int]
    warnings: list[str]


def evaluate_model(
    model: str | Path,
    data: str | Path,
    split: str = "val",
    *,
    size: SizeLike | None = None,
    labels: str | Path | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Score a .tflite file or a trained run. `on_progress` gets images done and their total."""
    dataset = load_dataset(data)
    samples = dataset.split(split)
    loaded = load_detector(model, size=size, labels=labels, dataset=dataset)
    match = match_classes(loaded.detector.class_names, dataset.class_names)
    evaluator = Evaluator(samples, dataset.class_names, cache_bytes=0)
    scores = evaluator.evaluate(loaded.detector, on_progress)

    warnings = [*dataset.warnings, *loaded.warnings]
    if match.by_position:
        warnings.append("Classes are matched by position, as the model or the data names none.")
    lacking = [c.name for i, c in enumerate(scores.classes) if c.objects and i not in match.indices]
    if lacking:
        warnings.append(
            f"The model lacks these classes, which score 0 in the means: {', '.join(lacking)}. "
            "If it has them under other names, list its classes with --labels FILE."
        )
    return Evaluation(scores, loaded.detector.input_size, warnings)
