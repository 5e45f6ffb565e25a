"""Accuracy beside energy: reading it, matching it to results, and the Pareto front."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.named import read_columns
from xiyolo_host.results import Result

# The columns that may hold it, the preferred first, with their names on the plot.
_COLUMNS = {
    "map50_95": "mAP50-95",
    "mAP@0.5:0.95": "mAP50-95",
    "map50": "mAP50",
    "mAP@0.5": "mAP50",
    "map": "mAP",
    "accuracy": "Accuracy",
}
# Someone choosing what to fly is free to set these, so one front spans them.
_CHOICES = ("delegate", "accelerator", "precision", "threads", "runner", "runtime", "cpu_mode")


@dataclass(frozen=True)
class Entry:
    """A result as a report shows it."""

    label: str
    result: Result
    accuracy: float | None = None


def read_accuracy(path: str | Path) -> tuple[str, dict[str, float]]:
    """The measure's name and each model's score, from a table of `model` and a mAP column."""
    frame = read_columns(path, text=["model"], numbers=list(_COLUMNS), optional=_COLUMNS)
    column = next((name for name in _COLUMNS if name in frame and frame[name].notna().any()), None)
    if column is None:
        raise XiyoloError(f"{path} needs scores in a column map50_95, map50, map or accuracy.")
    scores: dict[str, float] = {}
    for line, model, score in frame[["model", column]].dropna().itertuples():
        if scores.setdefault(model, score) != score:
            raise XiyoloError(f"{path}, line {line}: {model} has a second score. Keep one.")
    return _COLUMNS[column], scores


def match_scores(
    labels: Sequence[str], results: Sequence[Result], scores: Mapping[str, float]
) -> list[Entry]:
    """By label, by model, or by the model's name whatever its folder, case and `.tflite`."""
    by_stem: dict[str, set[float]] = {}
    for name, score in scores.items():
        if not 0 <= score <= 100:
            raise XiyoloError(f"{name} has a score of {score}. Give 0 to 1, or per cent.")
        by_stem.setdefault(_stem(name), set()).add(score)
    namesakes = Counter(_stem(model) for model in {result.model for result in results})
    entries = []
    for label, result in zip(labels, results, strict=True):
        stem = _stem(result.model)
        alike = by_stem.get(stem, set())
        loose = next(iter(alike)) if len(alike) == namesakes[stem] == 1 else None
        entries.append(Entry(label, result, scores.get(label, scores.get(result.model, loose))))
    return entries


def _stem(name: str) -> str:
    return PurePath(name).name.casefold().removesuffix(".tflite")


def pareto_fronts(entries: Sequence[Entry]) -> list[list[Entry]]:
    """What nothing beats on both counts, cheapest first; a front for each way of measuring."""
    groups: list[list[Entry]] = []
    for entry in sorted(entries, key=lambda each: (each.result.net_mj, -(each.accuracy or 0))):
        conditions = entry.result.conditions
        for group in groups:
            if not conditions.differences(group[0].result.conditions, apart_from=_CHOICES):
                group.append(entry)
                break
        else:
            groups.append([entry])
    fronts: list[list[Entry]] = []
    for group in groups:
        best = -math.inf
        fronts.append([])
        for entry in group:
            if entry.accuracy is not None and entry.accuracy > best:
                best = entry.accuracy
                fronts[-1].append(entry)
    return fronts
