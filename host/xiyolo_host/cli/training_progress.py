"""Shows a training run: a bar on a terminal, and a line for each epoch everywhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress

from xiyolo_host.cli import console
from xiyolo_search.training.record import Epoch, Record


@contextmanager
def training_progress(shown: bool = True) -> Iterator[Callable[[Record], None]]:
    """Gives the `on_step` of a training function."""
    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.stderr,
        transient=True,
        refresh_per_second=2,
        disable=not (shown and console.stderr.is_terminal),
    )
    task = bar.add_task("Reading images", total=None)

    def on_step(record: Record) -> None:
        epoch = record.epochs[-1]
        title = f"Epoch {epoch.epoch}/{record.steps // record.steps_an_epoch}"
        description = f"{title}, {record.images_per_s:.0f} images/s"
        bar.update(task, description=description, completed=record.steps_done, total=record.steps)
        if record.steps_done % record.steps_an_epoch == 0:
            console.note(f"{title}: {_describe(epoch)}")

    with bar:
        yield on_step


def _describe(epoch: Epoch) -> str:
    text = "loss " + ", ".join(f"{name} {loss:.3f}" for name, loss in epoch.losses.items())
    if epoch.map50 is not None:
        text += f"; val mAP50 {epoch.map50:.3f}, mAP50-95 {epoch.map50_95:.3f}"
    return text
