"""Copying the agent and models to a device, where its copies differ."""

import hashlib
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xiyolo_agent import receiver
from xiyolo_host.devices.device import Device
from xiyolo_host.devices.process import DeviceError, checked
from xiyolo_host.devices.transport import Transport

AGENT_FOLDER = "agent"


class Upload(NamedTuple):
    home: str
    """The folder on the device that the files' paths start from."""
    sent: list[str]


def agent_python(device: Device) -> str:
    return device.python or ("python3" if device.remote else sys.executable)


def upload_agent(transport: Transport) -> Upload:
    """The agent, and pyserial for its serial sensor, as a board may have no network."""
    files = {}
    for package in ("xiyolo_agent", "serial"):
        spec = find_spec(package)
        if spec and spec.origin:
            folder = Path(spec.origin).parent
            for path in sorted(folder.rglob("*")):
                if path.suffix in (".py", ".cc", ".tflite"):
                    name = path.relative_to(folder.parent).as_posix()
                    files[f"{AGENT_FOLDER}/{name}"] = path.read_bytes()
    return upload(transport, files)


def upload(transport: Transport, files: Mapping[str, bytes]) -> Upload:
    python = agent_python(transport.device)
    with transport.start([python, "-c", Path(receiver.__file__).read_text()]) as process:
        process.send(
            {name: [hashlib.sha256(data).hexdigest(), len(data)] for name, data in files.items()}
        )
        try:
            answer = process.receive()
        except DeviceError as error:
            raise DeviceError(
                f"{error} (The agent needs Python 3.6 or later; --python names another.)"
            ) from error
        for name in checked(answer)["paths"]:
            process.send_bytes(files[name])
        checked(process.receive())
    return Upload(answer["home"], answer["paths"])


def upload_model(transport: Transport, content: bytes) -> tuple[str, bool]:
    """The model's path on the device, and whether it had to be sent. Its name never gets there."""
    name = f"models/{hashlib.sha256(content).hexdigest()}.tflite"
    home, sent = upload(transport, {name: content})
    return f"{home}/{name}", bool(sent)
