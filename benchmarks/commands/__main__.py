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
from collections.abc import Callable, Iterable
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
_COLUMNS = ("Command", "Input", "CLI", "Imports, %", "Real work, %", "Python call", "Peer")
_LEGEND = "Costs are wall s; CPU s; peak MB, each as small / large. Ratios are of wall times."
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


def _each(figures: Iterable[float]) -> str:
    return " / ".join(f"{x:.{0 if x >= 10 else 1 if x >= 1 else 2}f}" for x in figures)


def _costs(timings: list[Timing], *, of_call: bool = False) -> str:
    walls_s, cpus_s = zip(
        *(each.call if of_call else each.process for each in timings), strict=True
    )
    return f"{_each(walls_s)}; {_each(cpus_s)}; {_each(each.peak_mb for each in timings)}"


def _percent(shares: Iterable[float]) -> str:
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def _row(case: Case, scratch: str, peer_python: str | None) -> list[str]:
    def timed(timer: Callable[[str], Timing], text: str) -> list[Timing]:
        return [timer(_filled(text, size, scratch)) for size in case.sizes]

    commands = timed(_time_command, case.cli)
    shares = [timing.work_share(WORK[case.work]) for timing in commands]
    if not any(shares):
        raise SystemExit(f"`{case.command}` ran nothing that WORK[{case.work!r}] matches.")
    beside, peer = "", case.peer
    if peer and (python := peer_python if peer.has_own_venv else sys.executable):
        peers = timed(lambda call: best_timing(peer.imports, call, python), peer.call)
        pairs = zip(peers, commands, strict=True)
        ratios = " / ".join(f"{a.process.wall_s / b.process.wall_s:.1f}x" for a, b in pairs)
        beside = f"{peer.name}: {_costs(peers)} ({ratios} the CLI's)"
    return [
        f"`{case.command}`",
        " / ".join(map(str, case.sizes)) + f" {case.unit}".rstrip(),
        _costs(commands),
        _percent(timing.import_share for timing in commands),
        f"{_percent(shares)} ({case.work})",
        _costs(timed(_time_call, case.call), of_call=True),
        beside,
    ]


def _print_profile(case: Case, scratch: str) -> None:
    for size in case.sizes:
        timing, work = _time_command(_filled(case.cli, size, scratch)), WORK[case.work]
        print(f"{case.command}, {size} {case.unit}: {timing.work_share(work):.0%} is {case.work}")
        for place, seconds in timing.rest(work).most_common(8):
            print(f"{seconds / timing.process.wall_s:6.0%}  {place}", flush=True)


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
    if not options.profile:
        print(f"{_LEGEND}\n\n| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|")
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in CASES if case.command in (options.names or commands)):
            if options.profile:
                _print_profile(case, scratch)
            else:
                print(f"| {' | '.join(_row(case, scratch, options.peer_python))} |", flush=True)


if __name__ == "__main__":
    main()
