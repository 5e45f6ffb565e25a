"""The look that the figures share, and their conversion to files."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, cast

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xiyolo_host.wording import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")
PAGE_WIDTH_IN = 9.0
_NARROW_IN = 6.5
_PIXELS_WIDE = 1800
_LONGEST_LABEL = 44
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "xiyolo",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its file."""
    title: str
    caption: str
    height_in: float
    narrow_height_in: float
    """In a paper's column, without the legend that then goes below."""
    draw: Callable[[Axes], None]
    margins: dict[str, float] | None = None
    """At the page's width. They save measuring the text, which is most of a small figure's cost."""

    def figure(self, width_in: float = PAGE_WIDTH_IN) -> Figure:
        margins = self.margins if width_in == PAGE_WIDTH_IN else None
        height_in = self.narrow_height_in if width_in < _NARROW_IN else self.height_in
        with _styled(width_in):
            figure = Figure((width_in, height_in), layout=None if margins else "constrained")
            self.draw(figure.subplots(gridspec_kw=margins))
        return figure

    def render(self, figure_format: str, width_in: float = PAGE_WIDTH_IN) -> bytes:
        with _styled(width_in), warnings.catch_warnings():
            if figure_format == "svg":  # whose viewer has fonts of its own
                warnings.filterwarnings("ignore", "Glyph .* missing")
            content = io.BytesIO()
            dpi = _PIXELS_WIDE / min(width_in, PAGE_WIDTH_IN)
            self.figure(width_in).savefig(content, format=figure_format, dpi=dpi)
        return content.getvalue()


def _styled(width_in: float) -> AbstractContextManager[None]:
    return style.context(["default", _STYLE | {"font.size": 8 if width_in < _NARROW_IN else 9}])


def is_narrow(axes: Axes) -> bool:
    return _figure_of(axes).get_figwidth() < _NARROW_IN


def add_legend(axes: Axes, handles: list[Any], names: list[str], columns: int = 1) -> None:
    """Beside the axes or, where there is no room, below them in `columns`."""
    if handles and is_narrow(axes):
        figure = _figure_of(axes)
        names = [textwrap.fill(name, round(14 * figure.get_figwidth())) for name in names]
        lines = sum(name.count("\n") + 1 for name in names)
        figure.set_figheight(figure.get_figheight() + 0.16 * math.ceil(lines / columns))
        figure.legend(handles, names, loc="outside lower left", ncols=columns, fontsize=7)
    elif handles:
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def shortened(label: str) -> str:
    """On one line and cut in the middle, as its end may say that it is simulated."""
    label = printable(" ".join(label.split()))
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"
