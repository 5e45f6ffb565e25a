"""What `predict` prints for people."""

from collections.abc import Sequence

import numpy as np
from rich.table import Column, Table

from xiyolo_host.cli import console
from xiyolo_host.estimation.predicting import ModelPrediction


def print_predictions(predictions: Sequence[ModelPrediction]) -> None:
    basis = "SIMULATED" if predictions[0].simulated else "measured"
    console.stdout.print(
        f"Predicted for one inference, from {basis} results of: {predictions[0].device}",
        soft_wrap=True,
    )
    table = _table("Model", "Net mJ", "90% interval", "Latency ms", "90% interval")
    for each in predictions:
        table.add_row(
            each.model,
            *_cells(each.net_mj, each.net_mj_low, each.net_mj_high),
            *_cells(each.latency_ms, each.latency_ms_low, each.latency_ms_high),
        )
    console.stdout.print(table)
    for each in predictions:
        if each.explanation:
            console.stdout.print(f"\n{each.model}", soft_wrap=True)
            _print_parts("Stage", each.explanation.by_stage_mj)
            console.stdout.print()
            _print_parts("Kind of op", each.explanation.by_kind_mj)


def _print_parts(title: str, parts_mj: dict[str, float]) -> None:
    table = _table(title, "Predicted mJ", "Share")
    for name, part_mj in parts_mj.items():
        table.add_row(name, _figure(part_mj), f"{part_mj / sum(parts_mj.values()):.1%}")
    console.stdout.print(table)


def _table(name: str, *numbers: str) -> Table:
    columns = [Column(header, justify="right", no_wrap=True) for header in numbers]
    return Table(Column(name, overflow="fold"), *columns, box=None, pad_edge=False)


def _cells(value: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    if value is None or low is None or high is None:
        return "-", "-"
    return _figure(value), f"{_figure(low)} to {_figure(high)}"


def _figure(value: float) -> str:
    return np.format_float_positional(value, 3, fractional=False, trim="-")
