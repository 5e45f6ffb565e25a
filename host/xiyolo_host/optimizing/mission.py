"""What a user asks of `optimize`, and the folder and machines that its steps share."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from xiyolo_estimator.errors import UsageError
from xiyolo_estimator.files import write_atomically
from xiyolo_estimator.regressor import MIN_SAMPLES
from xiyolo_host.optimizing.bench import Bench, Measurements
from xiyolo_host.optimizing.reference import Say
from xiyolo_host.optimizing.searching import SearchOptions
from xiyolo_host.optimizing.turn import OUT_OF_TIME, Turn
from xiyolo_search.datasets import Dataset, load_dataset
from xiyolo_search.networks.architecture import Architecture
from xiyolo_search.networks.checkpoint import MODEL_FILE, read_checkpoint
from xiyolo_search.search.budget import parse_budget
from xiyolo_search.search.journal import Journal, Paused, fingerprint
from xiyolo_search.training.job import Job, stored_recipe
from xiyolo_search.training.record import Record
from xiyolo_search.training.settings import Settings

CANDIDATES = 200
"""How many genomes of the space calibration chooses from."""
_SAME_WORK = ("network", "data", "images", "epochs", "seed")


@dataclass(frozen=True)
class Request:
    data: Path
    budget: str | float
    size: str | None = None
    """The largest input. By default the images' own, up to 640."""
    space: str | None = None
    """By default that of the supernet in `out`, or else "shape"."""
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
        names = [run_name(baseline).lower() for baseline in self.baselines]
        if len({"supernet", *names}) <= len(names):
            raise UsageError("Each of --baselines needs a name of its own, other than `supernet`.")


def run_name(baseline: str) -> str:
    return Path(baseline).name


@dataclass(frozen=True)
class Mission:
    request: Request
    bench: Bench
    out: Path
    turn: Turn = field(default_factory=Turn)
    say: Say = lambda _: None
    progress: Callable[[], AbstractContextManager[Callable[[Record], None] | None]] = nullcontext

    def __post_init__(self) -> None:
        object.__setattr__(self, "out", Path(self.out))

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.request.data)

    @property
    def journal(self) -> Journal:
        return Journal(self.out / "cache")

    @property
    def supernet(self) -> Path:
        return self.out / "runs" / "supernet"

    @cached_property
    def shared_bench(self) -> Bench:
        """`bench` as the drone's machine has it, as the GPU's may have no devices.toml."""
        device = self.bench.device
        file = self.journal.folder / f"device-{fingerprint(device.name)}.json"
        if self.turn.only != "gpu":
            write_atomically(file, json.dumps(self.bench.device_setup))
        elif file.exists():
            device = replace(device, **json.loads(file.read_bytes()))
        return replace(self.bench, device=device)

    @property
    def measurements(self) -> Measurements:
        return Measurements(self.shared_bench, self.out / "probes", self.journal, self.turn)

    def train(
        self, run: Path, architecture: Architecture, epochs: int, trainer: Callable[..., Record]
    ) -> None:
        """Returns once `run` is finished. `trainer` is called only where there may be torch."""
        settings = Settings(epochs, seed=self.request.search.seed)
        if _holds_finished(run, Job(architecture, {}, self.dataset, settings)):
            return
        self.turn.start("gpu")
        settings = replace(settings, max_minutes=self.turn.minutes_left)
        with self.progress() as on_step:
            if not trainer(self.dataset, run, settings, on_step=on_step).finished:
                raise Paused(OUT_OF_TIME)


def _holds_finished(run: Path, job: Job) -> bool:
    if not (run / MODEL_FILE).exists():
        return False
    checkpoint = read_checkpoint(run)
    recipe = stored_recipe(checkpoint)
    is_same = all(recipe.get(name) == job.recipe[name] for name in _SAME_WORK)
    return is_same and Record.from_json(checkpoint.details["record"]).finished
