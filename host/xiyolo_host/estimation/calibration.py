"""Chooses the most informative networks, measures them on a device, and fits its estimator."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.features import features_of
from xiyolo_estimator.regressor import MIN_SAMPLES
from xiyolo_estimator.selection import most_informative
from xiyolo_host.devices.device import Device
from xiyolo_host.devices.transport import Prompts
from xiyolo_host.estimation.fitting import Fit, check_replaceable, fit
from xiyolo_host.estimation.measured import is_split
from xiyolo_host.estimation.plot import plot_held_out
from xiyolo_host.measuring.progress import OnProgress, Progress
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.measuring.sweep import measure
from xiyolo_host.results import Result
from xiyolo_search.datasets import Dataset, load_dataset
from xiyolo_search.networks.baselines import BASELINE_NAMES
from xiyolo_search.networks.genome import Genome, format_genome, write_genome
from xiyolo_search.networks.loading import load_network
from xiyolo_search.networks.op_table import op_table_of_graph
from xiyolo_search.networks.size import USUAL_SIDE_PX, parse_size
from xiyolo_search.search.space import random_genomes

DEFAULT_OUT = "xiyolo-calibration"
ESTIMATOR_FILE = "estimator.json"
PLOT_FILE = "held-out.png"

_DEFAULT_CLASSES = 80
_RANDOM_GENOMES = 200
_SPLITS_TO_GIVE_UP = 3  # one alone may owe it to its kind of block


@dataclass(frozen=True)
class Calibration(Fit):
    results: tuple[Result, ...]
    """One for each chosen network, those that failed included."""
    plot_file: Path | None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "plot_file": self.plot_file and str(self.plot_file),
            "results": [result.to_json() for result in self.results],
        }


def calibrate(
    device: str | Device = "sim",
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    out: str | Path = DEFAULT_OUT,
    *,
    samples: int = 20,
    candidates: Sequence[Genome | str] | None = None,
    include_split: bool = False,
    prompts: Prompts | None = None,
    on_progress: OnProgress | None = None,
) -> Calibration:
    """Fills the folder `out`. The choice is repeatable, so a second call measures what is missing.

    `candidates` are genomes or names of networks. By default they are random genomes of every
    scale and the YOLO baselines, at the size and classes of `settings`.
    """
    out = Path(out)
    check_replaceable(out / ESTIMATOR_FILE)
    dataset = load_dataset(settings.data) if settings.data else None
    if candidates is None:
        size, classes = parse_size(settings.size or USUAL_SIDE_PX), _DEFAULT_CLASSES
        if dataset:
            size, classes = dataset.input_size(settings.size), len(dataset.class_names)
        baselines = [f"{name}@{size}" for name in BASELINE_NAMES]
        candidates = [*random_genomes(_RANDOM_GENOMES, size, classes), *baselines]
    models = [
        _genome_file(chosen, out / "networks") if isinstance(chosen, Genome) else chosen
        for chosen in _choose(list(dict.fromkeys(candidates)), samples, dataset)
    ]
    if not include_split:
        on_progress = _giving_up_on_splits(on_progress)
    own_sizes = replace(settings, size=None)
    results = measure(models, device, own_sizes, out=out, prompts=prompts, on_progress=on_progress)
    fitted = fit(results, out / ESTIMATOR_FILE, include_split=include_split)
    plot_file = None
    if fitted.held_out:
        plot_file = out / PLOT_FILE
        plot_held_out(fitted.held_out, fitted.estimator.simulated, plot_file)
    return Calibration(**vars(fitted), results=tuple(results), plot_file=plot_file)


def _giving_up_on_splits(on_progress: OnProgress | None) -> OnProgress:
    """Spares the rest of the measurements where the fit would leave them all out."""
    splits: list[bool] = []

    def watch(progress: Progress) -> None:
        if on_progress:
            on_progress(progress)
        if progress.activity == "done" and (result := progress.estimate) and not result.error:
            splits.append(is_split(result.conditions))
            if splits == [True] * _SPLITS_TO_GIVE_UP:
                raise XiyoloError(
                    f"The first {len(splits)} networks all ran partly on the CPU "
                    f"({result.delegate}), so none would be fitted. Choose another --delegate, "
                    "or add --include-split to go on from them."
                )

    return watch


def _choose(
    candidates: list[Genome | str], count: int, dataset: Dataset | None
) -> list[Genome | str]:
    if not MIN_SAMPLES <= count <= len(candidates):
        raise UsageError(f"--samples must be from {MIN_SAMPLES} to {len(candidates)}, not {count}.")
    networks = [load_network(each, dataset=dataset) for each in candidates]
    features = np.array([features_of(op_table_of_graph(network.graph)) for network in networks])
    return [candidates[row] for row in most_informative(features, count)]


def _genome_file(genome: Genome, folder: Path) -> Path:
    digest = hashlib.sha256(format_genome(genome).encode()).hexdigest()[:8]
    path = folder / f"genome-{digest}.toml"
    write_genome(path, genome)
    return path
