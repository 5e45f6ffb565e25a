"""One self-contained HTML page, and its figures and tables as files for a paper."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from mimetypes import types_map
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_estimator.files import write_atomically
from xiyolo_host.comparison import following_the_model
from xiyolo_host.reports import summary_plots, table
from xiyolo_host.reports.accuracy import Entry, match_scores
from xiyolo_host.reports.drawing import PAGE_WIDTH_IN, Plot
from xiyolo_host.reports.labels import labels_of
from xiyolo_host.reports.trace_plots import trace_plot
from xiyolo_host.results import Result
from xiyolo_host.tables import csv_text, results_frame
from xiyolo_host.wording import printable, some_of

MOST_RESULTS = 2000
_FORMATS = ("svg", "png", "pdf")
_WIDTHS_IN = (2.5, 20)
_SIGNATURE = b'<meta name="generator" content="XiYOLO">'


@dataclass(frozen=True)
class Report:
    path: Path
    exported: list[Path]
    warnings: list[str]


def write_report(
    results: Sequence[Result],
    out: str | Path,
    *,
    title: str = "Energy report",
    accuracy: Mapping[str, float] | None = None,
    accuracy_name: str = "mAP",
    export: str | Path | None = None,
    figure_format: str = "svg",
    width_in: float = PAGE_WIDTH_IN,
    overwrite: bool = False,
) -> Report:
    """Write the page, and into the folder `export` each figure and table.

    `accuracy` maps models to their scores. `width_in` is that of the exported figures. No file but
    an earlier report is replaced, unless `overwrite` is set.
    """
    out, entries = Path(out), _entries(results, accuracy or {})
    _check_request(out, figure_format, width_in)
    if not overwrite and out.is_file() and not _is_report(out):
        raise XiyoloError(f"{out} is not an earlier report. Choose another name, or --overwrite.")
    overviews, traces = _plots(entries, accuracy_name)
    columns = table.columns_of(entries, accuracy_name)
    frame = results_frame(entry.result for entry in entries)
    if accuracy:
        frame["accuracy"] = [entry.accuracy for entry in entries]
    tables = {"results.csv": csv_text(frame), "results.tex": table.latex_of(columns)}
    contents = {name: text.encode(errors="replace") for name, text in tables.items()}
    plots = {f"{plot.name}.{figure_format}": plot for plot in (*overviews, *traces)}
    exported = [Path(export, name) for name in (*plots, *tables)] if export else []
    if not overwrite and (taken := [path for path in exported if path.exists()]):
        raise XiyoloError(f"{taken[0]} exists already. Choose another folder, or --overwrite.")

    contents |= {f"{plot.name}.svg": plot.render("svg") for plot in plots.values()}
    warnings = _unscored(entries) if accuracy else []
    page = _page(
        title=title,
        entries=entries,
        columns=columns,
        word_columns=table.WORD_COLUMNS,
        conditions=table.conditions_of(entries),
        unlike=_unlike(entries),
        overviews=overviews,
        traces=traces,
        failed=[result for result in results if result.error],
        warnings=warnings,
        uris={name: _data_uri(name, content) for name, content in contents.items()},
    )
    write_atomically(out, page)
    is_as_on_the_page = (figure_format, width_in) == ("svg", PAGE_WIDTH_IN)
    for path in exported:
        if path.name in plots and not is_as_on_the_page:
            contents[path.name] = plots[path.name].render(figure_format, width_in)
        write_atomically(path, contents[path.name])
    if not (export or is_as_on_the_page):
        warnings.append("--format and --width are for the figures of --export DIR. Add it.")
    return Report(out, exported, warnings)


def report_figures(
    results: Sequence[Result],
    *,
    width_in: float = PAGE_WIDTH_IN,
    accuracy: Mapping[str, float] | None = None,
    accuracy_name: str = "mAP",
) -> dict[str, Figure]:
    """The report's figures, by the names of their files, to change and save yourself."""
    overviews, traces = _plots(_entries(results, accuracy or {}), accuracy_name)
    return {plot.name: plot.figure(width_in) for plot in (*overviews, *traces)}


def _plots(entries: Sequence[Entry], accuracy_name: str) -> tuple[list[Plot], list[Plot]]:
    overviews = [
        *summary_plots.energy_plots(entries),
        *summary_plots.accuracy_plots(entries, accuracy_name),
        *summary_plots.cumulative_plots(entries),
    ]
    traces = [
        trace_plot(entry, entry.result.evidence, number)
        for number, entry in enumerate(entries, 1)
        if entry.result.evidence
    ]
    return overviews, traces


def _check_request(out: Path, figure_format: str, width_in: float) -> None:
    if (suffix := out.suffix.lower().lstrip(".")) in _FORMATS:
        raise UsageError(
            f"--out is an HTML page, not {out}. For figures, give --export DIR --format {suffix}."
        )
    if figure_format not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(f"--format is one of {', '.join(_FORMATS)}, not {figure_format!r}.")
    if not _WIDTHS_IN[0] <= width_in <= _WIDTHS_IN[1]:
        raise UsageError(
            f"--width must be {_WIDTHS_IN[0]} to {_WIDTHS_IN[1]} inches, not {width_in:.3g}. "
            "Other units go after the number, as in 85mm."
        )


def _entries(results: Sequence[Result], accuracy: Mapping[str, float]) -> list[Entry]:
    good = [result for result in results if not result.error]
    if not good:
        causes = "".join(f" {result.error}" for result in results[:3])
        raise XiyoloError(f"There is no result to report.{causes}")
    if len(good) > MOST_RESULTS:
        raise UsageError(f"A report takes up to {MOST_RESULTS} results, not {len(good)}.")
    return match_scores(labels_of(good), good, accuracy)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(200)
    return not start or _SIGNATURE in start


def _unlike(entries: Sequence[Entry]) -> list[str]:
    """The conditions that differ, but for the delegate and what comes with a model."""
    first, unlike = entries[0].result, set()
    for result in (entry.result for entry in entries):
        shown = {"delegate", "accelerator"}
        if result.model != first.model:
            shown |= following_the_model(first, result)
        unlike |= set(first.conditions.differences(result.conditions, apart_from=shown))
    return sorted(unlike)


def _unscored(entries: Sequence[Entry]) -> list[str]:
    models = [entry.label for entry in entries if entry.accuracy is None]
    return [f"No accuracy was given for {some_of(models)}."] if models else []


def _data_uri(name: str, content: bytes) -> str:
    kind = types_map.get(Path(name).suffix, "text/plain")
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _page(**values: Any) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(values)
