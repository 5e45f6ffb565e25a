"""A connection over SSH."""

import logging
import shlex
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import paramiko

from xiyolo_agent.stream import SILENCE_LIMIT_S
from xiyolo_host.devices.device import SENTINEL_ADDRESS, Device
from xiyolo_host.devices.host_keys import check_host_key, known_keys
from xiyolo_host.devices.process import DeviceError, Pipes
from xiyolo_host.devices.ssh_config import Target, find_target
from xiyolo_host.devices.ssh_login import log_in
from xiyolo_host.devices.transport import Prompts

MOST_JUMPS = 8
_LINK_ERRORS = (paramiko.SSHException, OSError, EOFError)

# Otherwise paramiko's threads print a traceback for each failure that we report in a line.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


@contextmanager
def ssh_connection(
    device: Device, prompts: Prompts | None
) -> Iterator[Callable[[list[str]], Pipes]]:
    target = find_target(device.host, identity=device.identity, drone=device.drone)
    with ExitStack() as cleanup:
        transport = _Dialler(device, prompts, cleanup).connect(target, _jumps(target))
        yield partial(_open_pipes, device, transport)


def _jumps(target: Target) -> list[Target]:
    """The hosts to pass through, nearest first."""
    jumps: list[Target] = []
    while target.proxy_jump:
        jumps[:0] = map(find_target, target.proxy_jump.split(","))
        target = jumps[0]
        if len(jumps) > MOST_JUMPS:
            raise DeviceError(f"ProxyJump in ~/.ssh/config passes more than {MOST_JUMPS} hosts.")
    return jumps


class _Dialler:
    def __init__(self, device: Device, prompts: Prompts | None, cleanup: ExitStack) -> None:
        self._device, self._prompts, self._cleanup = device, prompts, cleanup

    def connect(self, target: Target, jumps: list[Target]) -> paramiko.Transport:
        through = self.connect(jumps[-1], jumps[:-1]) if jumps else None
        return log_in(target, partial(self._handshake, target, through), self._prompts)

    def _handshake(self, target: Target, through: paramiko.Transport | None) -> paramiko.Transport:
        # A server has keys of several kinds, and must show one of a kind that we know it by.
        kinds = {key.kind.replace("ssh-rsa", "rsa-sha2") for key in known_keys(target)}
        try:
            transport = paramiko.Transport(_open_socket(target, through))
            self._cleanup.callback(transport.close)
            transport.banner_timeout = transport.handshake_timeout = SILENCE_LIMIT_S
            security = transport.get_security_options()
            security.key_types = sorted(
                security.key_types, key=lambda kind: not kind.startswith(tuple(kinds))
            )
            transport.start_client(timeout=SILENCE_LIMIT_S)
            key = transport.get_remote_server_key()
        except _LINK_ERRORS as error:
            cause = getattr(error, "strerror", None) or str(error) or "it hung up"
            advice = "Check the address, and that the board is on and runs sshd."
            if isinstance(error, socket.gaierror):
                advice = "A device is sim, local, sentinel, a name in devices.toml, or an address."
            if target.host == SENTINEL_ADDRESS:
                advice = "Join the drone's own Wi-Fi, or give its address with --host."
            raise DeviceError(f"Cannot reach {target} over SSH: {cause}. {advice}") from error
        check_host_key(target, key, self._accept)
        return transport

    def _accept(self, question: str) -> bool:
        prompts = self._prompts
        return self._device.accept_new_host_key or bool(prompts and prompts.confirm(question))


def _open_socket(target: Target, through: paramiko.Transport | None) -> Any:
    address = (target.host, target.port)
    if through:
        return through.open_channel("direct-tcpip", address, ("", 0), timeout=SILENCE_LIMIT_S)
    if target.proxy_command:
        return paramiko.ProxyCommand(target.proxy_command)
    connection = socket.create_connection(address, SILENCE_LIMIT_S)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return connection


def _open_pipes(device: Device, transport: paramiko.Transport, command: list[str]) -> Pipes:
    # paramiko waits for good for the answer to an exec request.
    watchdog = threading.Timer(SILENCE_LIMIT_S, transport.close)
    watchdog.start()
    try:
        channel = transport.open_session()
        channel.exec_command(shlex.join(command))
    except _LINK_ERRORS as error:
        raise DeviceError(
            f"The link to {device.name} dropped or went silent. Run the same command again."
        ) from error
    finally:
        watchdog.cancel()

    def release() -> None:
        if channel.eof_received:
            channel.close()
        else:  # closing a channel writes to the link, which may be dead
            transport.close()

    stdout, stderr = channel.makefile("rb"), channel.makefile_stderr("rb")
    return Pipes(channel.sendall, channel.shutdown_write, stdout, stderr, release)
