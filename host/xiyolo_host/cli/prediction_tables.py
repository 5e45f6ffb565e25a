"""What `predict` prints."""

from collections.abc import Sequence

from rich.table import Column, Table

from xiyolo_host.cli import console
from xiyolo_host.estimation.predicting import ModelPrediction
from xiyolo_host.wording import figure, printable


def print_predictions(predictions: Sequence[ModelPrediction], as_json: bool) -> None:
    for each in predictions:
        for warning in each.warnings:
            console.warn(printable(f"{each.model}: {warning}"))
    if as_json:
        console.print_json([each.to_json() for each in predictions])
        return
    basis = "SIMULATED" if predictions[0].simulated else "measured"
    heading = f"Predicted for one inference, from {basis} results of: {predictions[0].device}"
    console.stdout.print(printable(heading), soft_wrap=True)
    table = _table("Model", "Net mJ", "90% interval", "Latency ms", "90% interval")
    for each in predictions:
        table.add_row(
            printable(each.model),
            *_cells(each.net_mj, each.net_mj_low, each.net_mj_high),
            *_cells(each.latency_ms, each.latency_ms_low, each.latency_ms_high),
        )
    console.print_table(table)
    for each in predictions:
        if each.explanation:
            console.stdout.print(f"\n{printable(each.model)}", soft_wrap=True)
            _print_parts("Stage", each.explanation.by_stage_mj)
            console.stdout.print()
            _print_parts("Kind of op", each.explanation.by_kind_mj)


def _print_parts(title: str, parts_mj: dict[str, float]) -> None:
    table = _table(title, "Predicted mJ", "Share")
    total_mj = sum(parts_mj.values())
    for name, part_mj in parts_mj.items():
        table.add_row(printable(name), figure(part_mj, total_mj), f"{part_mj / total_mj:.1%}")
    console.print_table(table)


def _table(name: str, *numbers: str) -> Table:
    columns = [Column(header, justify="right", no_wrap=True) for header in numbers]
    return Table(Column(name, overflow="fold"), *columns, box=None, pad_edge=False)


def _cells(value: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    if value is None or low is None or high is None:
        return "-", "-"
    return figure(value), f"{figure(low, value)} to {figure(high, value)}"
