"""Logging in: keys that need no passphrase, ssh-agent, then whatever must be asked for."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from paramiko.pkey import UnknownKeyType

from xiyolo_host.devices.process import DeviceError
from xiyolo_host.devices.ssh_config import Target
from xiyolo_host.devices.transport import Prompts

PASSWORD_TRIES = 3
Attempt = Callable[[paramiko.Transport], object]


def log_in(
    target: Target, handshake: Callable[[], paramiko.Transport], prompts: Prompts | None
) -> paramiko.Transport:
    transport = handshake()
    offered = ["publickey", "password"]
    for attempt in _attempts(target, offered, prompts):
        if not transport.is_active():  # a server hangs up after some wrong keys, or a slow answer
            transport = handshake()
        try:
            attempt(transport)
        except paramiko.BadAuthenticationType as error:
            offered[:] = error.allowed_types
        except (paramiko.SSHException, EOFError):
            continue
        if transport.is_authenticated():
            return transport
    advice = "" if prompts else " With no terminal, no password or passphrase can be asked for."
    for path in target.key_files:
        if path.is_file() and not _is_private_key(path):
            advice = f" {path} is not a private key in OpenSSH's or PEM's format."
    raise DeviceError(
        f"{target} refused the login; it takes: {', '.join(offered)}. "
        f"Check the user name, or give a key with --identity FILE.{advice}"
    )


def _attempts(target: Target, offered: list[str], prompts: Prompts | None) -> Iterator[Attempt]:
    """Lazy, so that nothing is asked of the user until it is needed."""

    def with_key(key: paramiko.PKey, transport: paramiko.Transport) -> None:
        transport.auth_publickey(target.user, key)

    def with_password(password: str, transport: paramiko.Transport) -> None:
        transport.auth_password(target.user, password)

    yield lambda transport: transport.auth_none(target.user)  # learns what the server takes
    keys = {path: _read_key(path, None) for path in target.key_files if path.is_file()}
    yield from (partial(with_key, key) for key in keys.values() if key)
    with closing(paramiko.Agent()) as agent:
        # With IdentitiesOnly, the agent may still unlock the named keys.
        public_files = (Path(f"{path}.pub") for path in target.key_files)
        named = " ".join(path.read_text() for path in public_files if path.is_file())
        for held in agent.get_keys():
            if target.use_agent or held.get_base64() in named:
                yield partial(with_key, held)
    if not prompts:
        return
    for path in (path for path, key in keys.items() if not key and "publickey" in offered):
        if key := _read_key(path, prompts.secret(f"Passphrase for {path} (empty to skip)")):
            yield partial(with_key, key)
    for _ in range(PASSWORD_TRIES if {"password", "keyboard-interactive"} & {*offered} else 0):
        yield partial(with_password, prompts.secret(f"Password for {target}"))


def _is_private_key(path: Path) -> bool:
    return b"PRIVATE KEY" in path.read_bytes()


def _read_key(path: Path, passphrase: str | None) -> paramiko.PKey | None:
    """None if it is locked, or of a kind that only ssh-agent can use."""
    if not _is_private_key(path):
        return None
    secret: Any = passphrase.encode() if passphrase else None  # paramiko's stubs say str
    try:
        return paramiko.PKey.from_path(path, secret)
    except (TypeError, ValueError, UnknownKeyType, UnsupportedAlgorithm, paramiko.SSHException):
        return None
