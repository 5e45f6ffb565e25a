from typing import TYPE_CHECKING

import click

from xiyolo_host.cli import options
from xiyolo_host.cli.log_options import log_options

if TYPE_CHECKING:
    from xiyolo_host.traces.options import LogOptions


@click.command("compare")
@click.argument("files", metavar="RESULTS...", nargs=-1, required=True)
@click.option("--baseline", metavar="NAME", help="What to divide by.  [default: the first result]")
@click.option(
    "--allow",
    metavar="CONDITION",
    multiple=True,
    help="Compare although this differs too: delegate, precision, threads, ..., or all.",
)
@log_options
@options.as_json
def command(
    files: tuple[str, ...],
    baseline: str | None,
    allow: tuple[str, ...],
    log_options: "LogOptions",
    as_json: bool,
) -> None:
    """Give ratios of energy between results, with 95% intervals.

    RESULTS are run files, power logs, folders of them, or .json files saved from `measure --json`
    or `replay --json`. Two results may differ in the model or in one condition, such as the
    delegate; more than that is refused unless allowed.

    \b
    Example:
      xiyolo-host compare xiyolo-runs --baseline yolo12n
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.comparison_table import print_comparisons
    from xiyolo_host.cli.result_notes import print_problems
    from xiyolo_host.comparison import compare
    from xiyolo_host.reports.inputs import load_results

    results = load_results(files, log_options)
    comparisons = compare(results, baseline=baseline, allow=allow)
    if as_json:
        console.print_json([comparison.to_json() for comparison in comparisons])
    else:
        print_comparisons(comparisons)
    print_problems(results)
