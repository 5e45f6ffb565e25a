"""Results to compare and report."""

import json

from tests.shared_data import ROOT
from xiyolo_host.conditions import Conditions
from xiyolo_host.results import Result

GPU_TRACES = ROOT / "data" / "gpu-traces"
RUN_FILE = ROOT / "tests" / "runs" / "format-1.jsonl.gz"


def result_of(model, net_mj, half_width_mj=2.0, **conditions):
    conditions = Conditions(
        **{"board": "VOXL 2", "sensor": "pipe", "delegate": "gpu", "precision": "fp16"} | conditions
    )
    energies = {
        f"{name}{end}": value_mj + sign * half_width_mj
        for name, value_mj in (("net_mj", net_mj), ("total_mj", net_mj + 150))
        for end, sign in (("", 0), ("_low", -1), ("_high", 1))
    }
    return Result(
        model,
        delegate=conditions.delegate,
        precision=conditions.precision,
        simulated=conditions.simulated,
        latency_ms=30.0,
        inferences=500,
        conditions=conditions,
        **energies,
    )


def saved(path, *results, encoding="utf-8"):
    path.write_text(json.dumps([result.to_json() for result in results]), encoding=encoding)
    return path
