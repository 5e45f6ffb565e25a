"""What a user can tell us about a log that the log does not say itself."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xiyolo_estimator.errors import UsageError
from xiyolo_estimator.tables.units import Unit, find_unit, symbols_of

QUANTITIES = ("time", "power", "current", "voltage", "energy")


def as_texts(given: object) -> list[str]:
    """Of an argument that may be nothing, one name, path or number, or several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(map(str, given))
    return [] if given is None else [str(given)]


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Each field is the `replay` flag of the same name, with its unit added."""

    marks: str | Path | Sequence[str | Path] = ()
    """One file for all logs, or one for each."""
    name: str | Sequence[str] = ()
    """What to call each file's results, in place of its path."""
    offset_s: float = 0.0
    inferences: int | None = None
    gain: float | None = None
    segment: int | None = None
    max_gap_s: float | None = None
    instance: str | int | None = None
    interval_s: float | None = None
    voltage_v: float | None = None
    counter_range: float | None = None
    time_column: str | None = None
    power_column: str | Sequence[str] = ()
    """Several are added up."""
    current_column: str | None = None
    voltage_column: str | None = None
    energy_column: str | None = None
    time_unit: str | None = None
    power_unit: str | None = None
    current_unit: str | None = None
    voltage_unit: str | None = None
    energy_unit: str | None = None

    def __post_init__(self) -> None:
        positive = {
            "inferences": self.inferences,
            "gain": self.gain,
            "segment": self.segment,
            "max-gap": self.max_gap_s,
            "interval": self.interval_s,
            "voltage": self.voltage_v,
            "counter-range": self.counter_range,
        }
        for flag, value in positive.items():
            if value is not None and not 0 < value < 1e20:
                raise UsageError(f"--{flag} must be a number above 0, not {value}.")
        if not math.isfinite(self.offset_s):
            raise UsageError(f"--offset must be a number of seconds, not {self.offset_s}.")
        if sum(bool(self.columns(quantity)) for quantity in ("power", "current", "energy")) > 1:
            raise UsageError("Give only one of --power-column, --current-column, --energy-column.")
        for quantity in QUANTITIES:
            self.unit(quantity)

    @property
    def marks_files(self) -> list[Path]:
        return list(map(Path, as_texts(self.marks)))

    def columns(self, quantity: str) -> list[str]:
        """The names given for a quantity's column."""
        return as_texts(getattr(self, f"{quantity}_column"))

    def unit(self, quantity: str) -> Unit | None:
        """The unit given for a quantity, which overrides the log's own."""
        if (text := getattr(self, f"{quantity}_unit")) is None:
            return None
        unit = find_unit(text)
        if unit is None or unit.quantity != quantity:
            raise UsageError(f"--{quantity}-unit is one of {symbols_of(quantity)}, not {text!r}.")
        return unit
