"""The experiment's tables."""

from pathlib import Path
from statistics import fmean

import pandas as pd
from scipy.stats import kendalltau, spearmanr

from benchmarks.search.hit_uav.experiment import SHORT_EPOCHS, TRAINING_STEPS, Experiment, record_of
from benchmarks.search.hit_uav.latency import cpu_latencies_ms
from xiyolo_search.evaluation import evaluate
from xiyolo_search.evaluation.tflite_detector import TfliteDetector
from xiyolo_search.export.tflite import export_tflite
from xiyolo_search.networks.checkpoint import MODEL_FILE
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.journal import Journal
from xiyolo_search.search.scaling import SCALE_STEPS, scaled
from xiyolo_search.search.space_features import table_of

_COMMON_CLASSES = 3


def contenders(experiment: Experiment) -> None:
    """Every run that has finished, scored on test as an FP16 .tflite file."""
    runs = {
        name: experiment.run_of(architecture)
        for step in TRAINING_STEPS
        for name, architecture in experiment.contenders(step).items()
    }
    runs = {n: r for n, r in runs.items() if (r / MODEL_FILE).exists() and record_of(r).finished}
    networks = [load_network(run) for run in runs.values()]
    rows = {}
    for name, network, ms in zip(runs, networks, cpu_latencies_ms(networks, 50), strict=True):
        predicted = experiment.predict(network.architecture)
        ap50 = _test_ap50(experiment, runs[name])
        rows[name] = {
            "input": str(network.architecture.size),
            "GMACs": table_of(network.architecture).macs / 1e9,
            "predicted mJ": predicted.net_mj,
            "low": predicted.net_mj_low,
            "high": predicted.net_mj_high,
            "of YOLO12n": predicted.net_mj / experiment.yolo12n_mj,
            "CPU ms": ms,
            "val mAP50": record_of(runs[name]).kept.map50,
            "test mAP50, common": fmean(list(ap50.values())[:_COMMON_CLASSES]),
            "test mAP50": fmean(ap50.values()),
            **ap50,
        }
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


def ranking(experiment: Experiment) -> None:
    table = pd.DataFrame(
        {
            "input": str(genome.size),
            "GMACs": table_of(genome).macs / 1e9,
            "predicted mJ": experiment.predict(genome).net_mj,
            "inherited": inherited,
            "stand-alone": alone,
        }
        for genome, inherited, alone in experiment.ranking()
    )
    print(table.round(3).to_string())
    for column in ("inherited", "GMACs"):
        pair = table[column], table["stand-alone"]
        print(
            f"{column} against stand-alone val mAP50: Spearman {spearmanr(*pair).statistic:.2f}, "
            f"Kendall {kendalltau(*pair).statistic:.2f}"
        )


def scales(experiment: Experiment) -> None:
    for name, steps in SCALE_STEPS.items():
        genome = scaled(experiment.winner, steps)
        record = record_of(experiment.trained(genome, SHORT_EPOCHS))
        print(
            f"XiYOLO-{name} at {genome.size}: predicted {experiment.predict(genome).net_mj:.1f} "
            f"mJ, val mAP50 {record.kept.map50:.3f} after {SHORT_EPOCHS} epochs",
            flush=True,
        )


def global_search(experiment: Experiment) -> None:
    for name, by_stage in (("By stage", True), ("Global", False)):
        outcome = experiment.search(experiment.costs, by_stage)
        print(
            f"{name}: inherited val mAP50 {outcome.winner.accuracy:.4f} at a predicted "
            f"{outcome.winner.net_mj:.2f} mJ, of {len(outcome.scored)} subnets scored"
        )


def _test_ap50(experiment: Experiment, run: Path) -> dict[str, float]:
    def score() -> dict[str, float]:
        network = load_network(run)
        detector = TfliteDetector(export_tflite(network, "fp16"), network.class_names)
        return {c.name: c.ap50 for c in evaluate(detector, experiment.dataset, "test").classes}

    return Journal(run).remember("test-ap50", score)
