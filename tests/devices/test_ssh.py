"""Logging in to a real sshd, and measuring through it."""

import inspect
import os
import secrets
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import pexpect
import pytest

from tests.cli import run_cli, run_json
from tests.measuring.live import (
    HOST,
    PATIENCE_S,
    assert_nothing_left,
    failed_results,
    measuring,
    small_model,
    wait_for_record,
    wait_until,
)
from tests.sshd import free_port, loopback_sshd, make_key
from tests.toolchains import python36, tflite28_python
from xiyolo_agent import receiver
from xiyolo_host.devices.device import find_device
from xiyolo_host.devices.process import DeviceError
from xiyolo_host.devices.transport import Prompts, connect
from xiyolo_host.doctor import HOLD_FOLDER

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def sshd(tmp_path):
    with loopback_sshd(tmp_path / "sshd") as server:
        yield server


@pytest.fixture
def board_flags(tmp_path):
    """The agent in Python 3.6 on a simulated board, and its runner in the drone's TFLite."""
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nexec "{HOST[0]}" -m xiyolo_host.simulation.board sim "{python36()}" "$@"\n'
    )
    python.chmod(0o755)
    return ["--python", python, "--runner-python", tflite28_python(), "--threads", 1]


def echo(name, prompts=None, **overrides):
    line = """{"type": "echo", "text": "a b 'c' $HOME `d`"}"""
    with (
        connect(find_device(name, **overrides), prompts) as transport,
        transport.start(["printf", "Welcome!\\n%s\\n", line]) as process,
    ):
        assert process.receive()["text"] == "a b 'c' $HOME `d`"


def test_measure_with_the_drones_python_and_tflite(sshd, board_flags, tmp_path):
    flags = ["--device", sshd.address, *sshd.login_flags, *board_flags]
    (result,) = run_json("measure", "xiyolo-n", *flags, "--out", tmp_path / "runs")
    assert result["conditions"]["runtime"] == "tflite-runtime 2.8.0"
    assert result["simulated"] and result["stopped_by"] == "tolerance"
    assert result["net_mj"] == pytest.approx(4 * result["latency_ms"], rel=0.1)
    assert result["details"]["output_check"] == "passed"
    assert_nothing_left()
    assert run_json("deploy", "xiyolo-n", *flags)["files_sent"] == 0


def test_an_unknown_host_key_needs_a_yes_and_a_changed_one_is_refused(sshd, home, tmp_path):
    login = {"identity": str(sshd.identity)}
    known_hosts = home / ".ssh/known_hosts"
    known_hosts.write_text("# mine\n@cert-authority *.example ssh-ed25519 AAAA")
    with pytest.raises(DeviceError, match=r"SHA256:.*--accept-new-host-key"):
        echo(sshd.address, **login)
    with pytest.raises(DeviceError, match="unknown"):
        echo(sshd.address, Prompts(lambda _: False, str), **login)
    echo(sshd.address, Prompts(lambda question: "SHA256:" in question, str), **login)
    assert known_hosts.read_text().startswith(
        "# mine\n@cert-authority *.example ssh-ed25519 AAAA\n"
    )

    known_hosts.write_text(known_hosts.read_text().splitlines()[-1] + "\n")
    subprocess.run(["ssh-keygen", "-H", "-f", known_hosts], check=True, capture_output=True)
    echo(sshd.address, **login)

    for kind in ("ed25519", "ecdsa"):
        other = make_key(tmp_path / kind, kind).with_suffix(".pub").read_text()
        known_hosts.write_text(f"[127.0.0.*]:{sshd.port} {other}")
        with pytest.raises(DeviceError, match=r"has changed.*ssh-keygen"):
            echo(sshd.address, accept_new_host_key=True, **login)


def test_ssh_config_with_an_include_and_a_jump(sshd, home):
    (home / ".ssh/config").write_text("Include boards/*\n")
    (home / ".ssh/boards").mkdir()
    (home / ".ssh/boards/bench").write_text(
        f"""Host bench
          ProxyJump gate
        Host bench gate
          HostName 127.0.0.1
          Port {sshd.port}
          IdentityFile {sshd.identity}
        """
    )
    echo("bench", accept_new_host_key=True)
    assert (sshd.folder / "log").read_text().count("Accepted publickey") == 2


@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
def test_a_locked_key_opens_with_its_passphrase(sshd, home, kind):
    key = make_key(home / f".ssh/id_{kind}", kind, "open sesame")
    shutil.copy(f"{key}.pub", sshd.folder / "authorized_keys")
    with pytest.raises(DeviceError, match="--identity"):
        echo(sshd.address, accept_new_host_key=True)
    echo(sshd.address, Prompts(bool, lambda _: "open sesame"))


def test_ssh_agent_with_more_keys_than_the_server_allows_tries(sshd, tmp_path, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "a"))
    with subprocess.Popen(
        ["ssh-agent", "-D", "-a", tmp_path / "a"], stdout=subprocess.PIPE
    ) as agent:
        try:
            wait_until((tmp_path / "a").exists, "ssh-agent listens")
            others = [make_key(tmp_path / f"other{number}") for number in range(7)]
            subprocess.run(["ssh-add", "-q", *others, sshd.identity], check=True)
            echo(sshd.address, accept_new_host_key=True)
        finally:
            agent.terminate()


def test_a_password_is_asked_for_and_kept_nowhere(home, board_flags, tmp_path):
    if os.geteuid():
        pytest.skip("needs root, for sshd to check a password")
    password = secrets.token_hex(12)
    hashing = ["openssl", "passwd", "-6", "-stdin"]
    hashed = subprocess.check_output(hashing, input=password, text=True).strip()
    (tmp_path / "shadow").write_text(f"root:{hashed}:19000:0:99999:7:::\n")
    # Only this sshd sees that file as /etc/shadow.
    wrapper = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/shadow && exec "$@"']
    config = "PasswordAuthentication yes\nPermitRootLogin yes"
    with loopback_sshd(tmp_path / "sshd", None, config, [*wrapper, tmp_path / "shadow"]) as sshd:
        model = small_model(tmp_path / "small.tflite")
        flags = ["--device", sshd.address, *board_flags, "--out", tmp_path, "--max-seconds", 3]
        command = [*HOST[1:], "measure", *map(str, [model, *flags])]
        terminal = pexpect.spawn(HOST[0], command, encoding="utf-8", timeout=PATIENCE_S)
        for question, answer in [("Trust it", "y"), ("Password", "no"), ("Password", password)]:
            terminal.expect(question)
            if question == "Password":
                terminal.waitnoecho()
            terminal.sendline(answer)
        screen = terminal.read()
    assert terminal.wait() == 0, screen
    assert "net mJ" in screen and password not in screen
    for path in (*tmp_path.rglob("*"), *home.rglob("*")):
        assert not path.is_file() or password.encode() not in path.read_bytes()


def test_a_password_in_the_address_is_refused_and_not_repeated(tmp_path):
    flags = ["--device", "root:hunter2@127.0.0.1", "--out", tmp_path, "--json"]
    assert "hunter2" not in run_cli("measure", *flags, exit_code=2).output


def test_nothing_listening():
    with pytest.raises(DeviceError, match=r"Cannot reach .*refused"):
        echo(f"127.0.0.1:{free_port()}")


@contextmanager
def relay(port):
    """A link that can be dropped or silenced. Gives its port and a function for each."""
    silent, sockets = threading.Event(), []

    def pump(source, sink):
        with suppress(OSError):
            while received := source.recv(65536):
                if not silent.is_set():
                    sink.sendall(received)

    def serve():
        sockets.extend([listener.accept()[0], socket.create_connection(("127.0.0.1", port))])
        threading.Thread(target=pump, args=sockets, daemon=True).start()
        pump(*reversed(sockets))

    def drop():
        for each in sockets:
            with closing(each), suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield listener.getsockname()[1], {"dropped": drop, "silent": silent.set}
        finally:
            drop()


def test_a_link_that_falls_silent_in_an_upload_or_under_doctor_leaves_nothing(tmp_path):
    def start(program):
        environment = {"TMPDIR": tmp_path, "XIYOLO_HOME": tmp_path}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "bufsize": 0}
        return subprocess.Popen([python36(), "-c", program], env=environment, **pipes)

    with start(inspect.getsource(receiver)) as upload, start(HOLD_FOLDER) as holder:
        upload.stdin.write(b'{"model": ["0", 100]}\nonly a part')
        assert (upload.wait(PATIENCE_S), holder.wait(PATIENCE_S)) == (-signal.SIGALRM, 0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["dropped", "silent"])
def test_a_failing_link_ends_both_sides(sshd, board_flags, tmp_path, fault):
    model, out = small_model(tmp_path / "small.tflite"), tmp_path / "runs"
    with relay(sshd.port) as (port, faults):
        flags = ["--device", f"127.0.0.1:{port}", *sshd.login_flags, *board_flags, "--out", out]
        with measuring(model, *flags) as host:
            wait_for_record(out, "cycle")
            faults[fault]()
            (result,) = failed_results(host)
        assert fault in result["error"]
        assert_nothing_left()
    assert run_json("replay", result["run_file"])[0]["inferences"] > 0


def test_a_public_key_given_as_the_identity_is_named(sshd):
    with pytest.raises(DeviceError, match=r"identity\.pub is not a private key"):
        echo(sshd.address, identity=f"{sshd.identity}.pub", accept_new_host_key=True)


def test_a_misspelt_device_is_told_the_built_in_ones(monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "create_connection", unknown)
    with pytest.raises(DeviceError, match=r"not known\. A device is sim, local"):
        echo("smi")
