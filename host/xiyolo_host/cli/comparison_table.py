"""Printing comparisons for people."""

from collections.abc import Sequence

from xiyolo_host.cli import console
from xiyolo_host.comparison import Comparison, Ratio
from xiyolo_host.results import Result
from xiyolo_host.wording import energy_text, figure, printable


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    lines = [f"Baseline {comparisons[0].baseline_label}: {_figures(comparisons[0].baseline)}"]
    for each in sorted(comparisons, key=lambda each: each.ratio.value):
        ratios = {
            "net": each.ratio if each.measure == "net_mj" else None,
            "total": each.total_ratio,
            "power": each.ratio if each.measure == "mean_power_w" else None,
            "latency": each.latency_ratio,
        }
        lines += ["", f"{each.label}: {each.verdict}", f"  {_figures(each.result)}"]
        lines.append("  " + ", ".join(f"{name} {_times(r)}" for name, r in ratios.items() if r))
        lines += [
            f"  {name}: {own}, where the baseline has {other}"
            for name, (other, own) in each.differences.items()
        ]
    if any(each.detectable is not None for each in comparisons):
        lines += ["", "mJ and ms are for one inference. Net is above idle. Intervals are 95%."]
    console.stdout.print(printable("\n".join(lines)), soft_wrap=True)


def _figures(result: Result) -> str:
    parts = {
        "mJ net": energy_text(result),
        "mJ total": figure(result.total_mj),
        "ms": figure(result.latency_ms),
        "W mean": figure(result.mean_power_w if result.total_mj is None else None),
    }
    return ", ".join(f"{text} {unit}" for unit, text in parts.items() if text)


def _times(ratio: Ratio) -> str:
    ends = [figure(end, ratio.value) for end in (ratio.low, ratio.high) if end is not None]
    return f"{figure(ratio.value)}x" + (f" ({' to '.join(ends)})" if ends else "")
