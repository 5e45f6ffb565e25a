"""Energy as the area under a trace, weighted by time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from xiyolo_host.analysis.trace import Floats, Trace

_PIECE = 50_000
_STRIDE = 8


class Integral:
    """The trapezoid rule from the first sample up to any time."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.whole_j = float(sum(steps_j.sum() for steps_j in self._pieces()))

    def _pieces(self) -> Iterator[Floats]:
        """The energy of each step, in pieces that stay in the cache: traces can be very long."""
        for first in range(0, len(self._trace.time_s) - 1, _PIECE):
            piece = slice(first, first + _PIECE + 1)
            power_w = self._trace.power_w[piece]
            yield (power_w[1:] + power_w[:-1]) * np.diff(self._trace.time_s[piece]) / 2

    @cached_property
    def _energy_j(self) -> Floats:
        """Up to every eighth sample, as fresh memory costs more than adding the rest each time."""
        sums_j = [
            np.add.reduceat(each, np.arange(0, len(each), _STRIDE)) for each in self._pieces()
        ]
        return np.concatenate([[0], *sums_j]).cumsum()

    def up_to_j(self, time_s: Floats) -> Floats:
        times, powers = self._trace.time_s, self._trace.power_w
        time_s = np.clip(time_s, times[0], times[-1])
        before = np.searchsorted(times, time_s, side="right") - 1
        since = np.minimum((before - before % _STRIDE)[:, None] + range(_STRIDE), before[:, None])
        since_w = np.c_[powers[since], np.interp(time_s, times, powers)]
        return self._energy_j[before // _STRIDE] + np.trapezoid(
            since_w, np.c_[times[since], time_s]
        )

    def means(self, edges_s: Floats) -> Trace:
        """The mean power between each pair of edges, stamped at its middle."""
        power_w = np.diff(self.up_to_j(edges_s)) / np.diff(edges_s)
        return Trace((edges_s[1:] + edges_s[:-1]) / 2, power_w)
