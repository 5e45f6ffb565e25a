"""The options of every command that reads other tools' logs."""

import functools
from collections.abc import Callable
from typing import Any

import click


class _Seconds(click.ParamType):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip().lower()
        try:
            if text.endswith("ms"):
                return float(text.removesuffix("ms")) / 1000
            return float(text.removesuffix("s"))
        except ValueError:
            self.fail(f"{value!r} is not a time such as 0.25 or 250ms.", param, ctx)


def _option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


_OPTIONS = [
    _option(
        "--marks",
        metavar="CSV",
        multiple=True,
        help="When the model ran: start_s,end_s,inferences, or one row an inference. "
        "Give it once, or once for each log.",
    ),
    _option("--offset", "offset_s", type=_Seconds(), default=0.0, help="Add this to every mark."),
    _option("--inferences", type=int, help="How many ran. With no marks, finds the busy spans."),
    _option("--gain", type=float, help="Multiply the power by this, from a check against a meter."),
    _option("--segment", type=int, help="Keep only this segment of a log, counted from 1."),
    _option("--max-gap", "max_gap_s", type=_Seconds(), help="Split a log at longer gaps."),
    _option(
        "--instance",
        "--battery",
        "--gpu",
        metavar="ID",
        help="Which battery, GPU or channel to read, where a log has several.",
    ),
    _option(
        "--interval",
        "interval_s",
        type=_Seconds(),
        help="The time between samples (0.25 or 250ms), in place of time stamps.",
    ),
    _option("--voltage", "voltage_v", type=float, help="The supply's volts, for a log of current."),
    _option("--counter-range", type=float, help="The value at which an energy counter wraps."),
    _option(
        "--power-column",
        "--rail",
        metavar="NAME",
        multiple=True,
        help="The power's column or tegrastats rail. Repeat it to add several up.",
    ),
    *(
        _option(f"--{quantity}-column", metavar="NAME", help=f"The {quantity}'s column.")
        for quantity in ("time", "current", "voltage", "energy")
    ),
    *(
        _option(f"--{quantity}-unit", metavar="UNIT", help=f"The {quantity}'s unit: {units}, ...")
        for quantity, units in (
            ("time", "s, ms, us"),
            ("power", "W, mW"),
            ("current", "A, mA"),
            ("voltage", "V, mV"),
            ("energy", "J, uJ, Wh"),
        )
    ),
]


def log_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the log options. It gets them as one `LogOptions`, named `log_options`."""

    @functools.wraps(function)
    def gather(**arguments: Any) -> Any:
        from xiyolo_host.traces.options import LogOptions

        given = {str(option.name): arguments.pop(str(option.name)) for option in _OPTIONS}
        return function(log_options=LogOptions(**given), **arguments)

    gather.__dict__.setdefault("__click_params__", []).extend(reversed(_OPTIONS))
    return gather
