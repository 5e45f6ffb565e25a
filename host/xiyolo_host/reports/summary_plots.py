"""Figures that set results side by side."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from xiyolo_host.analysis.integration import Integral
from xiyolo_host.analysis.trace import Blocks, Trace
from xiyolo_host.reports.accuracy import Entry, pareto_fronts
from xiyolo_host.reports.drawing import COLOURS, Plot, add_legend, is_narrow, shortened
from xiyolo_host.results import Result
from xiyolo_host.wording import energy_text, figure

_BARS_A_PLOT = 60
_NARROW_LABEL = 24
_MOST_LINES = 14
_MOST_NAMED_POINTS = 15
_POINTS_A_LINE = 300


def energy_plots(entries: Sequence[Entry]) -> list[Plot]:
    """Net energy, or total energy where no result has a net one."""
    name = "net_mj" if any(entry.result.net_mj for entry in entries) else "total_mj"
    shown = [entry for entry in entries if getattr(entry.result, name) is not None]
    least_mj: dict[str, float] = {}
    for entry in sorted(shown, key=lambda each: getattr(each.result, name)):
        least_mj.setdefault(entry.result.model, getattr(entry.result, name))
    shown.sort(key=lambda e: (least_mj[e.result.model], e.result.model, e.result.delegate or ""))
    colours = _delegate_colours(entries)
    pages = [shown[first : first + _BARS_A_PLOT] for first in range(0, len(shown), _BARS_A_PLOT)]
    return [_energy_plot(page, number, name, colours) for number, page in enumerate(pages, 1)]


def _energy_plot(entries: Sequence[Entry], number: int, name: str, colours: dict[str, str]) -> Plot:
    results = [entry.result for entry in entries]
    kind = "Net energy per inference" if name == "net_mj" else "Total energy per inference"

    def draw(axes: Axes) -> None:
        bars = axes.barh(
            range(len(results)),
            [getattr(result, name) for result in results],
            xerr=np.array([_error_bar(result, name) for result in results]).T,
            color=[colours[result.delegate or ""] for result in results],
            height=0.65,
            error_kw={"capsize": 2.5, "linewidth": 1},
        )
        texts = [energy_text(r) if name == "net_mj" else figure(r.total_mj) for r in results]
        axes.bar_label(bars, texts, padding=4, fontsize="small")
        labels = [shortened(entry.label) for entry in entries]
        if is_narrow(axes):
            labels = [
                textwrap.fill(label, _NARROW_LABEL, break_on_hyphens=False) for label in labels
            ]
        axes.set_yticks(range(len(results)), labels)
        axes.set(ylim=(len(results) - 0.4, -0.6), xlabel=f"{kind} (mJ)", xmargin=0.18)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        add_legend(axes, *_delegate_key(entries, colours), columns=4)

    more = f", part {number}" if number > 1 else ""
    return Plot(
        f"energy-{number}" if number > 1 else "energy",
        f"Energy by model and delegate{more}",
        f"{kind}, with its 95% interval.",
        0.9 + 0.28 * len(entries),
        0.5 + 0.28 * len(entries),
        draw,
    )


def accuracy_plots(entries: Sequence[Entry], accuracy_name: str) -> list[Plot]:
    shown = [each for each in entries if each.accuracy is not None and each.result.net_mj]
    shown.sort(key=lambda entry: entry.result.net_mj or 0)
    fronts = pareto_fronts(shown)
    on_a_front = {entry.label for front in fronts for entry in front}
    named = [e for e in shown if len(shown) <= _MOST_NAMED_POINTS or e.label in on_a_front]
    numbers = {entry.label: number for number, entry in enumerate(named, 1)}
    colours = _delegate_colours(entries)

    def draw(axes: Axes) -> None:
        for front in fronts:
            points = np.array([(entry.result.net_mj, entry.accuracy) for entry in front])
            axes.step(*points.T, where="post", color="#999999", linewidth=1, zorder=1)
        handles, names = _delegate_key(shown, colours)
        for entry in shown:
            x, y = entry.result.net_mj or 0, entry.accuracy or 0
            colour, is_best = colours[entry.result.delegate or ""], entry.label in on_a_front
            below_mj, above_mj = _error_bar(entry.result, "net_mj")
            axes.plot([x - below_mj, x + above_mj], [y, y], color=colour, linewidth=1)
            marker = axes.plot(x, y, "o", color=colour, mfc=colour if is_best else "white")
            # Numbers, as names would cover each other.
            if number := numbers.get(entry.label):
                axes.annotate(str(number), (x, y), (-4, 5), textcoords="offset points", ha="right")
                handles += marker
                names.append(f"{number}  {shortened(entry.label)}")
        energies_mj = [entry.result.net_mj or 0 for entry in shown]
        if max(energies_mj) > 10 * min(energies_mj) > 0:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        axes.set(xlabel="Net energy per inference (mJ)", ylabel=shortened(accuracy_name))
        axes.margins(0.08)
        axes.grid()
        add_legend(axes, handles, names)

    caption = (
        "Filled points, joined by the line, are the Pareto front: no other result that was "
        "measured in the same way is both cheaper and as accurate. Bars are 95% intervals."
    )
    height_in = max(4.6, 1.5 + 0.19 * len(named))
    return (
        [Plot("accuracy", "Accuracy against energy", caption, height_in, 2.5, draw)]
        if shown
        else []
    )


def cumulative_plots(entries: Sequence[Entry]) -> list[Plot]:
    """Of the sustained runs if there are any, as blocks with rests are not comparable to them."""
    traced = [(entry, entry.result.evidence) for entry in entries if entry.result.evidence]
    sustained = [each for each in traced if each[0].result.conditions.sustained_s]
    marked = [each for each in traced if each[1].blocks]
    chosen = sustained or marked or traced

    def draw(axes: Axes) -> None:
        styles = cycle([(colour, dash) for dash in ("-", "--") for colour in COLOURS])
        lines, names = [], []
        for entry, evidence in chosen[:_MOST_LINES]:
            time_s, energy_j = _cumulative(evidence.trace, evidence.blocks)
            colour, dash = next(styles)
            lines += axes.plot(
                time_s, energy_j, dash, color=colour, marker="o", markevery=[-1], ms=4
            )
            frames = f", {entry.result.inferences:,} frames" if entry.result.inferences else ""
            names.append(f"{shortened(entry.label)}: {figure(energy_j[-1])} J{frames}")
        add_legend(axes, lines, names)
        axes.set(xlabel="Time (s)", ylabel="Energy, idle included (J)", xlim=0, ylim=0)
        axes.grid()

    caption = "Energy from the first sample."
    if marked:
        caption = (
            f"From the first inference to the last{'' if sustained else ', rests included'}, as "
            "the sensor read it: a lagging one reads a little under the table's total. "
            "Read it with the frame counts: a slower model uses less in the same time."
        )
    if len(chosen) > _MOST_LINES:
        caption += f" The first {_MOST_LINES} of {len(chosen)} are shown."
    return [Plot("cumulative", "Cumulative energy", caption, 4.0, 2.2, draw)] if chosen else []


def _cumulative(trace: Trace, blocks: Blocks | None) -> tuple[np.ndarray, np.ndarray]:
    ends_s = (blocks.start_s.min(), blocks.end_s.max()) if blocks else trace.time_s[[0, -1]]
    time_s = np.linspace(ends_s[0], ends_s[1], _POINTS_A_LINE)
    energy_j = Integral(trace).up_to_j(time_s)
    return time_s - time_s[0], energy_j - energy_j[0]


def _error_bar(result: Result, name: str) -> tuple[float, float]:
    value, low, high = (getattr(result, name + end) for end in ("", "_low", "_high"))
    return (0, 0) if low is None or high is None else (value - low, high - value)


def _delegate_colours(entries: Sequence[Entry]) -> dict[str, str]:
    delegates = sorted({entry.result.delegate or "" for entry in entries})
    return dict(zip(delegates, cycle(COLOURS)))


def _delegate_key(entries: Sequence[Entry], colours: dict[str, str]) -> tuple[list[Any], list[str]]:
    delegates = sorted({entry.result.delegate for entry in entries if entry.result.delegate})
    return [Patch(color=colours[name]) for name in delegates], list(map(shortened, delegates))
