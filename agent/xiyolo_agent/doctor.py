"""What this board can measure, and what stands in the way. It changes no setting."""

import os
import platform
import re
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Dict, List, Optional

from xiyolo_agent.board import default_threads, describe_board, is_voxl
from xiyolo_agent.cpu_mode import SETTER
from xiyolo_agent.errors import AgentError, StoppedError
from xiyolo_agent.lock import device_lock
from xiyolo_agent.packages import package_version
from xiyolo_agent.runners import runner_names
from xiyolo_agent.sensors import WITH_NO_SENSOR, default_sensors
from xiyolo_agent.services import busy_cores, check_vendor_server
from xiyolo_agent.settings import DELEGATES, Setup
from xiyolo_agent.stream import HostLink, Output, Record
from xiyolo_agent.trials import try_runner, try_sensors
from xiyolo_agent.watch import Watch

BUSY_CORES = 0.05
NOISY_CORES = 0.5
# On a laptop, the names of other programs are private.
_VENDOR_PROGRAM = re.compile(r"voxl|px4")
_PRIVATE_PATH = re.compile(r"/(?:home|Users)/[^/\s]+|(?<=/dev/serial/by-id/)[^\s@]+")


def report_to_host() -> None:
    output, host = Output(sys.stdout), HostLink(sys.stdin.fileno())
    with suppress(EOFError, BrokenPipeError):
        try:
            while not host.commands:  # not through the watch, which a hot board would stop
                host.receive()
            report = _examine(Setup(**host.commands.popleft()["setup"]), Watch(output, host))
            output.emit("report", **_without_private_paths(report))
        except AgentError as error:
            output.emit_error(error)


def _examine(setup: Setup, watch: Watch) -> Record:
    board = describe_board()
    report: Record = {
        "board": board["board"],
        "kernel": board["kernel"],
        "python": platform.python_version(),
        "sdk": package_version("voxl-suite"),
        "temperature_c": watch.health.temperature_c(),
        "sensors": [],
        "runners": [],
        "busy_cores": {},
        "obstacle": None,
    }
    try:
        with ExitStack() as cleanup:
            cleanup.enter_context(device_lock())
            _try_everything(report, setup, watch, cleanup)
    except StoppedError:
        raise
    except AgentError as error:
        report["obstacle"] = str(error)
    ready = {delegate: _flags_to_measure(report, setup, delegate) for delegate in DELEGATES}
    report["ready"] = {name: flags for name, flags in ready.items() if flags is not None}
    return dict(report, advice=_advice(report))


def _try_everything(report: Record, setup: Setup, watch: Watch, cleanup: ExitStack) -> None:
    """Fills in `report` as it goes, since a safety rule may end it at any point."""
    is_drone = setup.drone or is_voxl()
    kinds = ["voxl", "px4"] if is_voxl() else default_sensors(*DELEGATES)
    choices = [setup.sensor] if setup.sensor else []
    choices += [kind for kind in kinds if kind not in choices]
    report["sensors"], sensors = try_sensors(choices, watch.wait, cleanup)
    report["busy_cores"] = _busy_programs(watch)
    autopilot = next((sensor for sensor in sensors if sensor.vehicle), None)
    if is_drone and not autopilot:
        raise AgentError("The autopilot cannot be heard, so the vehicle counts as armed.")
    watch.follow(None, autopilot, setup.cells)
    setup = setup._replace(threads=setup.threads or default_threads())
    for delegate in DELEGATES:
        for name in runner_names(setup):
            report["runners"].append(
                try_runner(name, setup._replace(delegate=delegate), watch.wait)
            )
    check_vendor_server(watch.wait)


def _busy_programs(watch: Watch) -> Dict[str, float]:
    busy: Dict[str, float] = {}
    for program, cores in busy_cores(watch.wait).items():
        name = program if _VENDOR_PROGRAM.match(program) else "other programs"
        busy[name] = busy.get(name, 0) + cores
    return {name: round(cores, 2) for name, cores in busy.items() if cores > BUSY_CORES}


def _flags_to_measure(report: Record, setup: Setup, delegate: str) -> Optional[List[str]]:
    """What `measure` needs beyond its defaults, or None if it cannot work."""
    sensors = [each["sensor"] for each in report["sensors"] if not each["problem"]]
    runners = [each for each in report["runners"] if each["delegate"] == delegate]
    working = [each["runner"] for each in runners if not each["problem"]]
    if report["obstacle"] or not working:
        return None
    chosen = next(each["runner"] for each in runners if each["runtime"])
    flags = [] if chosen == working[0] else ["--runner", working[0]]
    if set(sensors) & set([setup.sensor] if setup.sensor else default_sensors(delegate)):
        return flags
    return [*flags, "--sensor", "px4"] if "px4" in sensors else None


def _advice(report: Record) -> List[str]:
    advice = [report["obstacle"]] if report["obstacle"] else []
    if report["sensors"] and all(each["problem"] for each in report["sensors"]):
        advice.append(f"No power sensor works: see each one's reason. {WITH_NO_SENSOR}")
    elif not report["obstacle"] and not report["ready"]:
        advice.append("No delegate has both a runner and a sensor that sees it: see the reasons.")
    if sum(report["busy_cores"].values()) > NOISY_CORES:
        advice.append("Busy programs lengthen a measurement. Stop those that flight does not need.")
    if is_voxl() and not shutil.which(SETTER):
        advice.append(f"There is no {SETTER}, so results may be labelled pitmode.")
    return advice


def _without_private_paths(report: Record) -> Record:
    folders = filter(None, (os.environ.get("XIYOLO_HOME"), str(Path.home()).rstrip("/")))
    private = re.compile("|".join([*map(re.escape, folders), _PRIVATE_PATH.pattern]))

    def cleaned(value: object) -> object:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return private.sub("~", value) if isinstance(value, str) else value

    return {key: cleaned(value) for key, value in report.items()}
