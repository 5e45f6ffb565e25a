from pathlib import Path
from typing import TYPE_CHECKING

import click

from xiyolo_host.cli import options
from xiyolo_host.cli.log_options import log_options

if TYPE_CHECKING:
    from xiyolo_host.traces.options import LogOptions


@click.command("replay")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@log_options
@options.csv_file
@options.as_json
def command(
    files: tuple[str, ...], log_options: "LogOptions", csv_file: Path | None, as_json: bool
) -> None:
    """Analyse run files, or other tools' power logs.

    A FILE is a run file, a table (time with power, volts and amps, or an energy counter),
    tegrastats output, an MLPerf Tiny trace, a MAVLink .tlog or a PX4 .ulg, gzipped or not, or a
    folder of them. Where a log leaves something open, the message names the option to give.

    \b
    Example:
      xiyolo-host replay power.csv --marks marks.csv
    """
    from xiyolo_host.cli.results_table import print_results
    from xiyolo_host.replaying import replay

    print_results(replay(files, log_options), as_json, csv_file)
