"""Printing results: a table for people, or JSON."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rich import box
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from xiyolo_host.cli import console
from xiyolo_host.cli.result_notes import footnotes, name_of, print_problems
from xiyolo_host.results import Result
from xiyolo_host.wording import energy_text, figure, printable, ran_on


def print_results(results: Sequence[Result], as_json: bool, csv_file: Path | None = None) -> None:
    """Exits with 1 if any result has an error."""
    good = [result for result in results if not result.error]
    if as_json:
        console.print_json([result.to_json() for result in results])
    elif good:
        _print_table(good)
        for line in footnotes(good):
            console.stdout.print(printable(line), soft_wrap=True)
    if csv_file:
        from xiyolo_host.tables import write_results_csv

        write_results_csv(results, csv_file)
    print_problems(results)


def _notes(result: Result) -> str:
    marks = {"simulated": result.simulated, "untrained": result.untrained, "reused": result.reused}
    return " ".join(mark for mark, applies in marks.items() if applies)


def _whole_trace(value_of: Callable[[Result], float | None]) -> Callable[[Result], str]:
    """Figures that matter only where there is no energy an inference."""
    return lambda result: figure(value_of(result)) if result.total_mj is None else ""


# A column is left out where it is empty, and from the end of `_DISPENSABLE` where it does not fit.
_COLUMNS: dict[str, Callable[[Result], str]] = {
    "model": name_of,
    "ran on": ran_on,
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
_DISPENSABLE = ("time s", "net W", "peak MB", "p99 ms", "idle W")
_WORDS = ("model", "ran on", "notes")


def _print_table(results: Sequence[Result]) -> None:
    cells = {title: [printable(cell(r)) for r in results] for title, cell in _COLUMNS.items()}
    cells = {title: column for title, column in cells.items() if any(column)}
    unlimited = console.stdout.options.update(max_width=console.UNLIMITED_COLUMNS)
    for title in reversed(_DISPENSABLE):
        needed_width = Measurement.get(console.stdout, unlimited, _table(cells)).maximum
        if needed_width > console.table_width():
            cells.pop(title, None)
    console.print_table(_table(cells))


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
