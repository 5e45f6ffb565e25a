"""The few-shot tasks: a target device, its source devices, a split and a score."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.csv_samples import read_op_tables
from xiyolo_estimator.features import COSTS, KINDS, SHAPE, features_of
from xiyolo_estimator.nas_bench import EDGE_OPS, edges_of, features_of_cells

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
DETECTOR_DATA = ROOT / "data" / "gpu-detector-energy"

HELP_SOURCES = (
    *("1080ti_1", "1080ti_32", "1080ti_256", "silver_4114", "silver_4210r"),
    *("samsung_a50", "pixel3", "essential_ph_1", "samsung_s7"),
)
HELP_TARGETS = ("titan_rtx_256", "gold_6226", "pixel2", "raspi4", "eyeriss", "fpga")

Rows = np.ndarray
Split = Callable[[np.random.Generator], tuple[Rows, Rows]]


@dataclass(frozen=True, eq=False)
class Networks:
    features: Floats
    encodings: Floats
    """What the MLPs read."""
    candidates: int
    """How many of a pool the samples are chosen from."""
    span_decades: bool
    """Whether the MLPs should predict log costs."""


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    device: str
    networks: Networks
    costs: Floats
    sources: dict[str, Floats]
    split: Split
    """Gives the pool, in random order, and the test rows. Sources are read on the pool only."""
    metric: str

    def score(self, predicted: Floats, rows: Rows) -> float:
        measured = self.costs[rows]
        if self.metric == "RMSE":
            return float(np.sqrt(np.mean((predicted - measured) ** 2)) / np.ptp(self.costs))
        if self.metric == "MAPE %":
            return float(100 * np.mean(np.abs(predicted / measured - 1)))
        return float(spearmanr(predicted, measured).statistic) if np.ptp(predicted) else 0.0


def _architectures(data: Path) -> pd.DataFrame:
    return pd.read_csv(data / "hw-nas-bench-360/architectures.csv.gz").sort_values("arch_index")


@cache
def cells(data: Path) -> Networks:
    """All of NAS-Bench-201. The CIFAR networks differ only in their last layer."""
    arch_strs = _architectures(data)["arch_str"]
    one_hot = [[edge == op for edge in edges_of(cell) for op in EDGE_OPS] for cell in arch_strs]
    return Networks(features_of_cells(arch_strs), np.array(one_hot, float), 300, False)


def _hw_nas_bench_energies(data: Path) -> dict[str, Floats]:
    table = pd.read_csv(data / "hw-nas-bench/nasbench201.csv.gz")
    table = table[table["dataset"] == "cifar10"].sort_values("arch_index")
    return {name: table[f"{name}_energy"].to_numpy() for name in ("edgegpu", "eyeriss", "fpga")}


def _each_left_out(
    name: str, networks: Networks, devices: dict[str, Floats], split: Split, metric: str
) -> Iterator[Task]:
    for device, costs in devices.items():
        sources = {other: theirs for other, theirs in devices.items() if other != device}
        yield Task(name, device, networks, costs, sources, split, metric)


def _random_split(rows: Rows, pool: int, test: int) -> Split:
    def split(rng: np.random.Generator) -> tuple[Rows, Rows]:
        order = rng.permutation(rows)
        return order[:pool], order[pool : pool + test]

    return split


def hw_nas_bench(data: Path) -> Iterator[Task]:
    groups = _architectures(data)["rep_arch_index"].to_numpy()

    def split(rng: np.random.Generator) -> tuple[Rows, Rows]:
        # Isomorphic cells stay on one side.
        tested = (rng.random(len(groups)) < 0.5)[groups]
        pool, test = (rng.permutation(np.flatnonzero(side)) for side in (~tested, tested))
        return pool[:900], test[:2000]

    return _each_left_out("hw-nas-bench", cells(data), _hw_nas_bench_energies(data), split, "RMSE")


def raspberry_pi(data: Path) -> Iterator[Task]:
    table = pd.read_csv(data / "hw-nas-bench-360/measurements.csv.gz")
    table = table[(table["device"] == "pi5") & (table["task"] == "cifar100")]
    networks, sources = cells(data), _hw_nas_bench_energies(data)
    for framework, rows in table.groupby("framework"):
        energies = rows.set_index("arch_index")["energy_mj"].reindex(range(len(networks.features)))
        split = _random_split(np.flatnonzero(energies > 0), 900, 2000)
        yield Task("pi5", framework, networks, energies.to_numpy(), sources, split, "Spearman")


def help_latency(
    data: Path, first_cell: int = 0, targets: tuple[str, ...] = HELP_TARGETS
) -> Iterator[Task]:
    """HELP's own split, which drops each device's fastest and slowest tenth."""
    table = pd.read_csv(data / "help-latency/nasbench201_latency.csv.gz").sort_values("arch_index")
    sources = {name: table[name].to_numpy() for name in HELP_SOURCES}
    for device in targets:
        latencies = table[device].to_numpy()
        pool, test = (
            rows[np.argsort(latencies[rows], kind="stable")][len(rows) // 10 : -len(rows) // 10]
            for rows in np.split(first_cell + np.arange(1900), [900])
        )
        yield Task("help", device, cells(data), latencies, sources, _fixed(pool, test), "Spearman")


def _fixed(pool: Rows, test: Rows) -> Split:
    return lambda rng: (rng.permutation(pool), test)


def detectors(column: str = "net_mj") -> Iterator[Task]:
    models = pd.read_csv(DETECTOR_DATA / "models.csv")
    tables = read_op_tables(DETECTOR_DATA / "ops.csv.gz")
    features = np.array([features_of(tables[model]) for model in models["model"]])
    by_kind = features.reshape(-1, *SHAPE).sum(axis=1)
    conv_macs = by_kind[:, [kind.startswith("conv") for kind in KINDS], COSTS.index("macs")]
    logs = np.log1p(np.hstack([by_kind.sum(axis=1), conv_macs]))
    networks = Networks(features, (logs - logs.mean(axis=0)) / logs.std(axis=0), 100, True)
    table = pd.read_csv(DETECTOR_DATA / "energy.csv").pivot(index="model", columns="device")
    devices = {name: costs[models["model"]].to_numpy() for name, costs in table[column].items()}
    yolo = models["family"].str.startswith("yolo")
    medium = models.query("family == 'xiresofa' and scale == 'm' and size == 640").index
    for name, split, metric in (
        ("detectors", _random_split(np.arange(len(models)), 120, 59), "MAPE %"),
        ("yolo", _fixed(np.flatnonzero(~yolo), np.flatnonzero(yolo)), "MAPE %"),
        ("medium", _random_split(medium.to_numpy(), 28, 28), "Spearman"),
    ):
        yield from _each_left_out(name, networks, devices, split, metric)


def all_tasks(data: Path) -> list[Task]:
    return [*hw_nas_bench(data), *help_latency(data), *raspberry_pi(data), *detectors()]
