"""A real OpenSSH server on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Sshd:
    port: int
    identity: Path
    folder: Path

    @property
    def address(self):
        return f"{getpass.getuser()}@127.0.0.1:{self.port}"

    @property
    def login_flags(self):
        return ["--identity", str(self.identity), "--accept-new-host-key"]


def make_key(path, kind="ed25519", passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def loopback_sshd(folder, environment=None, config="", wrapper=()):
    """Its sessions get this test's XIYOLO_* variables, and `environment`. Use with `home`."""
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("needs sshd (Debian: openssh-server)")
    with suppress(PermissionError):
        os.makedirs("/run/sshd", exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    server = Sshd(free_port(), make_key(folder / "identity"), folder)
    shutil.copy(folder / "identity.pub", folder / "authorized_keys")
    variables = {name: value for name, value in os.environ.items() if name.startswith("XIYOLO_")}
    variables |= {"HOME": folder} | (environment or {})
    (folder / "sshd_config").write_text(
        f"""{config}
        ListenAddress 127.0.0.1:{server.port}
        HostKey {make_key(folder / "host_key")}
        AuthorizedKeysFile {folder / "authorized_keys"}
        PidFile none
        StrictModes no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        SetEnv {" ".join(f'"{name}={value}"' for name, value in variables.items())}
        """
    )
    files = ["-f", folder / "sshd_config", "-E", folder / "log"]
    process = subprocess.Popen([*wrapper, program, "-D", *files])
    try:
        while "Server listening" not in _text(folder / "log"):
            assert process.poll() is None, _text(folder / "log")
            time.sleep(0.02)
        yield server
    finally:
        process.terminate()
        process.wait()


def _text(path):
    return path.read_text() if path.exists() else ""
