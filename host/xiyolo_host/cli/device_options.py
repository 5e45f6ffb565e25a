"""The options of every command that uses a device."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from xiyolo_agent.settings import CPU_MODES, DELEGATES
from xiyolo_host.cli.options import Command, gathered, option
from xiyolo_host.cli.quantity import SECONDS, Quantity

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device
    from xiyolo_host.devices.transport import Prompts


def _key_values(_context: Any, _option: Any, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs) or None


# Each overrides the field of `Device` that has its name.
_OVERRIDES = [
    option("--host", metavar="[USER@]HOST[:PORT]", help="The device's address, if not as usual."),
    option("--identity", metavar="FILE", help="An SSH private key."),
    option("--accept-new-host-key", is_flag=True, default=None, help="Trust a new host."),
    option("--python", metavar="PATH", help="The agent's Python there.  [default: python3]"),
    option("--runner-python", metavar="PATH", help="A Python there with LiteRT or tflite-runtime."),
    option("--runner", metavar="NAME", help="One that `doctor` lists.  [default: probed]"),
    option(
        "--sensor",
        metavar="KIND[:WHICH]",
        help="One that `doctor` lists, or an autopilot on serial:PORT.  [default: probed]",
    ),
    option("--gain", type=float, help="Multiply power by this, after a check against a meter."),
    option("--threads", type=int, help="CPU threads.  [default: up to 4]"),
    option("--accelerator", metavar="NAME", help="The NNAPI device of --delegate npu."),
    option("--external-delegate", metavar="PATH", help="A delegate's shared library there."),
    option(
        "--external-delegate-option",
        "external_delegate_options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_key_values,
        help="A setting for it; may be repeated.",
    ),
    option(
        "--cpu-mode",
        type=click.Choice(CPU_MODES, case_sensitive=False),
        help="A VOXL's CPU mode during the run.  [default: flight]",
    ),
    option("--cells", type=int, help="In the battery; 0 is a bench supply.  [default: probed]"),
]

delegate = click.option(
    "--delegate",
    type=click.Choice(DELEGATES, case_sensitive=False),
    default="cpu",
    show_default=True,
    help="Where the model runs.",
)
precision = click.option(
    "--precision",
    type=click.Choice(["fp16", "fp32", "int8"], case_sensitive=False),
    help="Of models that XiYOLO exports.  [default: fp16, or int8 if the NPU refuses that]",
)
tolerance = click.option(
    "--tolerance",
    "tolerance_percent",
    type=Quantity("percent", {"%": 1}),
    default=5.0,
    show_default=True,
    help="Stop when the 95% interval is this narrow each way.",
)
max_seconds = click.option(
    "--max-seconds",
    type=SECONDS,
    default=300.0,
    show_default=True,
    help="Stop a model's measurement after this long at most.",
)
duration = click.option(
    "--duration", "duration_s", type=SECONDS, help="One sustained load of this length."
)
fps = click.option("--fps", type=float, help="Pace inference as a camera would.")


def device_options(*, required: bool = True) -> Callable[[Command], Command]:
    """Give a command `--device` and its overrides. It gets one `Device` (or None), as `device`."""
    name = option(
        "--device",
        required=required,
        help="sim, local, sentinel, [user@]host[:port], or a name in devices.toml or "
        "~/.ssh/config.",
    )
    return gathered("device", [name, *_OVERRIDES], _device)


def _device(device: str | None, **overrides: Any) -> "Device | None":
    from xiyolo_host.devices.device import find_device

    return None if device is None else find_device(device, **overrides)


def terminal_prompts() -> "Prompts | None":
    from xiyolo_host.devices.transport import Prompts

    if not (sys.stdin and sys.stdin.isatty()):
        return None
    return Prompts(
        confirm=lambda question: click.confirm(question, err=True),
        secret=lambda question: str(
            click.prompt(question, hide_input=True, default="", show_default=False, err=True)
        ),
    )
