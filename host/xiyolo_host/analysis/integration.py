"""Energy as the area under a trace, weighted by time."""

import numpy as np

from xiyolo_host.analysis.trace import Floats, Trace


class Integral:
    """The trapezoid rule from the first sample up to any time."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        # In place, as a trace may hold ten million samples.
        self._energy_j = np.zeros(len(trace.time_s))
        steps = self._energy_j[1:]
        np.add(trace.power_w[1:], trace.power_w[:-1], out=steps)
        steps *= np.diff(trace.time_s)
        steps /= 2
        np.cumsum(steps, out=steps)

    @property
    def whole_j(self) -> float:
        return float(self._energy_j[-1])

    def up_to_j(self, time_s: Floats) -> Floats:
        times, powers = self._trace.time_s, self._trace.power_w
        time_s = np.clip(time_s, times[0], times[-1])
        before = np.searchsorted(times, time_s, side="right") - 1
        mean_w = (powers[before] + np.interp(time_s, times, powers)) / 2
        return self._energy_j[before] + mean_w * (time_s - times[before])

    def means(self, edges_s: Floats) -> Trace:
        """The mean power between each pair of edges, stamped at its middle."""
        power_w = np.diff(self.up_to_j(edges_s)) / np.diff(edges_s)
        return Trace((edges_s[1:] + edges_s[:-1]) / 2, power_w)
