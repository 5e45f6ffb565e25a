"""Where commands print. Markup is off, so that users' names stay text."""

import json
from typing import Any

import click
from rich.console import Console

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def note(message: str) -> None:
    stderr.print(message, soft_wrap=True)


def warn(message: str) -> None:
    stderr.print(f"Warning: {message}", style="yellow", soft_wrap=True)
