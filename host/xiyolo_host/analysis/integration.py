"""Energy as the area under a trace, weighted by time."""

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_host.analysis.trace import Trace

_STRIDE = 16
_PIECE = 2048 * _STRIDE


class Integral:
    """The trapezoid rule from the first sample up to any time.

    Traces can be very long, and fresh memory costs more than arithmetic. So it works in pieces
    that stay in the cache, and keeps the energy up to every sixteenth sample only.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        whole = (len(trace.time_s) - 1) // _STRIDE * _STRIDE
        doubled_j = [np.zeros(1)]
        for first in range(0, whole, _PIECE):
            piece = slice(first, min(first + _PIECE, whole) + 1)
            power_w, steps_s = trace.power_w[piece], np.diff(trace.time_s[piece])
            strides = (each.reshape(-1, _STRIDE) for each in (power_w[1:] + power_w[:-1], steps_s))
            doubled_j.append(np.einsum("ij,ij->i", *strides))
        self._energy_j = np.concatenate(doubled_j).cumsum() / 2
        self.whole_j = float(self.up_to_j(trace.time_s[-1:])[0])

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
