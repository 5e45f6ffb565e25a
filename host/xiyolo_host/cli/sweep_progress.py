"""A sweep's progress: a bar on a terminal, and a line a model anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.table import Column

from xiyolo_host.cli import console
from xiyolo_host.measuring.progress import OnProgress, Progress
from xiyolo_host.wording import energy_text, printable


@contextmanager
def sweep_progress() -> Iterator[OnProgress]:
    name_column = Column(ratio=1, no_wrap=True)
    bar = bars.Progress(
        bars.BarColumn(bar_width=16),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        # The name comes last and alone gives way, so that a long one cannot hide the estimate.
        bars.TextColumn("{task.fields[status]}", markup=False),
        bars.TextColumn("{task.description}", markup=False, table_column=name_column),
        expand=True,
        console=console.stderr,
        transient=True,
        refresh_per_second=1,  # on a local device, drawing is load too
        redirect_stdout=False,
        disable=not console.stderr.is_terminal,
    )
    task = bar.add_task("", status="")

    def show(progress: Progress) -> None:
        bar.start()  # not sooner, as it would draw over a password prompt
        result, name = progress.estimate, printable(progress.model)
        status = progress.activity
        if result and result.net_mj is not None:
            status = f"{energy_text(result)} mJ net" + " (simulated)" * result.simulated
            status += f" on {result.delegate}" * ("+" in (result.delegate or ""))
        if progress.activity == "done":
            status = "failed" if result and result.error else status
            console.note(f"[{progress.models_done}/{progress.models_in_all}] {name}: {status}")
        done, total = progress.models_done, progress.models_in_all
        bar.update(task, completed=done, total=total, description=name, status=status, refresh=True)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
