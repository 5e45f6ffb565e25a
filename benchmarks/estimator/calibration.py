"""Calibrates on `sim`, then predicts the real CPU latency of 20 other networks. Use a quiet core.

python -m benchmarks.estimator.calibration
"""

import tempfile
from pathlib import Path

import click
import numpy as np

from xiyolo_host.cli.sweep_progress import sweep_progress
from xiyolo_host.estimation.calibration import calibrate
from xiyolo_host.estimation.predicting import predict
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.measuring.sweep import measure
from xiyolo_search.networks.baselines import BASELINE_NAMES
from xiyolo_search.networks.genome import write_genome
from xiyolo_search.networks.size import parse_size
from xiyolo_search.search.space import random_genomes

_OTHER_BASELINES = 5
_OTHER_GENOMES = 15
_TIMING = Settings(max_seconds=6)


def other_networks(size: str, calibrated_on: list[str], folder: Path) -> list[str]:
    unseen = [name for n in BASELINE_NAMES if (name := f"{n}@{size}") not in calibrated_on]
    names = np.random.default_rng(0).permutation(unseen)[:_OTHER_BASELINES].tolist()
    for index, genome in enumerate(random_genomes(_OTHER_GENOMES, parse_size(size), 80, seed=1)):
        write_genome(path := folder / f"other-{index}.toml", genome)
        names.append(str(path))
    return names


@click.command(help=__doc__)
@click.option("--samples", default=12)
@click.option("--size", default="640")
@click.option("--max-seconds", default=300.0, help="Of each calibration measurement.")
def main(samples: int, size: str, max_seconds: float) -> None:
    with tempfile.TemporaryDirectory() as folder, sweep_progress() as on_progress:
        settings = Settings(size=size, max_seconds=max_seconds)
        fit = calibrate("sim", settings, folder, samples=samples, on_progress=on_progress)
        models = other_networks(size, [result.model for result in fit.results], Path(folder))
        results = measure(models, "sim", _TIMING, out=folder, on_progress=on_progress)
        predictions = predict(models, fit.estimator)
    errors_percent, inside = [], 0
    for result, predicted in zip(results, predictions, strict=True):
        if result.error:
            raise click.ClickException(f"{result.model}: {result.error}")
        errors_percent.append(100 * (predicted.latency_ms / result.latency_ms - 1))
        inside += predicted.latency_ms_low <= result.latency_ms <= predicted.latency_ms_high
        click.echo(
            f"{Path(result.model).name:16} measured {result.latency_ms:7.1f} ms, "
            f"predicted {predicted.latency_ms:7.1f} ms, {errors_percent[-1]:+5.1f}%"
        )
    click.echo(
        f"Latency from {len(fit.estimator.samples)} samples: mean error "
        f"{np.abs(errors_percent).mean():.1f}%, {inside} of {len(models)} inside the 90% interval."
    )


if __name__ == "__main__":
    main()
