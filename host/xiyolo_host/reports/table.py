"""The table of results, as cells for the page and as LaTeX."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from xiyolo_host.reports.accuracy import Entry
from xiyolo_host.results import Result
from xiyolo_host.wording import energy_text, figure, printable, ran_on

WORD_COLUMNS = ("Model", "Ran on", "Notes")
_COLUMNS: dict[str, Callable[[Result], str]] = {
    "Ran on": ran_on,
    "Net (mJ)": energy_text,
    "Total (mJ)": lambda result: figure(result.total_mj),
    "Latency (ms)": lambda result: figure(result.latency_ms),
    "Idle (W)": lambda result: figure(result.idle_power_w),
    "Frames": lambda result: f"{result.inferences:,}" if result.inferences else "",
    "Time (s)": lambda result: figure(None if result.total_mj else result.duration_s),
    "Energy (J)": lambda result: figure(None if result.total_mj else result.energy_j),
    "Mean (W)": lambda result: figure(None if result.total_mj else result.mean_power_w),
}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


def columns_of(entries: Sequence[Entry], accuracy_name: str) -> dict[str, list[str]]:
    """The cells under each heading. A column with nothing in it is left out."""
    columns = {
        "Model": [entry.label for entry in entries],
        **{name: [cell(entry.result) for entry in entries] for name, cell in _COLUMNS.items()},
        accuracy_name: [figure(entry.accuracy) for entry in entries],
        "Notes": ["untrained" if entry.result.untrained else "" for entry in entries],
    }
    return {name: cells for name, cells in columns.items() if any(cells)}


def conditions_of(entries: Sequence[Entry]) -> dict[str, dict[str, list[str]]]:
    """Each known condition's values, the commonest last, with the labels that have them."""
    conditions: dict[str, dict[str, list[str]]] = {}
    for entry in entries:
        for name, value in asdict(entry.result.conditions).items():
            text = f"{value:.4g}" if isinstance(value, float) else str(value or "")
            conditions.setdefault(name, {}).setdefault(text, []).append(entry.label)
    return {
        name: dict(sorted(values.items(), key=lambda each: len(each[1])))
        for name, values in conditions.items()
        if any(values)
    }


def latex_of(columns: dict[str, list[str]]) -> str:
    """A `tabular` for the booktabs package."""
    heading, *rows = (
        " & ".join(printable(cell).translate(_LATEX) for cell in row) + r" \\"
        for row in (columns, *zip(*columns.values(), strict=True))
    )
    alignment = "".join("l" if name in WORD_COLUMNS else "r" for name in columns)
    lines = [
        r"% Needs \usepackage{booktabs}. mJ and ms are for one inference; intervals are 95%.",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
