"""Trust in a device's host key, kept in OpenSSH's own known_hosts."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import paramiko

from xiyolo_host.devices.process import DeviceError
from xiyolo_host.devices.ssh_config import Target

_SYSTEM_FILE = Path("/etc/ssh/ssh_known_hosts")


class KnownKey(NamedTuple):
    kind: str
    base64: str
    revoked: bool
    file: Path


def known_keys(target: Target) -> Iterator[KnownKey]:
    # paramiko's reader knows neither markers nor wildcards, and its writer drops such lines.
    for file in (*target.known_hosts_files, _SYSTEM_FILE):
        for line in file.read_text(errors="replace").splitlines() if file.is_file() else ():
            words = line.split()
            marker = words.pop(0) if words and words[0][0] in "@#" else None
            is_key = len(words) >= 3 and marker in (None, "@revoked")
            if is_key and _names(words[0], target.host_key_name.lower()):
                yield KnownKey(words[1], words[2], marker is not None, file)


def _names(patterns: str, name: str) -> bool:
    if patterns.startswith("|1|"):
        try:
            return paramiko.HostKeys.hash_host(name, patterns) == patterns
        except (ValueError, AssertionError):
            return False
    matching = [
        pattern
        for pattern in patterns.lower().split(",")
        if fnmatchcase(name, pattern.lstrip("!").replace("[", "[[]"))
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def check_host_key(target: Target, key: paramiko.PKey, accept: Callable[[str], bool]) -> None:
    """Pass a known key, refuse a changed one, and keep a new one if `accept` agrees."""
    known, name = list(known_keys(target)), target.host_key_name
    same = [entry for entry in known if entry.base64 == key.get_base64()]
    if any(entry.revoked for entry in same):
        raise DeviceError(f"The host key of {name} is revoked in {same[0].file}.")
    if same:
        return
    if others := [entry for entry in known if not entry.revoked]:
        raise DeviceError(
            f"The host key of {name} has changed, to {key.fingerprint}: someone may be in "
            "between. If this is another or a reflashed board, forget the old key with: "
            f"ssh-keygen -f '{others[0].file}' -R '{name}'"
        )
    unknown = f"The host key of {name} is unknown. Its fingerprint is {key.fingerprint}."
    if not accept(f"{unknown} Trust it?"):
        raise DeviceError(f"{unknown} To trust it, pass --accept-new-host-key.")
    file = target.known_hosts_files[0]
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished_line = file.is_file() and file.read_bytes()[-1:] not in (b"", b"\n")
    with file.open("a") as known_hosts:
        known_hosts.write("\n" * unfinished_line + f"{name} {key.get_name()} {key.get_base64()}\n")
