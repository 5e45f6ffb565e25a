"""`xiyolo-host calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xiyolo_host.cli import device_options, options

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device


@click.command("calibrate")
@device_options.delegate
@click.option("--samples", default=20, show_default=True, help="How many networks to measure.")
@click.option("--data", metavar="PATH", help="A data set whose size and classes they take.")
@click.option("--size", metavar="PX|WxH", help="Their largest input.  [default: 640]")
@device_options.precision
@device_options.tolerance
@device_options.max_seconds
@device_options.fps
@click.option("--include-split", is_flag=True, help="Keep graphs that partly ran on the CPU.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="xiyolo-calibration",
    show_default=True,
    help="The folder for estimator.json, its plot and the run files.",
)
@options.as_json
@device_options.device_options()
def command(
    device: "Device", samples: int, include_split: bool, out: Path, as_json: bool, **settings: Any
) -> None:
    """Measure the most informative networks, and fit the estimator.

    After an interruption, or with more --samples, the same command measures only what is missing.

    \b
    Example:
      xiyolo-host calibrate --device sentinel --delegate gpu --samples 20 --data people/
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.fit_summary import print_fit
    from xiyolo_host.cli.sweep_progress import sweep_progress
    from xiyolo_host.estimation.calibration import calibrate
    from xiyolo_host.measuring.settings import Settings
    from xiyolo_host.measuring.sweep import SweepInterrupted

    again = "Run the same command again to measure what is missing."
    try:
        with sweep_progress() as on_progress:
            calibration = calibrate(
                device,
                Settings(**settings),
                out,
                samples=samples,
                include_split=include_split,
                prompts=device_options.terminal_prompts(),
                on_progress=on_progress,
            )
    except SweepInterrupted:
        raise click.ClickException(f"Interrupted. {again}") from None
    if calibration.plot_file:
        console.note(f"Predicted against measured: {calibration.plot_file}")
    print_fit(calibration, as_json)
    if failed := sum(bool(result.error) for result in calibration.results):
        raise click.ClickException(f"{failed} of {samples} networks failed. {again}")
