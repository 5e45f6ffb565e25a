"""Putting the agent and models on a device ahead of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from xiyolo_host.devices.agent import open_agent, setup_of
from xiyolo_host.devices.device import Device, find_device
from xiyolo_host.devices.process import DeviceError
from xiyolo_host.devices.transport import Prompts, connect
from xiyolo_host.devices.upload import AGENT_FOLDER, upload_agent, upload_model
from xiyolo_host.models import prepare_model, resolve_models


@dataclass(frozen=True)
class Deployment:
    device: str
    simulated: bool
    agent_folder: str
    """Where `python3 -m xiyolo_agent record` can be run."""
    model_paths: dict[str, str]
    files_sent: int
    runner: str | None
    obstacle: str | None
    """Why the device cannot measure yet, if it cannot."""


def deploy(
    device: str | Device,
    models: Iterable[str | Path] = (),
    *,
    delegate: str = "cpu",
    precision: str = "fp16",
    prompts: Prompts | None = None,
) -> Deployment:
    """Send what differs, then open a session once, which builds the native runner if needed."""
    device = find_device(device)
    setup = setup_of(device, delegate)
    with connect(device, prompts) as transport:
        home, agent_files_sent = upload_agent(transport)
        uploads = {
            name: upload_model(transport, prepare_model(name, precision).content)
            for name in resolve_models(models)
        }
        try:
            with open_agent(transport, home, setup) as agent:
                runner, obstacle = f"{agent.ready['runner']} ({agent.ready['runtime']})", None
        except DeviceError as error:
            runner, obstacle = None, str(error)
    return Deployment(
        device=device.name,
        simulated=device.simulated,
        agent_folder=f"{home}/{AGENT_FOLDER}",
        model_paths={name: path for name, (path, _) in uploads.items()},
        files_sent=len(agent_files_sent) + sum(sent for _, sent in uploads.values()),
        runner=runner,
        obstacle=obstacle,
    )
