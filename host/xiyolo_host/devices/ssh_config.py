"""Where an SSH address leads, once ~/.ssh/config has had its say."""

import getpass
import glob
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import paramiko

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.devices.device import SENTINEL, SENTINEL_ADDRESS

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>[^:\s]+)@)?"
    r"(?:\[(?P<bracketed>[\w:.%]+)\]|(?P<bare>\w*:\w*:[\w:.%]*$)|(?P<host>\w[\w.-]*))"
    r"(?::(?P<port>\d+))?"
)
_INCLUDE = re.compile(r"^[ \t]*include[ \t=]+(.+)$", re.IGNORECASE | re.MULTILINE)
_DEEPEST_INCLUDE = 16
_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")


@dataclass(frozen=True)
class Target:
    user: str
    host: str
    port: int
    key_files: list[Path]
    use_agent: bool
    known_hosts_files: list[Path]
    host_key_name: str
    proxy_command: str | None
    proxy_jump: str | None

    def __str__(self) -> str:
        return f"{self.user}@{self.host}" + ("" if self.port == 22 else f":{self.port}")


def find_target(address: str, *, identity: str | None = None, drone: bool = False) -> Target:
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"] or 22) < 65536:
        # The address is not repeated, as it may hold a password.
        raise UsageError(
            "A device is local, sim, sentinel, a name in devices.toml, or [user@]host[:port]. "
            "A password is never part of it: you are asked for one."
        )
    alias = parts["host"] or parts["bracketed"] or parts["bare"]
    folder = Path.home() / ".ssh"
    try:
        config = paramiko.SSHConfig.from_text(_with_includes(folder / "config"))
        options = config.lookup(alias)
        if options["hostname"] == SENTINEL:
            alias = SENTINEL_ADDRESS
            options.update({**config.lookup(alias), **options, "hostname": alias})
        host, port = options["hostname"], int(parts["port"] or options.get("port", 22))
    except (paramiko.SSHException, ValueError) as error:
        raise XiyoloError(f"Cannot read {folder / 'config'}: {error}") from error
    if identity and not Path(identity).expanduser().is_file():
        raise XiyoloError(f"There is no key file {identity}.")
    configured_keys = options.get("identityfile") or [str(folder / key) for key in _DEFAULT_KEYS]
    known_hosts = options.get("userknownhostsfile", "~/.ssh/known_hosts")
    jump = options.get("proxyjump", "none")
    return Target(
        user=parts["user"] or options.get("user") or ("root" if drone else getpass.getuser()),
        host=host,
        port=port,
        key_files=[Path(key).expanduser() for key in ([identity] if identity else configured_keys)],
        use_agent=options.get("identitiesonly", "no").lower() != "yes",
        known_hosts_files=[Path(name).expanduser() for name in shlex.split(known_hosts)],
        host_key_name=options.get("hostkeyalias") or (host if port == 22 else f"[{host}]:{port}"),
        proxy_command=options.get("proxycommand"),
        proxy_jump=None if jump.lower() == "none" else jump,
    )


def _with_includes(path: Path, depth: int = 0) -> str:
    """paramiko does not follow `Include`."""
    if depth > _DEEPEST_INCLUDE:
        raise ValueError(f"its Include lines nest more than {_DEEPEST_INCLUDE} deep")

    def included(line: re.Match[str]) -> str:
        patterns = (Path.home() / ".ssh" / Path(word).expanduser() for word in shlex.split(line[1]))
        names = (name for pattern in patterns for name in sorted(glob.glob(str(pattern))))
        return "\n".join(_with_includes(Path(name), depth + 1) for name in names)

    return _INCLUDE.sub(included, path.read_text(errors="replace")) if path.is_file() else ""
