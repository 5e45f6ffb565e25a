"""What every reader gives: a log's samples as they stand in the file, and how they were read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.trace import Blocks


class NotALogError(XiyoloError):
    """The file holds no power readings at all, so a folder's reader may pass over it."""


@dataclass(frozen=True)
class Clock:
    """Where a log's time 0 lies."""

    origin_s: float = 0.0
    """In the time column's own seconds. Unix times are counted from the first sample."""
    date_s: float | None = None
    """In seconds since 1970 (or since midnight, where there is only a time of day)."""


@dataclass(eq=False)
class Log:
    time_s: Floats
    readings: Floats
    """Watts, or a counter's joules. NaN where a row had none."""
    source: str
    """The format, columns and units, in words."""
    sensor: str
    clock: Clock = field(default_factory=Clock)
    is_counter: bool = False
    arming: list[tuple[float, bool]] = field(default_factory=list)
    """Each time at which a vehicle said whether it was armed."""
    blocks: Blocks | None = None
    """The log's own marks."""
    details: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def choose_instance(
    path: Path, found: Collection[str], wanted: str | int | None, plural: str, flag: str
) -> str:
    """Which of a log's batteries, GPUs or channels to read. They are never merged."""
    listing = ", ".join(sorted(found))
    if wanted is None and len(found) != 1:
        raise XiyoloError(f"{path} holds {len(found)} {plural}: {listing}. Choose one with {flag}.")
    if wanted is not None and str(wanted) not in found:
        raise XiyoloError(f"{flag} {wanted} is not among the {plural} in {path}: {listing}.")
    return next(iter(found)) if wanted is None else str(wanted)
