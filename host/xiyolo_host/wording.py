"""Names and figures as people read them, in a terminal or a report."""

import math
from collections.abc import Sequence

from xiyolo_host.results import Result


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def figure(value: float | None, like: float | None = None) -> str:
    """Four significant digits, or as many decimals as `like` gets."""
    if value is None:
        return ""
    size = abs(value if like is None else like)
    return f"{value:.{max(0, 3 - math.floor(math.log10(size))) if size else 0}f}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def left_out_warning(models: Sequence[str], reason: str) -> str:
    return f"Left out: {some_of(models)}. {reason}"


def ran_on(result: Result) -> str:
    return " ".join(filter(None, (result.delegate, result.precision)))


def energy_text(result: Result) -> str:
    if result.net_mj is None or result.net_mj_high is None:
        return figure(result.net_mj)
    return f"{figure(result.net_mj)} ± {figure(result.net_mj_high - result.net_mj, result.net_mj)}"
