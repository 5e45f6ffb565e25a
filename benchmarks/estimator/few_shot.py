"""Few-shot error of our estimator and four baselines, and the paper's figure with ours added.

python -m benchmarks.estimator.few_shot --figure few-shot.png
"""

from collections.abc import Iterable
from pathlib import Path

import click
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.estimator import mlps, trials
from benchmarks.estimator.tasks import SHARED_DATA, Task, all_tasks

SAMPLE_COUNTS = (2, 5, 10, 20)
METHODS = {
    "ours": trials.ours,
    "ours, no sources": trials.ours_without_sources,
    "ours, random samples": trials.ours_on_random_samples,
    "two-stage MLP": mlps.two_stage_mlp,
    "joint MLP": mlps.joint_mlp,
    "ridge": trials.ridge,
    "MACs only": trials.macs_only,
}
# Read from the figure of arXiv 2605.06927, to about 0.002.
PAPER_RMSE = {
    "edgegpu": {"two-stage": (0.175, 0.154, 0.145, 0.131), "joint": (0.168, 0.168, 0.17, 0.16)},
    "eyeriss": {"two-stage": (0.161, 0.141, 0.126, 0.114), "joint": (0.184, 0.156, 0.136, 0.13)},
    "fpga": {"two-stage": (0.106, 0.089, 0.086, 0.081), "joint": (0.138, 0.107, 0.089, 0.083)},
}


def run(tasks: Iterable[Task], methods: Iterable[str], seeds: range) -> pd.DataFrame:
    rows = []
    for task in tasks:
        seeded = [trials.Trial.of(task, seed) for seed in seeds]
        rows += [
            (f"{task.name}, {task.metric}", task.device, method, samples, *outcome)
            for method in methods
            for samples in SAMPLE_COUNTS
            for outcome in METHODS[method](seeded, samples)
        ]
    return pd.DataFrame(rows, columns=["task", "device", "method", "samples", "score", "covered"])


def table(scores: pd.DataFrame, value: str) -> str:
    """Means over seeds, for each device and over a task's devices."""
    scores = pd.concat([scores, scores.assign(device="mean")])
    means = scores.pivot_table(value, ["task", "device", "method"], "samples", sort=False)
    return means.sort_index(level="task", sort_remaining=False).to_string(float_format="%.4f")


def draw(scores: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(12, 4), layout="constrained")
    panels = figure.subplots(1, len(PAPER_RMSE), sharey=True)
    for axes, (device, paper) in zip(panels, PAPER_RMSE.items(), strict=True):
        shown = scores.query("task == 'hw-nas-bench, RMSE' and device == @device")
        for method, rows in shown.groupby("method", sort=False):
            if method.startswith("ours,"):
                continue
            mean, sd = (rows.groupby("samples")["score"].agg(how) for how in ("mean", "std"))
            axes.plot(mean, "o-", label=method, linewidth=3 if method == "ours" else 1)
            axes.fill_between(mean.index, mean - sd, mean + sd, alpha=0.1)
        for (method, rmse), style in zip(paper.items(), ("k--", "k:"), strict=True):
            axes.plot(SAMPLE_COUNTS, rmse, style, label=f"paper's {method}, as published")
        axes.set(title=device, xlabel="Samples of the target", xticks=SAMPLE_COUNTS, ylim=(0, 0.25))
    panels[0].set_ylabel("RMSE over the device's range of energy")
    panels[-1].legend()
    figure.savefig(path, dpi=100)


@click.command(help=__doc__)
@click.option("--data", type=Path, default=SHARED_DATA)
@click.option("--method", "methods", type=click.Choice(list(METHODS)), multiple=True)
@click.option("--first-seed", default=0, help="Settings were chosen on seeds from 1000 up.")
@click.option("--figure", type=Path)
def main(data: Path, methods: tuple[str, ...], first_seed: int, figure: Path | None) -> None:
    scores = run(all_tasks(data), methods or METHODS, range(first_seed, first_seed + 20))
    click.echo(f"{table(scores, 'score')}\n\nInside the 90% interval, %")
    click.echo(table(scores, "covered"))
    if figure:
        draw(scores, figure)


if __name__ == "__main__":
    main()
