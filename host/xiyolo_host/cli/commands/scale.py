"""`xiyolo-host scale`."""

from pathlib import Path

import click

from xiyolo_host.cli import options, search_options


@click.command("scale")
@click.argument("model")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="xiyolo-scales",
    show_default=True,
    help="The folder for the genome files.",
)
@click.option(
    "--budget", "budgets", multiple=True, help=f"{search_options.BUDGET_HELP} May be repeated."
)
@click.option(
    "--estimator", type=click.Path(path_type=Path), help="Predicts energy; --budget needs it."
)
@options.as_json
def command(
    model: str, out: Path, budgets: tuple[str, ...], estimator: Path | None, as_json: bool
) -> None:
    """Scale a genome's depth, width and input size together.

    MODEL is a genome file or a run of one. It becomes n, and s and m each take about twice the
    energy of the last. With budgets, each gets the largest scale that is predicted to fit.

    \b
    Example:
      xiyolo-host scale runs/search/winner.toml --out family
      xiyolo-host scale xiyolo-n --estimator estimator.json --budget 30 --budget 1x:yolo12s
    """
    from rich.table import Table

    from xiyolo_host.cli import console
    from xiyolo_host.optimizing.scaling import scale

    scales = scale(model, out, budgets, estimator, console.note)
    for each in scales:
        for warning in each.predicted.warnings if each.predicted else ():
            console.warn(f"{each.name}: {warning}")
    rows = [each.to_json() for each in scales]
    if as_json:
        console.print_json(rows)
        return
    table = Table("Genome", "Input", "Parameters", "GMACs", box=None)
    if estimator:
        table.add_column("Predicted net mJ (90%)" + ", simulated" * rows[0]["simulated"])
    for row in rows:
        cells = [
            Path(row["file"]).name,
            row["size"],
            f"{row['parameters']:,}",
            f"{row['macs'] / 1e9:.2f}",
        ]
        if estimator:
            cells.append("{net_mj:.3g} ({net_mj_low:.3g} to {net_mj_high:.3g})".format(**row))
        table.add_row(*cells)
    console.stdout.print(table)
    console.note(f"The genome files are in {out}.")
