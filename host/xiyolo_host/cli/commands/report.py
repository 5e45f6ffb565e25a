from pathlib import Path
from typing import TYPE_CHECKING

import click

from xiyolo_host.cli import options
from xiyolo_host.cli.log_options import log_options
from xiyolo_host.cli.quantity import Quantity

if TYPE_CHECKING:
    from xiyolo_host.traces.options import LogOptions


@click.command("report")
@click.argument("files", metavar="RESULTS...", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@click.option("--title", default="Energy report", show_default=True)
@click.option(
    "--accuracy",
    "accuracy_csv",
    metavar="CSV",
    help="A table of model and mAP, for the plot of accuracy against energy.",
)
@click.option(
    "--export",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write each figure, and the table as CSV and LaTeX, into this folder.",
)
@click.option(
    "--format",
    "figure_format",
    type=click.Choice(["svg", "png", "pdf"], case_sensitive=False),
    default="svg",
    show_default=True,
    help="Of the exported figures.",
)
@click.option(
    "--width",
    "width_in",
    type=Quantity("inches", {"in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}),
    default=9,
    show_default=True,
    help="Of the exported figures: 3.5 or 89mm fits a paper's column.",
)
@click.option("--overwrite", is_flag=True, help="Replace files other than an earlier report too.")
@log_options
@options.as_json
def command(
    files: tuple[str, ...],
    out: Path,
    title: str,
    accuracy_csv: str | None,
    folder: Path | None,
    figure_format: str,
    width_in: float,
    overwrite: bool,
    log_options: "LogOptions",
    as_json: bool,
) -> None:
    """Write one self-contained HTML page of tables and figures.

    RESULTS are run files, power logs, folders of them, or .json files saved from `measure --json`
    or `replay --json`, which hold no traces to plot.

    \b
    Example:
      xiyolo-host report xiyolo-runs --accuracy map.csv --out report.html --export paper
      xiyolo-host report power.csv --marks marks.csv --export paper --format pdf --width 3.5
    """
    from xiyolo_host.cli import console
    from xiyolo_host.cli.result_notes import print_problems
    from xiyolo_host.reports.accuracy import read_accuracy
    from xiyolo_host.reports.inputs import load_results
    from xiyolo_host.reports.report import write_report
    from xiyolo_host.wording import printable

    accuracy_name, accuracy = read_accuracy(accuracy_csv) if accuracy_csv else ("mAP", None)
    results = load_results(files, log_options)
    report = write_report(
        results,
        out,
        title=title,
        accuracy=accuracy,
        accuracy_name=accuracy_name,
        export=folder,
        figure_format=figure_format,
        width_in=width_in,
        overwrite=overwrite,
    )
    if as_json:
        console.print_json({"report_file": str(out), "exported": list(map(str, report.exported))})
    else:
        beside = f", and {len(report.exported)} files in {folder}" if folder else ""
        console.stdout.print(printable(f"Wrote {out}{beside}."), soft_wrap=True)
    for warning in report.warnings:
        console.warn(printable(warning))
    print_problems(results)
