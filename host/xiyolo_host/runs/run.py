"""A run's records, gathered one by one: from the agent as it speaks, or from a file."""

from array import array
from dataclasses import dataclass, field
from pathlib import Path

from xiyolo_agent.stream import Record
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.op_table import OpTable
from xiyolo_host.conditions import Conditions

_TOLD_BY_THE_AGENT = (
    *("board", "board_id", "sensor", "cpu_mode"),
    *("runner", "runtime", "threads", "accelerator", "delegated_share"),
)


@dataclass
class Run:
    path: Path
    request: Record = field(default_factory=dict)
    """What the host asked for. Empty in a file that the agent recorded alone."""
    header: Record = field(default_factory=dict)
    plan: Record = field(default_factory=dict)
    time_s: "array[float]" = field(default_factory=lambda: array("d"))
    power_w: "array[float]" = field(default_factory=lambda: array("d"))
    load_starts_s: list[float] = field(default_factory=list)
    cycle_ends_s: list[float] = field(default_factory=list)
    blocks: list[Record] = field(default_factory=list)
    health: list[Record] = field(default_factory=list)
    end: Record = field(default_factory=dict)
    error: Record = field(default_factory=dict)

    def add(self, record: Record) -> None:
        match record["type"]:
            case "power":
                self.time_s.append(record["time_s"])
                self.power_w.append(record["power_w"])
            case "run":
                self.request = self._opening(record, self.request)
            case "header":
                self.header = self._opening(record, self.header)
            case "start":
                self.plan = record
            case "load":
                self.load_starts_s.append(record["time_s"])
            case "cycle":
                self.cycle_ends_s.append(record["time_s"])
            case "block":
                self.blocks.append(record)
            case "health":
                self.health.append(record)
            case "end":
                self.end = record
            case "error":
                self.error = record

    def _opening(self, record: Record, earlier: Record) -> Record:
        if earlier:
            raise XiyoloError(f"{self.path} holds more than one run. Keep each in its own file.")
        return record

    @property
    def op_table(self) -> OpTable | None:
        table = self.request.get("op_table")
        return OpTable.from_json(table) if table else None

    @property
    def conditions(self) -> Conditions:
        return conditions_of(self.header, self.request, self.plan)


def conditions_of(header: Record, request: Record, plan: Record) -> Conditions:
    told: Record = {name: header.get(name) for name in _TOLD_BY_THE_AGENT}
    delegate = header.get("delegate")
    return Conditions(
        **told,
        gain=request.get("gain", 1.0),
        delegate=f"{delegate}+cpu" if header.get("split") else delegate,
        precision=request.get("precision"),
        fps=plan.get("fps"),
        sustained_s=plan.get("sustained_s"),
        simulated=bool(header.get("simulated")),
    )
