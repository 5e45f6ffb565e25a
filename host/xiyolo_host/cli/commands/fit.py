"""`xiyolo-host fit`."""

from pathlib import Path

import click

from xiyolo_host.cli import options

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("fit")
@click.argument("results", nargs=-1)
@click.option("--out", required=True, type=_FILE, help="The estimator file to write (JSON).")
@click.option("--energy", type=_FILE, help="A CSV of model, device and net_mj, in place of runs.")
@click.option("--ops", type=_FILE, help="A CSV of those models' ops, one row an op.")
@click.option(
    "--target",
    metavar="DEVICE",
    help="Which device to fit, if there are several; the others improve the prior. For run "
    "files, give conditions that tell it apart, such as gpu or threads=4.",
)
@click.option("--include-split", is_flag=True, help="Keep graphs that partly ran on the CPU.")
@options.as_json
def command(
    results: tuple[str, ...],
    out: Path,
    energy: Path | None,
    ops: Path | None,
    target: str | None,
    include_split: bool,
    as_json: bool,
) -> None:
    """Fit a device's estimator of energy and latency to its results.

    RESULTS are run files of `measure`, or folders of them. 10 to 20 varied models do well.

    \b
    Example:
      xiyolo-host fit xiyolo-runs --out drone.json
      xiyolo-host fit --energy energy.csv --ops ops.csv --target my-board --out board.json
    """
    from xiyolo_host.cli.fit_summary import print_fit
    from xiyolo_host.estimation.fitting import fit, fit_csv

    if results and not (energy or ops):
        print_fit(fit(results, out, target=target, include_split=include_split), as_json)
    elif energy and ops and not results:
        print_fit(fit_csv(energy, ops, out, target), as_json)
    else:
        raise click.UsageError("Give either RESULTS, or both --energy and --ops.")
