"""Where commands print. Markup is off, so that users' names stay text."""

import json
from typing import Any

import click
from rich.console import Console, RenderableType

UNLIMITED_COLUMNS = 10_000

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def table_width() -> int:
    """A table that is piped is never folded."""
    return stdout.width if stdout.is_terminal else UNLIMITED_COLUMNS


def print_table(table: RenderableType) -> None:
    Console(markup=False, highlight=False, emoji=False, width=table_width()).print(table)


def note(message: str) -> None:
    stderr.print(message, soft_wrap=True)


def warn(message: str) -> None:
    stderr.print(f"Warning: {message}", style="yellow", soft_wrap=True)
