"""A device at hand, and the measurements that a search makes on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.samples import Sample
from xiyolo_host.devices.device import Device, find_device
from xiyolo_host.devices.transport import Prompts
from xiyolo_host.estimation.measured import is_split, sample_of
from xiyolo_host.measuring.progress import OnProgress
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.measuring.sweep import measure
from xiyolo_host.optimizing.turn import Turn
from xiyolo_host.results import Result
from xiyolo_search.networks.genome import Genome, format_genome, write_genome
from xiyolo_search.search.journal import Journal, fingerprint

_DEVICE_SETUP = (
    "runner",
    "sensor",
    "gain",
    "threads",
    "cpu_mode",
    "accelerator",
    "external_delegate",
    "external_delegate_options",
)


@dataclass(frozen=True)
class Bench:
    device: Device
    settings: Settings = field(default_factory=Settings)
    prompts: Prompts | None = None
    progress: Callable[[], AbstractContextManager[OnProgress | None]] = nullcontext

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", find_device(self.device))  # a name will do, too

    @property
    def device_setup(self) -> dict[str, Any]:
        """The device's settings that move a result, which how it is reached does not."""
        return {name: getattr(self.device, name) for name in _DEVICE_SETUP}

    @property
    def identity(self) -> tuple[Any, ...]:
        """What a measurement depends on."""
        settings = self.settings
        how = (settings.delegate, settings.precision, settings.fps)
        how_long = (settings.tolerance_percent, settings.max_seconds)
        return (self.device.name, self.device_setup, *how, *how_long)

    def measure(self, model: str | Path, out: Path, **settings: Any) -> Result:
        """Raises XiyoloError if it fails. `settings` replace some of the bench's."""
        changed = replace(self.settings, **settings)
        with self.progress() as show:
            (result,) = measure(
                model, self.device, changed, out=out, prompts=self.prompts, on_progress=show
            )
        if result.error:
            raise XiyoloError(f"Cannot measure {model} on {self.device.name}: {result.error}")
        return result


class Measured(NamedTuple):
    sample: Sample
    device_key: str
    delegate: str
    precision: str
    duration_s: float
    split: bool


@dataclass(frozen=True)
class Measurements:
    """Kept in a journal, so that a machine with no drone can go on from them."""

    bench: Bench
    out: Path
    journal: Journal
    turn: Turn

    def of_genome(self, genome: Genome) -> Measured:
        path = self.out / f"{fingerprint(format_genome(genome))}.toml"
        write_genome(path, genome)
        return self.of_model(str(path), genome)

    def of_model(self, model: str, content: Any, **settings: Any) -> Measured:
        """`content` is whatever tells this model from another of the same name."""

        def work() -> list[Any]:
            self.turn.start("drone")
            result = self.bench.measure(model, self.out, **settings)
            try:
                sample = sample_of(result).to_json()
            except XiyoloError as error:
                raise XiyoloError(f"{model}: {error} Raise --max-seconds.") from error
            if result.net_mj is not None and result.net_mj <= 0:
                raise XiyoloError(f"{model} was lost in the sensor's noise. Raise --max-seconds.")
            key, split = result.conditions.device_key, is_split(result.conditions)
            return [sample, key, result.delegate, result.precision, result.duration_s, split]

        name = f"measured-{fingerprint(self.bench.identity, content)}"
        sample, *rest = self.journal.remember(name, work)
        return Measured(Sample.from_json(sample), *rest)
