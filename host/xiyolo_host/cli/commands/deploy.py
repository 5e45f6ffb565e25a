"""`xiyolo-host deploy`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from xiyolo_host.cli import device_options, options

if TYPE_CHECKING:
    from xiyolo_host.deployment import Deployment
    from xiyolo_host.devices.device import Device


@click.command("deploy")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@device_options.delegate
@device_options.precision
@options.as_json
@device_options.device_options()
def command(
    models: tuple[str, ...], device: "Device", delegate: str, precision: str | None, as_json: bool
) -> None:
    """Install the agent, and any MODELs, on a device.

    Only files whose hashes differ are sent. `measure` does the same by itself; `deploy` is for
    recording on the board with no host, and for building the native runner ahead of time.

    \b
    Example:
      xiyolo-host deploy --device sentinel
    """
    from dataclasses import asdict

    from xiyolo_host.cli import console
    from xiyolo_host.deployment import deploy

    prompts = device_options.terminal_prompts()
    done = deploy(device, models, delegate=delegate, precision=precision or "fp16", prompts=prompts)
    if as_json:
        console.print_json(asdict(done))
    else:
        console.stdout.print("\n".join(_lines(done, delegate)), soft_wrap=True)
    if done.obstacle:
        console.warn(f"The agent is installed, but cannot measure yet. {done.obstacle}")


def _lines(done: "Deployment", delegate: str) -> Iterator[str]:
    sent = f"Sent {done.files_sent} files" if done.files_sent else "Nothing to send"
    yield f"{sent} to {done.device}{' (simulated)' * done.simulated}."
    yield f"Agent: {done.agent_folder}"
    if done.runner:
        yield f"Runner: {done.runner}"
    if done.model_paths:
        yield f"To record with no host, run there:\n  cd {shlex.quote(done.agent_folder)}"
    for name, path in done.model_paths.items():
        flags = ["--name", name, "--delegate", delegate, "--out", f"{Path(name).stem}.jsonl"]
        yield f"  python3 -m xiyolo_agent record {shlex.join([path, *flags])}"
