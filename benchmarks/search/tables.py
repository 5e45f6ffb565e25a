"""NAS-Bench-201 as a search problem: real accuracy, and energy measured on a Jetson TX2."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from xiyolo_search.search.problem import Candidate, Costs, Gene, Problem

SHARED_DATA = Path("../shared/data")
OPS = ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")
EDGES = 6
PERCENTILES = (10, 30, 60)
TASK_SHAPES = {"cifar10": (10, 32), "cifar100": (100, 32), "ImageNet16-120": (120, 16)}
"""Classes and image side."""
# A cell's stages are its nodes, each with the edges that lead into it.
_STAGES = {"node 1": [0], "node 2": [1, 2], "node 3": [3, 4, 5]}


@dataclass(frozen=True)
class Table:
    """One task's cells, in the order that makes a cell's genes its row number in base 5."""

    cells: list[str]
    genes: np.ndarray
    accuracy: np.ndarray
    energy_mj: np.ndarray

    def rows(self, genes: np.ndarray | Candidate) -> np.ndarray:
        return np.asarray(genes) @ len(OPS) ** np.arange(EDGES)

    def evaluate(self, candidate: Candidate) -> float:
        return float(self.accuracy[self.rows(candidate)])

    def budget_mj(self, percentile: float) -> float:
        return float(np.percentile(self.energy_mj, percentile))

    def starting_rows(self, budget_mj: float, seed: int) -> np.ndarray:
        """The ten random feasible cells that every method starts from."""
        feasible = np.flatnonzero(self.energy_mj <= budget_mj)
        return np.random.default_rng(seed).choice(feasible, 10, replace=False)

    def regret(self, rows: list[int], budget_mj: float) -> float:
        """Points of accuracy between the best feasible cell and the best of `rows`."""
        return float(self.accuracy[self.energy_mj <= budget_mj].max() - self.accuracy[rows].max())


def read_table(task: str, data: Path = SHARED_DATA) -> Table:
    energy = pd.read_csv(data / "hw-nas-bench/nasbench201.csv.gz").query("dataset == @task")
    cells = energy.merge(pd.read_csv(data / "nas-bench-201-accuracy/accuracy.csv.gz"))
    genes = np.array([[OPS.index(op) for op in re.findall(r"(\w+)~", c)] for c in cells.arch_str])
    order = np.lexsort(genes.T)
    cells = cells.iloc[order]
    return Table(
        cells=list(cells.arch_str),
        genes=genes[order],
        accuracy=cells[f"{task.lower().replace('-', '_')}_test_acc"].to_numpy(),
        energy_mj=cells.edgegpu_energy.to_numpy(),
    )


def problem_of(
    table: Table, budget_mj: float, energy_mj: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> Problem:
    """`energy_mj` gives the mean and the upper bound that the search is told, for some rows."""

    def costs(population: np.ndarray) -> Costs:
        mean, high = energy_mj(table.rows(population))
        return Costs(mean, mean / budget_mj, high / budget_mj)

    return Problem([Gene(len(OPS))] * EDGES, _STAGES, costs)


def task_options(description: str) -> argparse.ArgumentParser:
    """Settings are chosen on cifar10 with seeds from 100, and reported on the rest."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--tasks", nargs="+", default=["cifar100", "ImageNet16-120"])
    parser.add_argument("--seeds", nargs="+", type=int, default=range(30))
    return parser
