"""What a sweep tells of itself as it goes."""

from collections.abc import Callable
from dataclasses import dataclass

from xiyolo_host.results import Result


@dataclass(frozen=True)
class Progress:
    model: str
    models_done: int
    models_in_all: int
    activity: str
    """`setting up` (the device, which `model` then names, and where a build may take minutes),
    `preparing`, `loading`, `cooling`, `measuring` or `done`."""
    estimate: Result | None = None
    """The result so far, or the final one."""


OnProgress = Callable[[Progress], None]
OnActivity = Callable[[str, Result | None], None]
