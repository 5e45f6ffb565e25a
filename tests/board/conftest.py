import select
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.board.stand_in import StandInBoard
from tests.sshd import loopback_sshd
from xiyolo_agent.runners import choose_runner
from xiyolo_agent.settings import Setup


@pytest.fixture
def board(request, monkeypatch):
    """With SDK 1.6, or the one given by indirect parametrisation. This process is on it too."""
    # A socket's path must be shorter than pytest's folders are.
    with tempfile.TemporaryDirectory(prefix="voxl-") as root:
        board = StandInBoard(Path(root), getattr(request, "param", "1.6"))
        for name, value in board.environment.items():
            monkeypatch.setenv(name, value)
        yield board
        board.autopilot.check_left_alone()


@pytest.fixture
def on_sentinel(board, home, tmp_path):
    """The flags that lead `--device sentinel` to the board, through a real sshd on loopback."""
    folders = {"XIYOLO_HOME": board.root / "data/xiyolo", "TMPDIR": board.root / "tmp"}
    with loopback_sshd(tmp_path / "sshd", board.environment | folders) as sshd:
        yield ["--device", "sentinel", "--host", sshd.address, *sshd.login_flags]


def _wait(seconds, descriptors):
    return select.select(descriptors, [], [], max(0.0, seconds))[0]


@pytest.fixture
def open_runner():
    with ExitStack() as cleanup:

        def open_one(runner, delegate="cpu", **settings):
            opened = choose_runner(Setup(delegate, runner=runner, threads=1, **settings), _wait)
            cleanup.callback(opened.unload)
            return opened

        yield open_one


@pytest.fixture
def saved(tmp_path):
    """Gives a path for a model's bytes."""

    def save(content):
        path = tmp_path / f"model{len(list(tmp_path.glob('*.tflite')))}.tflite"
        path.write_bytes(content)
        return str(path)

    return save
