import io

from rich.console import Console

from xiyolo_host.cli import console
from xiyolo_host.cli.sweep_progress import sweep_progress
from xiyolo_host.measuring.progress import Progress
from xiyolo_host.results import Result


def test_a_long_name_hides_neither_the_count_nor_the_estimate(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(console, "stderr", Console(file=screen, force_terminal=True, width=80))
    name = "models/" + "long-" * 20
    estimate = Result(name, delegate="gpu+cpu", net_mj=123.4, net_mj_high=129.0)
    with sweep_progress() as show:
        show(Progress(name, 7, 20, "measuring", estimate))
    for text in ("7/20", "123.4 ± 5.6 mJ net on gpu+cpu", "models/long-"):
        assert text in screen.getvalue()
