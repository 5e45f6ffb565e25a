"""What is printed beside a table of results: footnotes, warnings and errors."""

from collections.abc import Iterable, Sequence

import click

from xiyolo_host.cli import console
from xiyolo_host.results import Result
from xiyolo_host.wording import printable, some_of

_STOPS = {
    "tolerance": "Stopped on reaching the tolerance.",
    "max-seconds": "Stopped by --max-seconds.",
    "duration": "One sustained load, stopped by --duration.",
}


def print_problems(results: Sequence[Result]) -> None:
    """Warnings and errors, on stderr. Exits with 1 if any result has an error."""
    for line in _by_message(results, ((r, warning) for r in results for warning in r.warnings)):
        console.warn(line)
    for line in _by_message(results, ((r, r.error) for r in results if r.error)):
        console.note(f"Error: {line}")
    if any(result.error for result in results):
        raise click.exceptions.Exit(1)


def name_of(result: Result) -> str:
    return f"{result.model} ({result.segment})" if result.segment else result.model


def footnotes(results: Sequence[Result]) -> Iterable[str]:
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
            names = [name_of(some[0])]
        listed = some_of(names, 3)
        is_plain = len(some) == len(results) or message.startswith(listed)
        yield printable(message if is_plain else f"{listed}: {message}")
