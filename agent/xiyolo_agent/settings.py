"""What the agent is asked to do: `Setup` holds for a session, `Plan` for one model."""

import random
from typing import Dict, NamedTuple, Optional

from xiyolo_agent.schedule import DEFAULT_BLOCK_S, LEAD_IDLE_S

SHORTEST_BLOCK_S = 1.0
DELEGATES = ("cpu", "gpu", "npu")
CPU_MODES = ("flight", "performance", "keep")
# The NNAPI device that the vendor's own server calls the NPU.
DEFAULT_ACCELERATOR = "libunifiedhal-driver.so2"


class Setup(NamedTuple):
    """None leaves a choice to the agent."""

    delegate: str = "cpu"
    sensor: Optional[str] = None
    runner: Optional[str] = None
    runner_python: Optional[str] = None
    threads: Optional[int] = None
    accelerator: str = DEFAULT_ACCELERATOR
    external_delegate: Optional[str] = None
    external_delegate_options: Optional[Dict[str, str]] = None
    cpu_mode: str = "flight"
    cells: Optional[int] = None
    drone: bool = False
    paced: bool = False


class Plan(NamedTuple):
    max_seconds: float = 60.0
    block_s: float = DEFAULT_BLOCK_S
    seed: int = 0
    fps: Optional[float] = None
    sustained_s: Optional[float] = None


def new_plan(max_seconds: float, fps: Optional[float], sustained_s: Optional[float]) -> Plan:
    """Blocks are shorter than usual if an interval's four cycles would not fit."""
    block_s = max(SHORTEST_BLOCK_S, min(DEFAULT_BLOCK_S, (max_seconds - LEAD_IDLE_S) / 8))
    return Plan(max_seconds, block_s, random.getrandbits(31), fps, sustained_s)
