"""What to measure. How to use the board is `Device`'s business."""

import math
from dataclasses import dataclass
from pathlib import Path

from xiyolo_agent.settings import DELEGATES
from xiyolo_estimator.errors import UsageError
from xiyolo_search.export.tflite import PRECISIONS
from xiyolo_search.networks.size import parse_size

DEFAULT_OUT = "xiyolo-runs"
_RANGES = {
    "tolerance_percent": (0.01, 100.0),
    "max_seconds": (1.0, 86400.0),
    "duration_s": (1.0, 86400.0),
    "fps": (0.1, 1000.0),
}


@dataclass(frozen=True)
class Settings:
    delegate: str = "cpu"
    precision: str | None = None
    """For models that we export. None is fp16, or int8 on an NPU that refuses fp16."""
    tolerance_percent: float = 5.0
    max_seconds: float = 300.0
    fps: float | None = None
    duration_s: float | None = None
    """One unbroken load of this length, in place of blocks and a tolerance."""
    data: str | Path | None = None
    """A data set that gives untrained models their classes and size."""
    size: str | None = None

    def __post_init__(self) -> None:
        if self.delegate not in DELEGATES:
            raise UsageError(f"The delegate must be one of {', '.join(DELEGATES)}.")
        if self.precision not in (None, *PRECISIONS):
            raise UsageError(f"The precision must be one of {', '.join(PRECISIONS)}.")
        if self.size is not None:
            parse_size(self.size)
        for name, (lowest, highest) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and lowest <= value <= highest):
                flag = name.removesuffix("_percent").removesuffix("_s").replace("_", "-")
                raise UsageError(f"--{flag} must be from {lowest:g} to {highest:g}, not {value:g}.")
