"""What `--device` names. Nothing here connects."""

import pytest

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.devices.device import SENTINEL_ADDRESS, find_device, settings_folder
from xiyolo_host.devices.ssh_config import find_target

pytestmark = pytest.mark.usefixtures("home")


def write_devices(text):
    settings_folder().mkdir(parents=True)
    (settings_folder() / "devices.toml").write_text(text)


def target_of(name, **overrides):
    device = find_device(name, **overrides)
    return str(find_target(device.host, drone=device.drone))


def test_sentinel_needs_no_configuration_and_can_be_moved(home):
    assert target_of("Sentinel") == f"root@{SENTINEL_ADDRESS}"
    assert target_of("sentinel", host="127.0.0.1:2222") == "root@127.0.0.1:2222"
    (home / ".ssh/config").write_text("Host sentinel\n HostName 127.0.0.2\n")
    assert target_of("sentinel") == "root@127.0.0.2"
    write_devices('[sentinel]\nhost = "pilot@127.0.0.3"\n')
    assert target_of("sentinel") == "pilot@127.0.0.3"


def test_flags_override_devices_toml():
    write_devices(
        '\ufeff[Pi]\r\nhost = "pi@localhost"\r\nThreads = 2\r\nrunner-python = "/a/b"\r\n'
    )
    device = find_device("pi", threads=3, sensor=None)
    assert (device.host, device.threads, device.runner_python) == ("pi@localhost", 3, "/a/b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[pi]\npassword = "x"', "no setting 'password'"),
        ('[pi]\nthreads = "four"', "threads cannot be"),
        ('[pi]\ndrone = "no"', "drone cannot be"),
        ("[pi]\nexternal_delegate_options = {log_level = 1}", "must be in quotes"),
        ('host = "pi"', "below a device"),
        ("[pi\n", "line 1"),
    ],
)
def test_a_wrong_devices_toml_is_named(text, message):
    write_devices(text)
    with pytest.raises(XiyoloError, match=f"devices.toml: .*{message}"):
        find_device("pi")


@pytest.mark.parametrize(
    ("address", "host", "port"),
    [("me@[::1]:23", "::1", 23), ("::1", "::1", 22), ("ssh://me@a-b.local:5", "a-b.local", 5)],
)
def test_addresses(address, host, port):
    target = find_target(address)
    assert (target.host, target.port) == (host, port)


@pytest.mark.parametrize("address", ["a b", "-oProxyCommand=x", "host:0", "host:ssh", "$(id)"])
def test_what_is_no_address(address):
    with pytest.raises(UsageError):
        find_target(address)
