"""An energy budget as people write it, and the limits that a network must keep to."""

import re
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from xiyolo_estimator.errors import UsageError
from xiyolo_estimator.estimator import Prediction
from xiyolo_estimator.samples import Sample

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)"
_ABSOLUTE = re.compile(rf"({_NUMBER})\s*(m?j)?", re.IGNORECASE)
_RELATIVE = re.compile(rf"({_NUMBER})\s*([x\u00d7%])\s*:\s*(\S.*)", re.IGNORECASE)


class Budget(NamedTuple):
    """Net mJ an inference or, given a `reference` model, a multiple of that model's."""

    amount: float
    reference: str | None = None


@dataclass(frozen=True)
class Limits:
    energy_mj: float
    latency_ms: float | None = None
    memory_mb: float | None = None


def parse_budget(budget: str | float) -> Budget:
    """`12`, `12mJ`, `0.012J`, `0.5x:yolo12n` or `50%:yolo12n`.

    An amount that nothing can meet, such as 0, is refused later, when the least is known.
    """
    text = str(budget).strip()
    if match := _ABSOLUTE.fullmatch(text):
        return Budget(float(match[1]) * (1000 if match[2] in ("j", "J") else 1))
    if match := _RELATIVE.fullmatch(text):
        return Budget(float(match[1]) / (100 if match[2] == "%" else 1), match[3])
    raise UsageError(
        f"{text!r} is not a budget. Write net mJ an inference, as 12.5, or a multiple of a "
        "model's, as 0.5x:yolo12n."
    )


def rounded_up(value: float) -> float:
    """To three figures, so that the number printed is itself feasible."""
    step = 10.0 ** (floor(log10(value)) - 2)
    return ceil(value / step) * step


def energy_source(energy: Sample | Prediction) -> str:
    if isinstance(energy, Sample):
        return "simulated" if energy.simulated else "measured"
    return "predicted from simulated samples" if energy.simulated else "predicted"
