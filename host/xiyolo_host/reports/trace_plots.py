"""A result's power trace, with its blocks and the fitted curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.trace import Trace
from xiyolo_host.reports.accuracy import Entry
from xiyolo_host.reports.drawing import COLOURS, Plot
from xiyolo_host.results import Evidence

_COLUMNS = 1000
_MARGINS = {"left": 0.08, "right": 0.93, "bottom": 0.19, "top": 0.88}


def trace_plot(entry: Entry, evidence: Evidence, number: int) -> Plot:
    first_s, last_s = evidence.trace.time_s[[0, -1]]

    def draw(axes: Axes) -> None:
        measured = "simulated" if entry.result.simulated else "measured"
        for trace, name, colour, width in (
            (evidence.trace, measured, COLOURS[0], 1.2),
            (evidence.fitted, "fitted", COLOURS[5], 0.8),
        ):
            if trace:
                _draw_power(axes, trace, first_s, color=colour, linewidth=width, label=name)
        if evidence.blocks:
            load = Load.of(evidence.blocks, (last_s - first_s) / _COLUMNS)
            spans_s = list(zip(load.start_s - first_s, load.end_s - load.start_s, strict=True))
            across = axes.get_xaxis_transform()
            axes.broken_barh(spans_s, (0, 1), transform=across, color="#e9eef3", label="load")
        handles = axes.get_legend_handles_labels()[0]
        if evidence.temperature_time_s is not None and evidence.temperature_c is not None:
            right = axes.twinx()
            time_s = evidence.temperature_time_s - first_s
            handles += right.plot(
                time_s, evidence.temperature_c, ":", c="#555", label="temperature"
            )
            right.set(ylabel="°C")
        tight: Any = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 0.9}
        axes.legend(
            handles=handles,
            loc="lower right",
            bbox_to_anchor=(1, 0.98),
            ncols=4,
            borderaxespad=0.2,
            **tight,
        )
        axes.set(xlabel="Time (s)", ylabel="Power (W)", xlim=(0, last_s - first_s))

    return Plot(f"trace-{number}", entry.label, _caption(entry), 2.4, 1.9, draw, _MARGINS)


def _draw_power(axes: Axes, trace: Trace, first_s: float, **line: Any) -> None:
    """A fast meter as its mean, within a band from its lowest to its highest sample."""
    if len(trace.time_s) > 2 * _COLUMNS:
        edges_s = np.linspace(trace.time_s[0], trace.time_s[-1], _COLUMNS, endpoint=False)
        first = np.unique(np.searchsorted(trace.time_s, edges_s))
        low_w, high_w = (end.reduceat(trace.power_w, first) for end in (np.minimum, np.maximum))
        mean_w = np.add.reduceat(trace.power_w, first) / np.diff(first, append=len(trace.time_s))
        trace = Trace(trace.time_s[first], mean_w)
        axes.fill_between(
            trace.time_s - first_s, low_w, high_w, color=line["color"], alpha=0.3, lw=0.4, zorder=2
        )
        line["linewidth"] = 0.6
    axes.plot(trace.time_s - first_s, trace.power_w, **line)


def _caption(entry: Entry) -> str:
    result = entry.result
    parts = [f"Read as {result.source.rstrip('.')}."] if result.source else []
    if response := result.details.get("sensor_response"):
        names = {"window_s": "a moving mean", "tau_s": "a lag", "delay_s": "a delay"}
        found = [
            f"{name} of {response[key]:z.2f} s" for key, name in names.items() if key in response
        ]
        parts.append(f"The sensor shows {' and '.join(found)}.")
    return " ".join(parts)
