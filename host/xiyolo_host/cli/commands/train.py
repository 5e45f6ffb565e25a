"""`xiyolo-host train`."""

from pathlib import Path
from typing import Any

import click

from xiyolo_host.cli import options, search_options


@click.command("train")
@click.argument("model")
@click.option("--data", required=True, type=click.Path(path_type=Path), help="A labelled data set.")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder. Repeat the command to resume.",
)
@click.option("--epochs", type=int, help="Passes over the train split.  [default: 100]")
@click.option(
    "--size",
    metavar="PX|WxH",
    help="Input size. PX is the long side, and the images give the other.  [default: by data]",
)
@click.option("--batch", type=int, help="Images a step, over all processes.  [default: by data]")
@click.option("--learning-rate", type=float, help="The peak rate.  [default: 0.03]")
@click.option("--seed", type=int, help="Seeds weights and augmentation.  [default: 0]")
@click.option(
    "--init",
    metavar="RUN",
    type=click.Path(path_type=Path),
    help="Start from an earlier run or a supernet, whose classes may differ.",
)
@click.option("--supernet", is_flag=True, help="Train all of MODEL's subnets, for `search`.")
@click.option(
    "--space",
    type=search_options.SPACES,
    help="What a supernet varies: its shape, each unit's (r, k, t) too, or those alone.  "
    "[default: shape]",
)
@click.option("--max-minutes", type=float, help="Stop after this long, ready to resume.")
@options.as_json
def command(
    model: str,
    data: Path,
    out: Path,
    size: str | None,
    init: Path | None,
    supernet: bool,
    space: str | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Train a detector on your images.

    MODEL is a built-in name such as xiyolo-n or yolov8s, a genome file, or a run to fine-tune.
    It trains on the GPU if there is one. For several: torchrun -m xiyolo_host train ...

    \b
    Example:
      xiyolo-host train xiyolo-n --data people/ --epochs 50 --size 416 --out runs/people
    """
    if space and not supernet:
        raise click.UsageError("--space describes a supernet. Add --supernet.")

    from xiyolo_host.cli import console
    from xiyolo_host.cli.training_progress import training_progress
    from xiyolo_search.datasets import load_dataset
    from xiyolo_search.search.space import DEFAULT_KIND
    from xiyolo_search.training.processes import Processes
    from xiyolo_search.training.settings import Settings
    from xiyolo_search.training.supernet import space_for, train_supernet
    from xiyolo_search.training.train import train

    settings = Settings(**{name: value for name, value in chosen.items() if value is not None})
    leads = Processes.from_environment().leads
    dataset = load_dataset(data)
    for warning in dataset.warnings if leads else ():
        console.warn(warning)
    with training_progress(leads) as on_step:
        if supernet:
            choices = space_for(model, dataset, size, space or DEFAULT_KIND)
            record = train_supernet(choices, dataset, out, settings, init=init, on_step=on_step)
        else:
            record = train(model, dataset, out, settings, size=size, init=init, on_step=on_step)
    if not leads:
        return
    kept = record.kept
    if as_json:
        console.print_json(
            {
                "run": str(out),
                "finished": record.finished,
                "map50": kept.map50 if kept else None,
                "map50_95": kept.map50_95 if kept else None,
                "images_per_s": record.images_per_s,
                **record.to_json(),
            }
        )
    elif kept and record.finished:
        console.stdout.print(
            f"Trained {out}. {'Its largest subnet' if supernet else f'Epoch {kept.epoch}, kept,'} "
            f"has mAP50 {kept.map50:.3f} and mAP50-95 {kept.map50_95:.3f} on val.",
            soft_wrap=True,
        )
    else:
        console.stdout.print(
            f"Out of time at step {record.steps_done} of {record.steps}. "
            "Repeat the command to go on.",
            soft_wrap=True,
        )
