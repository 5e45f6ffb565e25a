"""What a user asks of `optimize`, and the folder and machines that its steps share."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from xiyolo_estimator.errors import UsageError
from xiyolo_estimator.regressor import MIN_SAMPLES
from xiyolo_host.optimizing.bench import Bench, Measurements
from xiyolo_host.optimizing.reference import Say
from xiyolo_host.optimizing.searching import SearchOptions
from xiyolo_host.optimizing.turn import OUT_OF_TIME, Turn
from xiyolo_search.datasets import Dataset, load_dataset
from xiyolo_search.networks.checkpoint import MODEL_FILE, read_checkpoint
from xiyolo_search.search.budget import parse_budget
from xiyolo_search.search.journal import Journal, Paused
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import Settings

CANDIDATES = 200
"""How many genomes of the space calibration chooses from."""


@dataclass(frozen=True)
class Request:
    data: Path
    budget: str | float
    size: str | None = None
    """The largest input. By default the images' own, up to 640."""
    space: str = "full"
    base: str | None = None
    """The deepest and widest genome. By default one that suits the budget."""
    samples: int = 20
    supernet_epochs: int = 200
    epochs: int = 100
    """Of fine-tuning the winner, and of training each baseline."""
    baselines: tuple[str, ...] = ()
    search: SearchOptions = field(default_factory=SearchOptions)

    def __post_init__(self) -> None:
        parse_budget(self.budget)
        if not MIN_SAMPLES <= self.samples <= CANDIDATES // 2:
            raise UsageError(f"--samples must be from {MIN_SAMPLES} to {CANDIDATES // 2}.")
        if min(self.epochs, self.supernet_epochs) < 1:
            raise UsageError("--epochs and --supernet-epochs must be 1 or more.")


@dataclass(frozen=True)
class Mission:
    request: Request
    bench: Bench
    out: Path
    turn: Turn = field(default_factory=Turn)
    say: Say = lambda _: None
    progress: Callable[[], AbstractContextManager[Callable[[Record], None] | None]] = nullcontext

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.request.data)

    @property
    def journal(self) -> Journal:
        return Journal(self.out / "cache")

    @property
    def measurements(self) -> Measurements:
        return Measurements(self.bench, self.out / "probes", self.journal, self.turn)

    def train(self, run: Path, epochs: int, trainer: Callable[..., Record]) -> None:
        """Returns once `run` is finished. `trainer` is called only where there may be torch."""
        if self.turn.only == "drone" and _finished(run):
            return
        self.turn.start("gpu")
        settings = Settings(
            epochs, seed=self.request.search.seed, max_minutes=self.turn.minutes_left
        )
        with self.progress() as on_step:
            if not trainer(self.dataset, run, settings, on_step=on_step).finished:
                raise Paused(OUT_OF_TIME)


def _finished(run: Path) -> bool:
    started = (run / MODEL_FILE).exists()
    return started and Record.from_json(read_checkpoint(run).details["record"]).finished
