"""`xiyolo-host eval`."""

from pathlib import Path

import click

from xiyolo_host.cli import options


@click.command("eval")
@click.argument("model")
@click.option(
    "--data",
    required=True,
    type=click.Path(path_type=Path),
    help="A data.yaml, or a folder in YOLO, Pascal VOC, COCO or LabelMe layout.",
)
@click.option(
    "--split",
    type=click.Choice(["val", "test", "train", "all"], case_sensitive=False),
    default="val",
    show_default=True,
    help="The images to score.",
)
@click.option("--size", metavar="PX|WxH", help="A run's input size. PX is the long side.")
@click.option(
    "--labels",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model's class names, one a line, if it has none or the data calls them otherwise.",
)
@options.as_json
def command(
    model: str, data: Path, split: str, size: str | None, labels: Path | None, as_json: bool
) -> None:
    """Score a detector on labelled images: mAP50 and mAP50-95, by class.

    MODEL is a trained run or a YOLO .tflite file, from XiYOLO or Ultralytics.

    \b
    Example:
      xiyolo-host eval runs/people --data people/ --split test
      xiyolo-host eval yolov8n_float16.tflite --data people/data.yaml
    """
    from dataclasses import asdict

    from rich.progress import Progress
    from rich.table import Column, Table

    from xiyolo_host.cli import console
    from xiyolo_search.evaluation.eval_model import evaluate_model

    with Progress(
        console=console.stderr, transient=True, disable=not console.stderr.is_terminal
    ) as bar:
        task = bar.add_task("Scoring", total=None)
        evaluation = evaluate_model(
            model,
            data,
            split,
            size=size,
            labels=labels,
            on_progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for warning in evaluation.warnings:
        console.warn(warning)
    scores, (height, width) = evaluation.scores, evaluation.input_size
    if as_json:
        about = {"model": model, "split": split, "width_px": width, "height_px": height}
        console.print_json(about | asdict(scores))
        return
    numbers = (Column(title, justify="right") for title in ("Objects", "AP50", "AP50-95"))
    table = Table("Class", *numbers, box=None, pad_edge=False)
    for each in scores.classes:
        if each.objects:
            table.add_row(each.name, str(each.objects), f"{each.ap50:.3f}", f"{each.ap50_95:.3f}")
    console.stdout.print(table)
    console.stdout.print(
        f"\nmAP50 {scores.map50:.3f}, mAP50-95 {scores.map50_95:.3f} "
        f"on {scores.images} images ({split}) at {width}x{height} px."
    )
