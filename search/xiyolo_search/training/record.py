"""What a run has done so far. It is kept in its checkpoints and shown to the user."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any


@dataclass
class Epoch:
    """Mean losses, seconds of training, and val scores where the epoch was validated."""

    epoch: int
    losses: dict[str, float] = field(default_factory=dict)
    training_s: float = 0.0
    map50: float | None = None
    map50_95: float | None = None


@dataclass
class Record:
    steps: int
    steps_an_epoch: int
    batch: int
    steps_done: int = 0
    epochs: list[Epoch] = field(default_factory=list)
    kept_epoch: int | None = None  # the one whose weights are the run's model

    @property
    def finished(self) -> bool:
        return self.steps_done == self.steps

    @property
    def kept(self) -> Epoch | None:
        return self.epochs[self.kept_epoch - 1] if self.kept_epoch else None

    @property
    def images_per_s(self) -> float:
        return self.steps_done * self.batch / sum(epoch.training_s for epoch in self.epochs)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Record":
        return replace(cls(**document), epochs=[Epoch(**epoch) for epoch in document["epochs"]])
