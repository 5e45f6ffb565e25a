"""`xiyolo-host detect`."""

from pathlib import Path

import click

from xiyolo_host.cli import options


@click.command("detect")
@click.argument("model")
@click.argument("images", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the pictures.  [default: a new one, detections or detections-2, ...]",
)
@click.option(
    "--min-score", type=float, default=0.25, show_default=True, help="The least score to draw."
)
@click.option("--size", metavar="PX|WxH", help="Input size for a run, if not its own.")
@click.option(
    "--labels",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The model's class names, one a line, if it has none.",
)
@click.option("--force", is_flag=True, help="Replace pictures that are already in --out.")
@options.as_json
def command(
    model: str,
    images: tuple[Path, ...],
    out: Path | None,
    min_score: float,
    size: str | None,
    labels: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Draw what a detector finds on copies of your images.

    MODEL is a trained run or a YOLO .tflite file, from XiYOLO or Ultralytics. IMAGES are files
    or folders.

    \b
    Example:
      xiyolo-host detect people.tflite flight-3/ --out found/
    """
    from collections import Counter
    from dataclasses import asdict

    from xiyolo_host.cli import console
    from xiyolo_search.evaluation.detect_files import ImageResult, detect_files
    from xiyolo_search.evaluation.models import load_detector

    loaded = load_detector(model, size=size, labels=labels)
    for warning in loaded.warnings:
        console.warn(warning)

    def show(result: ImageResult) -> None:
        if result.error:
            console.warn(result.error)
        elif not as_json:
            counts = Counter(found.name for found in result.objects).most_common()
            summary = ", ".join(f"{count} {name}" for name, count in counts) or "nothing found"
            console.stdout.print(f"{result.picture}: {summary}", soft_wrap=True)

    results = detect_files(
        loaded.detector, images, out, min_score=min_score, force=force, on_result=show
    )
    if as_json:
        console.print_json(
            [
                asdict(each)
                | {"image": str(each.image), "picture": each.picture and str(each.picture)}
                for each in results
            ]
        )
    if any(result.error for result in results):
        raise SystemExit(1)
