"""What every runner does. Jitter, pacing and the schedule are the session's, not a runner's."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Callable, List, NamedTuple, Optional, Sequence

from xiyolo_agent.errors import AgentError
from xiyolo_agent.settings import Setup

# Waits up to so many seconds for any of the descriptors, and gives those that are readable.
# Sampling and the safety checks go on inside it, so a runner must never wait in any other way.
Wait = Callable[[float, Sequence[int]], List[int]]

LOAD_TIMEOUT_S = 300.0  # a GPU compiles its kernels first


class UnavailableError(AgentError):
    """This runner cannot do what is asked; another may. The message follows its name."""


def tiny_model(precision: str) -> Path:
    """One convolution, in `fp16` or `int8`, to try a delegate with."""
    return Path(__file__).with_name(f"tiny_{precision}.tflite")


class Loaded(NamedTuple):
    """The proof of where a model runs. What a runner cannot tell is None."""

    latency_ms: float  # of an unbroken loop, once warm
    split: bool = False  # some ops stayed on the CPU
    delegated_share: Optional[float] = None  # of the ops
    refused_ops: Sequence[str] = ()
    outputs: Optional[List[List[Optional[float]]]] = None  # a sample of each, for the host to check


class Block(NamedTuple):
    start_s: float
    end_s: float
    inferences: Optional[int] = None
    latency_ms: Optional[float] = None  # the mean
    latencies_ms: Sequence[float] = ()  # an even sample of them


class Runner(ABC):
    """The constructor probes: it raises UnavailableError if `setup` cannot be run."""

    name: str
    runtime: str  # with its version
    adapter: Optional[str] = None  # which GPU, where a machine may have several

    def __init__(self, setup: Setup, wait: Wait) -> None:
        self.setup = setup
        self.wait = wait

    @abstractmethod
    def load(self, model_path: str) -> Loaded:
        """Start the model and warm it. Raises ModelError if the delegate takes none of it."""

    @abstractmethod
    def run(self, seconds: float, offsets_s: Optional[List[float]]) -> Block:
        """Infer for about that long: back to back, or once at each offset from the start."""

    @abstractmethod
    def peak_memory_mb(self) -> Optional[float]:
        """Of the process that holds the model."""

    @abstractmethod
    def unload(self) -> None:
        """End that process at once, if there is one."""
