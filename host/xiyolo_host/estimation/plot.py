"""The plot of predicted against measured energy."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from xiyolo_estimator.files import write_atomically
from xiyolo_estimator.validation import HeldOut


def plot_held_out(held_out: HeldOut, simulated: bool, path: Path) -> None:
    """Writes a PNG."""
    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.subplots()
    predicted = held_out.predicted
    reach = [predicted - held_out.low, held_out.high - predicted]
    axes.errorbar(held_out.measured, predicted, reach, fmt="o", label="with its 90% interval")
    values = [*held_out.measured, *predicted]
    limits = min(values) / 1.5, max(values) * 1.5
    axes.plot(limits, limits, color="grey", linewidth=1, label="exact")
    axes.set(
        xscale="log",
        yscale="log",
        xlim=limits,
        ylim=limits,
        xlabel=f"{'Simulated' if simulated else 'Measured'} net energy, mJ an inference",
        ylabel="Predicted from the other models, mJ",
        title=f"{held_out.method.capitalize()} error: {held_out.mean_error_percent:.1f}%"
        + (" (simulated)" if simulated else ""),
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.legend(loc="upper left")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    write_atomically(path, image.getvalue())
