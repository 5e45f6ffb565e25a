"""Where a network's predicted energy goes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from xiyolo_estimator.estimator import Estimator
from xiyolo_estimator.features import kind_of, op_features
from xiyolo_estimator.op_table import Op, OpTable


@dataclass(frozen=True)
class Explanation:
    """Two ways to split the prediction. `overhead` is the part that no op accounts for."""

    by_stage_mj: dict[str, float]
    """In running order. Where a table names no stages, the size of the map stands in."""
    by_kind_mj: dict[str, float]
    """Largest first."""


def explain(estimator: Estimator, table: OpTable) -> Explanation:
    features = op_features(table)
    (net_mj,) = estimator.energy.predict([features.sum(axis=0)]).tolist()
    ops_mj = (net_mj * estimator.energy.op_shares(features)).tolist()

    def totals(labels: Iterable[str]) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        for label, op_mj in zip(labels, ops_mj, strict=True):
            sums[label] += op_mj
        sums["overhead"] += net_mj - sum(ops_mj)
        return dict(sums)

    by_kind = sorted(totals(map(kind_of, table.ops)).items(), key=lambda item: -item[1])
    return Explanation(totals(_stages(table.ops)), dict(by_kind))


def _stages(ops: Iterable[Op]) -> Iterable[str]:
    maps = "other"
    for op in ops:
        if op.op in ("conv", "upsample") and len(op.out_shape) == 4:
            maps = f"{op.out_shape[3]}x{op.out_shape[2]} maps"
        yield op.stage or maps
