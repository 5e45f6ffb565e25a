"""The look that the figures share, and their conversion to files."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xiyolo_host.wording import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")
_WIDTH_IN = 9.0
_LONGEST_LABEL = 44
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "xiyolo",
    "pdf.fonttype": 42,
    "font.size": 9,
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
    draw: Callable[[Axes], None]
    margins: dict[str, float] | None = None
    """Fixed margins save measuring the text, which is most of a small figure's cost."""

    def render(self, figure_format: str) -> bytes:
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            # An SVG's viewer has fonts of its own.
            warnings.filterwarnings(
                "ignore", "Glyph .* missing" if figure_format == "svg" else "$^"
            )
            size_in = (_WIDTH_IN, self.height_in)
            figure = Figure(size_in, layout=None if self.margins else "constrained")
            self.draw(figure.subplots(gridspec_kw=self.margins))
            content = io.BytesIO()
            figure.savefig(content, format=figure_format, dpi=200)
        return content.getvalue()


def shortened(label: str) -> str:
    """On one line and cut in the middle, as its end may say that it is simulated."""
    label = printable(" ".join(label.split()))
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"
