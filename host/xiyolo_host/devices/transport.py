"""Starting programs on a device."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from xiyolo_host.devices.device import Device
from xiyolo_host.devices.process import DeviceError, Pipes, Process


class Prompts(NamedTuple):
    """How to ask the user. With none, whatever would need an answer is an error."""

    confirm: Callable[[str], bool]
    secret: Callable[[str], str]


@dataclass(frozen=True)
class Transport:
    device: Device
    open_pipes: Callable[[list[str]], Pipes]

    def start(self, command: list[str], *, pinged: bool = False) -> Process:
        """The words of `command` reach the program as they are, whatever they hold."""
        return Process(self.device.name, self.open_pipes(command), pinged=pinged)


@contextmanager
def connect(device: Device, prompts: Prompts | None = None) -> Iterator[Transport]:
    if not device.remote:
        yield Transport(device, _open_local_pipes)
        return
    from xiyolo_host.devices.ssh import ssh_connection

    with ssh_connection(device, prompts) as open_pipes:
        yield Transport(device, open_pipes)


def _open_local_pipes(command: list[str]) -> Pipes:
    pipe = subprocess.PIPE
    try:
        # In a session of its own it is spared Ctrl-C, and ends in order when its input does.
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError as error:
        raise DeviceError(f"Cannot start {command[0]}: {error.strerror}.") from error
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr

    def release() -> None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1.0)
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        with suppress(OSError):
            stdin.close()

    def write(content: bytes) -> None:
        stdin.write(content)
        stdin.flush()

    return Pipes(write, stdin.close, stdout, stderr, release)
