"""`xiyolo-host measure`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xiyolo_host.cli import device_options, options

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device


@click.command("measure")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@device_options.delegate
@device_options.precision
@device_options.tolerance
@device_options.max_seconds
@device_options.fps
@device_options.duration
@click.option(
    "--data", metavar="PATH", help="A data set that gives untrained models their classes and size."
)
@click.option("--size", metavar="PX|WxH", help="Input size. With --data, PX is the long side.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="xiyolo-runs",
    show_default=True,
    help="The folder for run files.",
)
@click.option("--again", is_flag=True, help="Measure anew what that folder already holds.")
@options.csv_file
@options.as_json
@device_options.device_options()
def command(
    models: tuple[str, ...],
    device: "Device",
    out: Path,
    again: bool,
    csv_file: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure the energy of one inference, with a 95% interval.

    A MODEL is a .tflite file, a folder of them, a trained run, a genome file or a built-in name;
    the default is xiyolo-n. After an interruption, the same command measures what is missing.

    \b
    Example:
      xiyolo-host measure xiyolo-n --device sim
      xiyolo-host measure models/ yolo12n@416 --device sentinel --delegate gpu
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.results_table import print_results
    from xiyolo_host.cli.sweep_progress import sweep_progress
    from xiyolo_host.measuring.settings import Settings
    from xiyolo_host.measuring.sweep import SweepInterrupted, measure
    from xiyolo_host.models import DEFAULT_MODEL

    try:
        with sweep_progress() as on_progress:
            results = measure(
                models or DEFAULT_MODEL,
                device,
                Settings(**settings),
                out=out,
                again=again,
                prompts=device_options.terminal_prompts(),
                on_progress=on_progress,
            )
    except SweepInterrupted as interruption:
        results = interruption.results
    if any(result.run_file for result in results):
        console.note(f"Run files are in {out}.")
    print_results(results, as_json, csv_file)
