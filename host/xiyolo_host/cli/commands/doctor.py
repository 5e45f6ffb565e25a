"""`xiyolo-host doctor`."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from xiyolo_host.cli import device_options, options

if TYPE_CHECKING:
    from xiyolo_host.devices.device import Device
    from xiyolo_host.doctor import Diagnosis


@click.command("doctor")
@options.as_json
@device_options.device_options()
def command(device: "Device", as_json: bool) -> None:
    """Say what a device can measure, and what to fix.

    Tries every sensor, and every runner on every delegate, and leaves the device as it was.
    The exit code is 1 if nothing can be measured. --json is fit to attach to a bug report.

    \b
    Example:
      xiyolo-host doctor --device sentinel
    """
    from dataclasses import asdict

    from xiyolo_host.cli import console
    from xiyolo_host.doctor import diagnose

    console.note("Trying each sensor and runner. Where one must be built, this takes minutes.")
    diagnosis = diagnose(device, prompts=device_options.terminal_prompts())
    if as_json:
        console.print_json(asdict(diagnosis))
    else:
        console.stdout.print("\n".join(_lines(diagnosis, device)), soft_wrap=True)
    if not diagnosis.ready:
        raise click.exceptions.Exit(1)


def _lines(found: "Diagnosis", device: "Device") -> Iterator[str]:
    facts = [found.board, found.sdk and f"SDK {found.sdk}", found.kernel, f"Python {found.python}"]
    facts.append(None if found.temperature_c is None else f"{found.temperature_c:.0f} C")
    busy = [f"{name}: {cores:g} cores" for name, cores in found.busy_cores.items()]
    steps = [_command(device, delegate, flags) for delegate, flags in found.ready.items()]
    yield ", ".join(filter(None, facts))
    for title, lines in {
        "Sensors": [_sensor_line(sensor) for sensor in found.sensors],
        "Runners": _runner_lines(found.runners),
        "Busy": busy,
        "Advice": found.advice,
        "Next, with any other options that you gave here": steps,
    }.items():
        if lines:
            yield f"\n{title}"
            yield from (f"  {line}" for line in lines)


def _sensor_line(sensor: dict[str, Any]) -> str:
    if sensor["problem"]:
        return f"no   {sensor['sensor']}: {sensor['problem'].removeprefix(sensor['sensor'] + ': ')}"
    step = f"steps of {sensor['step_w']:g} W" if sensor["step_w"] else "never changed"
    dropped = f", {sensor['dropped_samples']} readings dropped" * bool(sensor["dropped_samples"])
    return (
        f"yes  {sensor['name']}: {sensor['rate_hz']:g} Hz, {step}, "
        f"idle {sensor['idle_power_w']:.2f} W with noise of {sensor['idle_noise_w']:.3f} W{dropped}"
    )


def _runner_lines(runners: list[dict[str, Any]]) -> list[str]:
    """What works comes first. Delegates with the same finding share a line."""
    delegates: dict[tuple[str, str], list[str]] = {}
    for each in sorted(runners, key=lambda each: bool(each["problem"])):
        int8 = "int8 only" if each.get("precision") == "int8" else None
        works = ", ".join(filter(None, [each["runtime"], each.get("adapter"), int8]))
        mark, text = ("no ", each["problem"]) if each["problem"] else ("yes", works)
        delegates.setdefault((mark, f"by {each['runner']}: {text}"), []).append(each["delegate"])
    return [f"{mark}  {', '.join(names)} {text}" for (mark, text), names in delegates.items()]


def _command(device: "Device", delegate: str, flags: list[str]) -> str:
    host = [] if device.host == device.name else ["--host", device.host]
    words = ["xiyolo-host", "measure", "--device", device.name, *host, "--delegate", delegate]
    return shlex.join(words + flags)
