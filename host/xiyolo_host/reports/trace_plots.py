"""A result's power trace, with its blocks and the fitted curve."""

import numpy as np
from matplotlib.axes import Axes

from xiyolo_host.analysis.load import Load
from xiyolo_host.analysis.trace import Floats, Trace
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
                time_s, power_w = _envelope(trace)
                axes.plot(time_s - first_s, power_w, color=colour, linewidth=width, label=name)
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
        axes.legend(handles=handles, loc="lower right", bbox_to_anchor=(1, 0.98), ncols=4)
        axes.set(xlabel="Time (s)", ylabel="Power (W)", xlim=(0, last_s - first_s))

    return Plot(f"trace-{number}", entry.label, _caption(entry), 2.4, draw, _MARGINS)


def _envelope(trace: Trace) -> tuple[Floats, Floats]:
    """The lowest and highest sample in each column of the plot, so that no spike is lost."""
    if len(trace.time_s) <= 2 * _COLUMNS:
        return trace.time_s, trace.power_w
    edges_s = np.linspace(trace.time_s[0], trace.time_s[-1], _COLUMNS, endpoint=False)
    first = np.unique(np.searchsorted(trace.time_s, edges_s))
    ends_w = [extreme.reduceat(trace.power_w, first) for extreme in (np.minimum, np.maximum)]
    return np.repeat(trace.time_s[first], 2), np.ravel(ends_w, order="F")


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
