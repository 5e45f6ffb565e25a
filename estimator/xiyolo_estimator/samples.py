"""A measured network, as the estimator takes it."""

from dataclasses import dataclass, fields
from typing import Any

from xiyolo_estimator.op_table import OpTable

_SDS_ACROSS_95_PERCENT = 2 * 1.96
_WIDEST_RELATIVE_SD = 1e6  # such a sample counts for nothing, and its square is still finite


@dataclass(frozen=True)
class Sample:
    """Energy is above idle, for one inference. The low and high ends are of a 95% interval."""

    model: str
    table: OpTable
    net_mj: float
    latency_ms: float | None = None
    net_mj_low: float | None = None
    net_mj_high: float | None = None
    simulated: bool = False

    @property
    def relative_sd(self) -> float:
        if self.net_mj_low is None or self.net_mj_high is None:
            return 0.0
        sd_mj = abs(self.net_mj_high - self.net_mj_low) / _SDS_ACROSS_95_PERCENT
        return min(sd_mj / self.net_mj, _WIDEST_RELATIVE_SD)

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"table": self.table.to_json()}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Sample":
        values: dict[str, Any] = document | {"table": OpTable.from_json(document["table"])}
        return cls(**values)
