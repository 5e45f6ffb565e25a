"""Times every command and its Python call, on a small and a ten times larger input.

    taskset -c 0 python -m benchmarks.commands [NAME...] [--peer-python PEER/bin/python]

PEER is a virtual environment with ultralytics and ai-edge-litert. It needs Linux and sshd.
"""

import argparse
import compileall
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import click
import matplotlib

import xiyolo_host
from benchmarks.commands import inputs
from benchmarks.commands.cases import CASES, WORK, Case
from benchmarks.commands.running import Timing, best_timing
from xiyolo_host.cli.main import main as cli

_ROOT = Path(__file__).parents[2]
_COLUMNS = (
    *("Command", "Input", "Wall, s", "CPU, s", "Peak MB", "Imports, %", "Real work, %"),
    *("Python call: wall s; CPU s; MB", "Peer: wall s; MB; its time over ours"),
)
_TRAINING = "from xiyolo_search.training.settings import Settings as Training"


@cache
def _made(scratch: str, name: str, *count: int) -> object:
    return getattr(inputs, name)(Path(tempfile.mkdtemp(dir=scratch)), *count)


def _filled(text: str, size: object, scratch: str) -> str:
    values = {"n": size}
    for name in set(re.findall(r"{(\w+)", text)) - {"n"}:
        is_sized = "count" in inspect.signature(getattr(inputs, name)).parameters
        values[name] = _made(scratch, name, *[size] * is_sized)
    return text.format_map(values)


def _time_command(line: str) -> Timing:
    return best_timing("from xiyolo_host.cli.main import main", f"main({line.split()})")


def _time_call(call: str) -> Timing:
    names = ", ".join(sorted({*re.findall(r"(\w+)\(", call)} & {*xiyolo_host.__all__}))
    imports = [f"from xiyolo_host import {names}", *[_TRAINING] * ("Training" in call)]
    return best_timing("\n".join(imports), call)


def _each(timings: list[Timing], figure: Callable[[Timing], float]) -> str:
    figures = map(figure, timings)
    return " / ".join(f"{x:.{0 if x >= 10 else 1 if x >= 1 else 2}f}" for x in figures)


def _row(case: Case, scratch: str, options: argparse.Namespace) -> list[str]:
    def timed(timer: Callable[[str], Timing], text: str) -> list[Timing]:
        return [timer(_filled(text, size, scratch)) for size in case.sizes]

    commands, work = timed(_time_command, case.cli), WORK[case.work]
    for size, timing in zip(case.sizes, commands, strict=True) if options.profile else ():
        for place, seconds in timing.rest(work).most_common(8):
            print(f"{case.command} {size}: {seconds:6.2f} s  {place}", file=sys.stderr)
    calls = [] if options.profile else timed(_time_call, case.call)
    beside, peer = "", case.peer
    python = options.peer_python if peer and peer.name == "Ultralytics" else sys.executable
    if peer and python:
        peers = timed(lambda call: best_timing(peer.imports, call, python), peer.call)
        pairs = zip(peers, commands, strict=True)
        ratios = " / ".join(f"{a.process.wall_s / b.process.wall_s:.1f}x" for a, b in pairs)
        costs = _each(peers, lambda t: t.process.wall_s), _each(peers, lambda t: t.peak_mb)
        beside = f"{peer.name}: {'; '.join(costs)}; {ratios}"
    call_figures = (lambda t: t.call.wall_s, lambda t: t.call.cpu_s, lambda t: t.peak_mb)
    return [
        f"`{case.command}`",
        " / ".join(map(str, case.sizes)) + f" {case.unit}".rstrip(),
        _each(commands, lambda timing: timing.process.wall_s),
        _each(commands, lambda timing: timing.process.cpu_s),
        _each(commands, lambda timing: timing.peak_mb),
        " / ".join(f"{100 * timing.import_share:.0f}" for timing in commands),
        " / ".join(f"{100 * timing.work_share(work):.0f}" for timing in commands)
        + f" ({case.work})",
        "; ".join(_each(calls, figure) for figure in call_figures if calls),
        beside,
    ]


def main() -> None:
    commands = cli.list_commands(click.Context(cli))
    if missing := set(commands) - {case.command for case in CASES}:
        raise SystemExit(f"Add a case to benchmarks/commands/cases.py for: {', '.join(missing)}.")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="commands; by default all")
    parser.add_argument("--peer-python", type=os.path.abspath)
    parser.add_argument("--profile", action="store_true", help="name what is not real work")
    options = parser.parse_args()
    if unknown := set(options.names) - set(commands):
        parser.error(f"{min(unknown)} is not one of {', '.join(commands)}")
    # As after an install: our code is compiled, and matplotlib has its list of fonts.
    for package in _ROOT.glob("*/xiyolo_*"):
        compileall.compile_dir(package, quiet=1)
    os.environ.update(PYTHONPATH=str(_ROOT), MPLCONFIGDIR=matplotlib.get_cachedir())
    print(f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|")
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            if case.command in (options.names or commands):
                print(f"| {' | '.join(_row(case, scratch, options))} |", flush=True)


if __name__ == "__main__":
    main()
