"""The options that `search` and `optimize` share."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

BUDGET_HELP = "Net mJ an inference, or a multiple of a model's, as 0.5x:yolo12n."
SPACES = click.Choice(["shape", "full", "paper"], case_sensitive=False)

# Each is a field of `SearchOptions`, whose defaults apply.
_OPTIONS = [
    click.option("--max-latency-ms", type=float, help="A limit on latency."),
    click.option("--max-memory-mb", type=float, help="A limit on weights plus peak activations."),
    click.option("--evaluations", type=int, help="The most subnets to score.  [default: 200]"),
    click.option(
        "--metric",
        type=click.Choice(["map50", "map50_95"], case_sensitive=False),
        help="The accuracy to maximise on val.  [default: map50]",
    ),
    click.option("--val-images", type=int, help="The most to score a subnet on.  [default: 1000]"),
    click.option(
        "--by-stage/--global",
        default=None,
        help="Search backbone, FPN and PAN in turn, or all genes at once.  [default: by stage]",
    ),
    click.option("--seed", type=int, help="[default: 0]"),
]

max_minutes = click.option("--max-minutes", type=float, help="Stop after this long, to resume.")


def search_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_fields(settings_class: Any, chosen: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave and that are fields of this dataclass."""
    names = [field.name for field in fields(settings_class)]
    return {name: chosen[name] for name in names if chosen.get(name) is not None}
