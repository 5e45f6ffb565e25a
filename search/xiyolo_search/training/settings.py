"""What a user chooses about a training run, and the schedule that follows from it."""

import math
from dataclasses import dataclass

from xiyolo_estimator.errors import UsageError

WARM_UP_SHARE = 0.05
DECAY_SHARE = 0.7
MOSAIC_SHARE = 0.8
AVERAGED_SHARE = 0.03
MOST_VALIDATIONS = 10
LARGEST_BATCH = 8192
FEWEST_STEPS_A_VALIDATION = 500


@dataclass(frozen=True)
class Settings:
    """`batch` counts the images of a step over all processes; by default the data decide it."""

    epochs: int = 100
    batch: int | None = None
    learning_rate: float = 0.03
    seed: int = 0
    max_minutes: float | None = None

    def __post_init__(self) -> None:
        for name in ("epochs", "batch", "learning_rate", "max_minutes"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be above 0, not {value}.")
        if (self.batch or 0) > LARGEST_BATCH:
            raise UsageError(f"--batch must be at most {LARGEST_BATCH}, not {self.batch}.")
        if self.seed < 0:
            raise UsageError(f"--seed must be 0 or more, not {self.seed}.")


DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True)
class Schedule:
    """Every phase is a share of the run, so ten epochs of a small set behave as a long run does."""

    epochs: int
    batch: int
    steps_an_epoch: int

    @classmethod
    def of(cls, epochs: int, batch: int | None, images: int, processes: int) -> "Schedule":
        # Small sets need many steps more than they need smooth gradients.
        usual_batch = 8 if images < 8_000 else 16 if images < 32_000 else 32
        batch = batch or usual_batch * processes
        if batch % processes or batch < 2 * processes:
            raise UsageError(
                f"--batch {batch} must give each of {processes} process(es) the same number of "
                "images, and at least the 2 that BatchNorm needs."
            )
        return cls(epochs, batch, math.ceil(images / batch))

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_an_epoch

    def rate_factor(self, step: int) -> float:
        """Rises, holds, then falls in a line towards zero."""
        rising = (step + 1) / (WARM_UP_SHARE * self.steps)
        return min(rising, 1.0, (1 - step / self.steps) / DECAY_SHARE)

    def average_weight(self, step: int) -> float:
        """What this step's weights add to the moving average, which spans a share of the run."""
        return 1 / (1 + AVERAGED_SHARE * step)

    def has_mosaic(self, step: int) -> bool:
        return step < MOSAIC_SHARE * self.steps

    def validates_after(self, epoch: int) -> bool:
        """Epochs count from 1, and the last is always validated."""
        gap = max(self.epochs / MOST_VALIDATIONS, FEWEST_STEPS_A_VALIDATION / self.steps_an_epoch)
        gap = math.ceil(gap)
        return epoch == self.epochs or (epoch % gap == 0 and self.epochs - epoch >= gap / 2)
