"""`xiyolo-host search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xiyolo_host.cli import device_options, options, search_options

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device

_PATH = click.Path(path_type=Path)


@click.command("search")
@click.option("--supernet", required=True, type=_PATH, help="A run of `train --supernet`.")
@click.option("--estimator", required=True, type=_PATH, help="A file from `calibrate` or `fit`.")
@click.option("--budget", required=True, help=search_options.BUDGET_HELP)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the winner and the front. Repeat the command to resume.",
)
@click.option("--data", type=_PATH, help="The supernet's data, if they have moved.")
@search_options.search_options
@search_options.max_minutes
@device_options.delegate
@device_options.precision
@device_options.tolerance
@device_options.max_seconds
@click.option("--fps", type=float, help="Pace inference, as the estimator's samples were.")
@options.as_json
@device_options.device_options(required=False)
def command(
    supernet: Path,
    estimator: Path,
    budget: str,
    out: Path,
    data: Path | None,
    max_minutes: float | None,
    device: "Device | None",
    as_json: bool,
    **chosen: Any,
) -> None:
    """Find the most accurate subnet of a supernet within an energy budget.

    With --device, finalists are measured and the winner's energy is a measured one. Without, the
    winner is chosen on the estimator's upper bound, and its energy is predicted.

    \b
    Example:
      xiyolo-host search --supernet runs/supernet --estimator estimator.json \\
          --budget 0.5x:yolo12n --out runs/search
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.search_summary import print_paused, print_search
    from xiyolo_host.cli.sweep_progress import sweep_progress
    from xiyolo_host.measuring.settings import Settings
    from xiyolo_host.optimizing.bench import Bench
    from xiyolo_host.optimizing.searching import SearchOptions, search
    from xiyolo_host.optimizing.turn import Turn
    from xiyolo_search.search.journal import Paused

    settings = Settings(**search_options.take_fields(Settings, chosen))
    how = SearchOptions(**search_options.take_fields(SearchOptions, chosen))
    prompts = device_options.terminal_prompts()
    bench = Bench(device, settings, prompts, sweep_progress) if device else None
    turn = Turn(max_minutes=max_minutes)
    try:
        found = search(
            supernet,
            estimator,
            budget,
            out,
            how,
            data=data,
            bench=bench,
            turn=turn,
            say=console.note,
        )
    except Paused as pause:
        print_paused(pause, as_json)
        return
    if as_json:
        console.print_json({"finished": True, **found.to_json()})
    else:
        print_search(found)
        console.note(
            f"Fine-tune it: xiyolo-host train {found.genome_file(found.winner)} "
            f"--init {supernet} --data DATA --out RUN"
        )
