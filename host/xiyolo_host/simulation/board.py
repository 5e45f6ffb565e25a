"""`python -m xiyolo_host.simulation.board DEVICE COMMAND...`: a simulated board around an agent.

It is a process of its own, so that nothing the host does can hold up its sensor.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psutil

from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER, SIMULATED_SERVER
from xiyolo_host.simulation.pipe_server import PipeServer, heartbeat, sys_status
from xiyolo_host.simulation.power_module import POLL_S, VOLTAGE_V, WINDOW_S, PowerModule
from xiyolo_host.simulation.scenario import Scenario, parse_scenario

LOOKS_A_WINDOW = 7
POLLS_A_MESSAGE = 2


class LoadWatcher:
    """Sees the real load: whether the agent's runner is running or asleep."""

    def __init__(self, agent_pid: int) -> None:
        self._agent = psutil.Process(agent_pid)
        self._runners: list[psutil.Process] = []

    def busy_share(self) -> float:
        """Over the next window, which it waits out."""
        if not self._runners or not all(runner.is_running() for runner in self._runners):
            with suppress(psutil.Error):
                self._runners = self._agent.children()
        busy_looks = 0
        for _ in range(LOOKS_A_WINDOW):
            time.sleep(WINDOW_S / LOOKS_A_WINDOW)
            with suppress(psutil.Error):
                busy_looks += any(each.status() == psutil.STATUS_RUNNING for each in self._runners)
        return busy_looks / LOOKS_A_WINDOW


def simulate(scenario: Scenario, command: list[str]) -> int:
    """Serve the pipe for as long as `command` runs, and give its exit code."""
    with (
        tempfile.TemporaryDirectory(prefix="xiyolo-sim-") as root,
        closing(PipeServer(Path(root + PIPE_FOLDER), SIMULATED_SERVER)) as pipe,
    ):
        name_file = Path(root, "proc/device-tree/model")
        name_file.parent.mkdir(parents=True)
        name_file.write_text(str(scenario))
        agent = subprocess.Popen(command, env=os.environ | {"XIYOLO_SYSTEM_ROOT": root})
        module, load = PowerModule(scenario, random.Random()), LoadWatcher(agent.pid)
        start_s = time.monotonic()
        for poll in count():
            time.sleep(max(0.0, start_s + poll * POLL_S - time.monotonic()))
            if agent.poll() is not None:
                break
            status = sys_status(round(1000 * VOLTAGE_V), module.poll(load.busy_share()))
            pipe.publish(heartbeat() + (b"" if poll % POLLS_A_MESSAGE else status))
    return agent.returncode


if __name__ == "__main__":
    sys.exit(simulate(parse_scenario(sys.argv[1]), sys.argv[2:]))
