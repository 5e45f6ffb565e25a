"""The options of every command that uses a device."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from xiyolo_host.devices.transport import Prompts

Command = Callable[..., Any]


def _key_values(_context: Any, _option: Any, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs) or None


def _option(flag: str, help_text: str, *names: str, **settings: Any) -> click.Option:
    return click.Option([flag, *names], help=help_text, **settings)


# Each overrides the field of `Device` that has its name.
_OVERRIDES = [
    _option("--host", "The device's address, if not its usual one.", metavar="[USER@]HOST[:PORT]"),
    _option("--identity", "An SSH private key.", metavar="FILE"),
    _option("--accept-new-host-key", "Trust a host not seen before.", is_flag=True, default=None),
    _option("--python", "The agent's Python on the device.  [default: python3]", metavar="PATH"),
    _option("--runner-python", "A Python there with LiteRT or tflite-runtime.", metavar="PATH"),
    _option("--runner", "native, benchmark_model or python.  [default: probed]", metavar="NAME"),
    _option(
        "--sensor",
        "voxl, px4, serial:PORT, hwmon, rapl, power_supply or nvml.  [default: probed]",
        metavar="KIND[:WHICH]",
    ),
    _option("--gain", "Multiply power by this, after a check against a meter.", type=float),
    _option("--threads", "CPU threads.  [default: up to 4]", type=int),
    _option("--accelerator", "The NNAPI device of --delegate npu.", metavar="NAME"),
    _option("--external-delegate", "A delegate's shared library on the device.", metavar="PATH"),
    _option(
        "--external-delegate-option",
        "A setting for it; may be repeated.",
        "external_delegate_options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_key_values,
    ),
    _option(
        "--cpu-mode",
        "A VOXL's CPU mode during the run.  [default: flight]",
        type=click.Choice(["flight", "performance", "keep"], case_sensitive=False),
    ),
    _option("--cells", "In the battery; 0 is a bench supply.  [default: probed]", type=int),
]

delegate = click.option(
    "--delegate",
    type=click.Choice(["cpu", "gpu", "npu"], case_sensitive=False),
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
    type=float,
    default=5.0,
    show_default=True,
    metavar="PERCENT",
    help="Stop when the 95% interval is this narrow each way.",
)
max_seconds = click.option(
    "--max-seconds",
    type=float,
    default=300.0,
    show_default=True,
    help="Stop a model's measurement after this long at most.",
)
fps = click.option("--fps", type=float, help="Pace inference as a camera would.")


def device_options(*, required: bool = True) -> Callable[[Command], Command]:
    """Give a command `--device` and its overrides. It gets one `Device` (or None), as `device`."""
    name_option = _option(
        "--device",
        "sim, local, sentinel, [user@]host[:port], or a name in devices.toml or ~/.ssh/config.",
        required=required,
    )

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(device: str | None, **arguments: Any) -> Any:
            from xiyolo_host.devices.device import find_device

            overrides = {str(each.name): arguments.pop(str(each.name)) for each in _OVERRIDES}
            found = None if device is None else find_device(device, **overrides)
            return function(device=found, **arguments)

        gather.__dict__.setdefault("__click_params__", []).extend([*_OVERRIDES[::-1], name_option])
        return gather

    return decorate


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
