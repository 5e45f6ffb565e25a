"""Every test gets a home, an install folder and a device lock of its own."""

import os

import pytest

# Tests run side by side, where pools of spinning threads only slow each other down.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")


def _isolate(patch, folder):
    patch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    patch.setenv("XIYOLO_HOME", str(folder / "device"))
    patch.setenv("XIYOLO_LOCK_FILE", str(folder / "device.lock"))
    patch.delenv("SSH_AUTH_SOCK", raising=False)


@pytest.fixture(scope="module", autouse=True)
def _isolated_module(tmp_path_factory):
    """For the fixtures that a module's tests share."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("module"))
        yield


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    _isolate(monkeypatch, tmp_path_factory.mktemp("test"))


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, so that no test reads or writes the user's ~/.ssh."""
    folder = tmp_path_factory.mktemp("home")
    (folder / ".ssh").mkdir(mode=0o700)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI only tests marked `gpu` may skip: any other skip is a missing install step."""
    report = yield
    if report.skipped and os.environ.get("XIYOLO_NO_SKIPS") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report
