"""The load as a signal: 1 while the model runs, 0 while it rests."""

from dataclasses import dataclass

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.trace import Blocks

MANY_SPANS = 4
"""From this many on, what recurs in every span can be told from what happens once."""


@dataclass(frozen=True, eq=False)
class Load:
    """Spans that do not touch, each with the share of it in which the model ran."""

    start_s: Floats
    end_s: Floats
    duty: Floats

    @classmethod
    def of(cls, blocks: Blocks, shortest_gap_s: float) -> "Load":
        """Join blocks that are less than `shortest_gap_s` apart, such as single inferences."""
        is_first = np.append(True, blocks.start_s[1:] - blocks.end_s[:-1] >= shortest_gap_s)
        first = np.flatnonzero(is_first)
        start_s, end_s = blocks.start_s[first], np.maximum.reduceat(blocks.end_s, first)
        busy_s = np.add.reduceat(blocks.end_s - blocks.start_s, first)
        return cls(start_s, end_s, busy_s / (end_s - start_s))

    def __len__(self) -> int:
        return len(self.start_s)

    @property
    def typical_span_s(self) -> float:
        return float(np.median(self.end_s - self.start_s))

    def busy_s(self, time_s: Floats) -> Floats:
        """How long the model has run, up to each time."""
        after = np.cumsum(self.duty * (self.end_s - self.start_s))
        before = np.append(0.0, after[:-1])
        return np.interp(time_s, _weave(self.start_s, self.end_s), _weave(before, after))

    def lagged(self, time_s: Floats, tau_s: float) -> Floats:
        """The load through a first-order lag."""
        # What each span leaves in the filter, summed in logarithms so that nothing overflows.
        gained = -self.duty * np.expm1((self.start_s - self.end_s) / tau_s)
        age = (self.end_s - self.end_s[0]) / tau_s
        at_end = np.exp(np.logaddexp.accumulate(np.log(gained) + age) - age)
        gaps_s = self.start_s[1:] - self.end_s[:-1]
        at_start = np.append(0.0, at_end[:-1] * np.exp(-gaps_s / tau_s))
        edges_s = _weave(self.start_s, self.end_s)
        edge = np.maximum(np.searchsorted(edges_s, time_s) - 1, 0)
        aim = _weave(self.duty, np.zeros(len(self)))[edge]
        since_s = np.maximum(time_s - edges_s[edge], 0)
        return aim + (_weave(at_start, at_end)[edge] - aim) * np.exp(-since_s / tau_s)


def _weave(even: Floats, odd: Floats) -> Floats:
    woven = np.empty(2 * len(even))
    woven[0::2], woven[1::2] = even, odd
    return woven
