"""Options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document on stdout, and nothing else."
)
csv_file = click.option(
    "--csv",
    "csv_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results to this CSV file.",
)


def option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


def gathered(
    name: str, options: Sequence[click.Option], build: Callable[..., Any]
) -> Callable[[Command], Command]:
    """Give a command `options`. It gets what `build` makes of their values, as one argument."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(**arguments: Any) -> Any:
            values = {str(each.name): arguments.pop(str(each.name)) for each in options}
            return function(**arguments, **{name: build(**values)})

        gather.__dict__.setdefault("__click_params__", []).extend(reversed(options))
        return gather

    return decorate
