"""`xiyolo-host optimize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from xiyolo_host.cli import device_options, options, search_options

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device

_QUICK = {
    "budget": "0.5x:yolo12n",
    "samples": 8,
    "supernet_epochs": 40,
    "epochs": 20,
    "evaluations": 40,
    "max_seconds": 15.0,
    "tolerance_percent": 10.0,
}


@click.command("optimize")
@click.option("--data", type=click.Path(path_type=Path), help="A labelled data set.")
@click.option("--budget", help=search_options.BUDGET_HELP)
@device_options.delegate
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="xiyolo-optimized",
    show_default=True,
    help="The folder for every step. Repeat the command to resume.",
)
@click.option("--baselines", default="", metavar="MODEL,...", help="Train and measure these too.")
@click.option("--plan", "plan_only", is_flag=True, help="Check, say what is to come, and stop.")
@click.option("--quick", is_flag=True, help="A short demonstration, on sim and generated images.")
@click.option(
    "--only",
    type=click.Choice(["drone", "gpu"], case_sensitive=False),
    help="Stop at the first step that needs the other machine.",
)
@search_options.max_minutes
@click.option("--size", metavar="PX|WxH", help="The largest input.  [default: by data, up to 640]")
@click.option(
    "--space",
    type=search_options.SPACES,
    help="What varies: the shape, each unit's (r, k, t) too, or those alone.  [default: shape]",
)
@click.option("--base", metavar="MODEL", help="The largest genome.  [default: by budget]")
@click.option("--samples", type=int, help="Networks to calibrate on.  [default: 20]")
@click.option("--supernet-epochs", type=int, help="[default: 200]")
@click.option("--epochs", type=int, help="Of the winner and each baseline.  [default: 100]")
@search_options.search_options
@device_options.precision
@device_options.tolerance
@device_options.max_seconds
@device_options.fps
@options.as_json
@device_options.device_options(required=False)
def command(
    device: "Device | None",
    out: Path,
    plan_only: bool,
    quick: bool,
    only: str | None,
    max_minutes: float | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Find, train and export the most accurate detector within an energy budget.

    It calibrates, trains a supernet, searches, measures the finalists, fine-tunes the winner,
    exports it, and measures and scores that file. Give --data, --device and --budget, or --quick.

    \b
    Example:
      xiyolo-host optimize --quick
      xiyolo-host optimize --data people/ --device sentinel --delegate gpu \\
          --budget 0.5x:yolo12n --baselines yolov8n,yolo12n
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.search_summary import describe_plan, print_optimized, print_paused
    from xiyolo_host.cli.sweep_progress import sweep_progress
    from xiyolo_host.cli.training_progress import training_progress
    from xiyolo_host.devices.device import find_device
    from xiyolo_host.measuring.settings import Settings
    from xiyolo_host.optimizing.bench import Bench
    from xiyolo_host.optimizing.mission import Mission, Request
    from xiyolo_host.optimizing.optimize import optimize
    from xiyolo_host.optimizing.plan import make_plan
    from xiyolo_host.optimizing.searching import SearchOptions
    from xiyolo_host.optimizing.turn import Turn
    from xiyolo_search.datasets import write_shapes_dataset
    from xiyolo_search.search.journal import Paused

    if quick:
        source = click.get_current_context().get_parameter_source
        chosen |= {name: v for name, v in _QUICK.items() if source(name) is ParameterSource.DEFAULT}
        chosen["data"] = chosen["data"] or write_shapes_dataset(out / "shapes")
        device = device or find_device("sim")
    if device is None or not chosen["data"] or not chosen["budget"]:
        raise click.UsageError("Give --data, --device and --budget, or try --quick.")
    chosen["baselines"] = tuple(
        dict.fromkeys(filter(None, map(str.strip, chosen["baselines"].split(","))))
    )
    chosen["search"] = SearchOptions(**search_options.take_fields(SearchOptions, chosen))
    request = Request(**search_options.take_fields(Request, chosen))
    settings = Settings(
        **search_options.take_fields(Settings, chosen | {"data": None, "size": None})
    )
    bench = Bench(device, settings, device_options.terminal_prompts(), sweep_progress)
    mission = Mission(request, bench, out, Turn(only, max_minutes), console.note, training_progress)
    try:
        plan = make_plan(mission)
        (console.stderr if as_json else console.stdout).print(describe_plan(plan), soft_wrap=True)
        if not plan_only:
            print_optimized(optimize(mission, plan), as_json)
        elif as_json:
            console.print_json(plan.to_json())
    except Paused as pause:
        print_paused(pause, as_json)
