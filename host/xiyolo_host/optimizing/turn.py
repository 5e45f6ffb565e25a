"""What this run of a long job may do: the drone's steps, the GPU's, or both, and for how long."""

import time
from math import inf

from xiyolo_estimator.errors import UsageError
from xiyolo_search.search.journal import Paused

OUT_OF_TIME = "Out of time. Repeat the command to go on."


class Turn:
    """Each step asks before it starts, and `Paused` is raised if it must wait for another turn."""

    def __init__(self, only: str | None = None, max_minutes: float | None = None) -> None:
        if only not in (None, "drone", "gpu"):
            raise UsageError(f"--only is drone or gpu, not {only!r}.")
        if max_minutes is not None and not 0 < max_minutes < inf:
            raise UsageError(f"--max-minutes must be above 0, not {max_minutes}.")
        self.only = only
        self._deadline_s = None if max_minutes is None else time.monotonic() + 60 * max_minutes
        self._started = False

    def start(self, needs: str) -> None:
        if self.only not in (None, needs):
            raise Paused(
                f"The next step needs the {needs.replace('gpu', 'GPU')}. Take the --out folder to "
                f"that machine, and repeat the command there with --only {needs}."
            )
        # The first step always runs, so that no limit is too short to make progress.
        if self._started and self._deadline_s and time.monotonic() > self._deadline_s:
            raise Paused(OUT_OF_TIME)
        self._started = True

    @property
    def minutes_left(self) -> float | None:
        return self._deadline_s and max((self._deadline_s - time.monotonic()) / 60, 1e-6)
