"""Printing results: a table for people, or JSON."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from xiyolo_host.cli import console
from xiyolo_host.results import Result
from xiyolo_host.wording import energy_text, figure, printable

_UNLIMITED_COLUMNS = 10_000


def print_results(results: Sequence[Result], as_json: bool, csv_file: Path | None = None) -> None:
    """Exits with 1 if any result has an error."""
    good = [result for result in results if not result.error]
    if as_json:
        console.print_json([result.to_json() for result in results])
    elif good:
        _print_table(good)
        for line in _footnotes(good):
            console.stdout.print(printable(line), soft_wrap=True)
    if csv_file:
        from xiyolo_host.tables import write_results_csv

        write_results_csv(results, csv_file)
    print_problems(results)


def print_problems(results: Sequence[Result]) -> None:
    """Warnings and errors, on stderr. Exits with 1 if any result has an error."""
    for line in _by_message(results, ((r, warning) for r in results for warning in r.warnings)):
        console.warn(line)
    for line in _by_message(results, ((r, r.error) for r in results if r.error)):
        console.note(f"Error: {line}")
    if any(result.error for result in results):
        raise click.exceptions.Exit(1)


def _name(result: Result) -> str:
    return f"{result.model} ({result.segment})" if result.segment else result.model


def _ran_on(result: Result) -> str:
    return " ".join(filter(None, (result.delegate, result.precision)))


def _notes(result: Result) -> str:
    marks = {"simulated": result.simulated, "untrained": result.untrained, "reused": result.reused}
    return " ".join(mark for mark, applies in marks.items() if applies)


def _whole_trace(value_of: Callable[[Result], float | None]) -> Callable[[Result], str]:
    """Figures that matter only where there is no energy an inference."""
    return lambda result: figure(value_of(result)) if result.total_mj is None else ""


# A column is left out where it is empty, and from the end of `_DISPENSABLE` where it does not fit.
_COLUMNS: dict[str, Callable[[Result], str]] = {
    "model": _name,
    "ran on": _ran_on,
    "net mJ": energy_text,
    "total mJ": lambda result: figure(result.total_mj),
    "net W": lambda result: figure(result.net_power_w),
    "idle W": lambda result: figure(result.idle_power_w),
    "ms": lambda result: figure(result.latency_ms),
    "p99 ms": lambda result: figure(result.latency_p99_ms),
    "peak MB": lambda result: figure(result.peak_memory_mb),
    "energy J": _whole_trace(lambda result: result.energy_j),
    "mean W": _whole_trace(lambda result: result.mean_power_w),
    "time s": lambda result: figure(result.duration_s),
    "notes": _notes,
}
_DISPENSABLE = ("net W", "peak MB", "p99 ms", "idle W")
_WORDS = ("model", "ran on", "notes")


def _print_table(results: Sequence[Result]) -> None:
    cells = {title: [printable(cell(r)) for r in results] for title, cell in _COLUMNS.items()}
    cells = {title: column for title, column in cells.items() if any(column)}
    width = console.stdout.width if console.stdout.is_terminal else _UNLIMITED_COLUMNS
    unlimited = console.stdout.options.update(max_width=_UNLIMITED_COLUMNS)
    for title in reversed(_DISPENSABLE):
        if Measurement.get(console.stdout, unlimited, _table(cells)).maximum > width:
            cells.pop(title, None)
    Console(width=width).print(_table(cells))


def _table(cells: dict[str, list[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in cells:
        is_text = title in _WORDS
        table.add_column(
            title, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, row))
    return table


_STOPS = {
    "tolerance": "Stopped on reaching the tolerance.",
    "max-seconds": "Stopped by --max-seconds.",
    "duration": "One sustained load, stopped by --duration.",
}


def _footnotes(results: Sequence[Result]) -> Iterable[str]:
    if any(result.total_mj is not None for result in results):
        yield "mJ and ms are for one inference. Net is above idle, with its 95% interval."
    yield from _by_message(results, ((r, _setting(r)) for r in results if r.run_file))
    yield from _by_message(results, ((r, f"Read as {r.source}") for r in results if r.source))
    yield from _by_message(results, ((r, _STOPS[r.stopped_by]) for r in results if r.stopped_by))
    if any(result.simulated for result in results):
        yield "simulated: the inference and its latency are real; power and energy are not."
    if any(result.untrained for result in results):
        yield "untrained: random weights, scaled to realistic activations."
    if any(result.reused for result in results):
        yield "reused: from an earlier run under the same conditions; --again measures anew."


def _setting(result: Result) -> str:
    conditions = result.conditions
    parts = [
        f"Inference alone on {conditions.board}",
        f"sensor {conditions.sensor}",
        conditions.gain != 1 and f"gain {conditions.gain:g}",
        f"{conditions.runner} runner with {conditions.runtime}",
        conditions.accelerator,
        f"{conditions.threads} thread{'s' * (conditions.threads != 1)}",
        conditions.cpu_mode and f"CPU mode {conditions.cpu_mode}",
        conditions.fps and f"paced at {conditions.fps:g} fps",
        f"outputs {'checked' if result.details['output_check'] == 'passed' else 'unchecked'}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str)) + "."


def _by_message(results: Sequence[Result], messages: Iterable[tuple[Result, str]]) -> Iterable[str]:
    """Each message once, with the models that it is about unless that is all of them."""
    about: dict[str, list[Result]] = {}
    for result, message in messages:
        about.setdefault(message, []).append(result)
    for message, some in about.items():
        names = list(dict.fromkeys(result.model for result in some))
        if len(some) == 1:
            names = [_name(some[0])]
        listed = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        is_plain = len(some) == len(results) or message.startswith(listed)
        yield printable(message if is_plain else f"{listed}: {message}")
