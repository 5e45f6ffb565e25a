"""The warnings and errors of results that a command read but does not list."""

from collections.abc import Sequence

import click

from xiyolo_host.cli import console
from xiyolo_host.cli.results_table import printable
from xiyolo_host.results import Result


def print_problems(results: Sequence[Result]) -> None:
    """Exits with 1 if any result has an error."""
    for result in results:
        for warning in result.warnings:
            console.warn(printable(f"{result.model}: {warning}"))
        if result.error:
            console.note(printable(f"Error: left out {result.model}. {result.error}"))
    if any(result.error for result in results):
        raise click.exceptions.Exit(1)
