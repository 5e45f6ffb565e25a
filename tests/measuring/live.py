"""A small model, and `xiyolo-host` as a real process that can be watched and harmed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache

import psutil

from xiyolo_host.models import prepare_model

HOST = [sys.executable, "-m", "xiyolo_host"]
BRIEFLY = ["--max-seconds", "3"]
PATIENCE_S = 120


@cache
def _content(name):
    return prepare_model(name).content


def small_model(path, name="yolov8n@32"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_content(name))
    return path


def wait_until(condition, what):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting until {what}"
        time.sleep(0.1)
    return value


def wait_for_record(out, record_type, count=1):
    def seen():
        text = "".join(path.read_text() for path in out.glob("*.jsonl"))
        return text.count(f'"type":"{record_type}"') >= count

    wait_until(seen, f"{count} {record_type} records are written")


def device_processes(word=""):
    """The agent, its runner and the simulator of this test's device."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            is_agent = "-m xiyolo_agent" in command and word in command
            if is_agent and process.environ().get("XIYOLO_HOME") == os.environ["XIYOLO_HOME"]:
                found.append(process)
    return found


def assert_nothing_left():
    wait_until(lambda: not device_processes(), "no process is left on the device")


def _heed_ctrl_c():
    """A shell's background jobs, as these tests may be, inherit an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def measuring(*arguments, prepare=_heed_ctrl_c):
    command = [*HOST, "measure", "--json", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=prepare, **pipes) as host:
        try:
            yield host
        finally:
            host.kill()


def failed_results(host):
    stdout, stderr = host.communicate(timeout=PATIENCE_S)
    assert host.returncode == 1, stderr
    assert "Traceback" not in stderr
    return json.loads(stdout)
