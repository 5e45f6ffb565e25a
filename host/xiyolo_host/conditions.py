"""The conditions of a measurement, and the one check of whether two are alike."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

# These follow from the model, so they differ between the models of one sweep.
_OF_THE_MODEL = ("delegated_share",)


@dataclass(frozen=True)
class Conditions:
    """Everything but the model that moves a result. What is not known is None."""

    board: str | None = None
    board_id: str | None = None
    """Tells two boards of one kind apart."""
    sensor: str | None = None
    gain: float = 1.0
    delegate: str | None = None
    """Where the work really ran: `cpu`, `gpu`, `npu`, or `gpu+cpu` for a split graph."""
    delegated_share: float | None = None
    accelerator: str | None = None
    precision: str | None = None
    runner: str | None = None
    runtime: str | None = None
    threads: int | None = None
    cpu_mode: str | None = None
    fps: float | None = None
    """The pace of inference; None is flat out."""
    sustained_s: float | None = None
    """The length of one unbroken load; None is the usual short blocks."""
    simulated: bool = False

    def differences(
        self, other: "Conditions", *, apart_from: Collection[str] = ()
    ) -> dict[str, tuple[Any, Any]]:
        """What keeps two results from being compared, pooled or reused, with both values."""
        theirs = asdict(other)
        return {
            name: (value, theirs[name])
            for name, value in asdict(self).items()
            if value != theirs[name] and name not in apart_from and name not in _OF_THE_MODEL
        }

    @property
    def device_key(self) -> str:
        """A label that two results share exactly when they have no `differences`."""
        return ", ".join(
            f"{name}={value}"
            for name, value in asdict(self).items()
            if value is not None and name not in _OF_THE_MODEL
        )
