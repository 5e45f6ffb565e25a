"""The result of measuring one model, or of replaying one segment of a log."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.conditions import Conditions


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a result was worked out from, kept for plots."""

    trace: Trace
    blocks: Blocks | None = None
    fitted: Trace | None = None
    """The baseline plus the load as the sensor would show it."""
    temperature_time_s: Floats | None = None
    temperature_c: Floats | None = None


@dataclass(frozen=True)
class Result:
    """Energies in mJ are for one inference; intervals are 95%. What is not known is None."""

    model: str
    device: str | None = None
    delegate: str | None = None
    precision: str | None = None
    simulated: bool = False
    run_file: str | None = None
    error: str | None = None

    net_mj: float | None = None
    """Above idle."""
    net_mj_low: float | None = None
    net_mj_high: float | None = None
    total_mj: float | None = None
    """Idle included."""
    total_mj_low: float | None = None
    total_mj_high: float | None = None
    net_power_w: float | None = None
    idle_power_w: float | None = None

    duration_s: float | None = None
    mean_power_w: float | None = None
    energy_j: float | None = None
    """Of the whole trace."""

    inferences: int | None = None
    latency_ms: float | None = None
    latency_p50_ms: float | None = None
    latency_p90_ms: float | None = None
    latency_p99_ms: float | None = None
    peak_memory_mb: float | None = None

    stopped_by: str | None = None
    """`tolerance`, `max-seconds` or `duration`; None for a log, or a run that was cut off."""
    reused: bool = False
    untrained: bool | None = None
    model_sha256: str | None = None
    segment: str | None = None
    """Which part of a log this is, such as `2 of 3` or `armed 1`."""
    source: str | None = None
    """The format, columns and units that a log was read with."""
    conditions: Conditions = field(default_factory=Conditions)
    details: dict[str, Any] = field(default_factory=dict)
    """Further JSON-ready findings: the sensor's response, delegation proof, temperatures."""
    warnings: tuple[str, ...] = ()
    evidence: Evidence | None = field(default=None, repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        """Every field but the evidence, as `--json` prints it."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "evidence"}
        return values | {"conditions": asdict(self.conditions), "warnings": list(self.warnings)}
