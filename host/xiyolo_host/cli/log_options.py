"""The options of every command that reads other tools' logs."""

from typing import TYPE_CHECKING, Any

from xiyolo_host.cli.options import gathered, option
from xiyolo_host.cli.quantity import SECONDS, Quantity

if TYPE_CHECKING:
    from xiyolo_host.traces.options import LogOptions


_VOLTS = Quantity("volts", {"V": 1, "mV": 1e-3})
_OPTIONS = [
    option(
        "--marks",
        metavar="CSV",
        multiple=True,
        help="When the model ran: start_s,end_s,inferences, or one row an inference. "
        "Give it once, or once for each log.",
    ),
    option(
        "--name",
        metavar="TEXT",
        multiple=True,
        help="What to call a file's results, in place of its path. Give it once for each file.",
    ),
    option("--offset", "offset_s", type=SECONDS, default=0.0, help="Add this to every mark."),
    option("--inferences", type=int, help="How many ran. With no marks, finds the busy spans."),
    option("--gain", type=float, help="Multiply the power by this, from a check against a meter."),
    option("--segment", type=int, help="Keep only this segment of a log, counted from 1."),
    option("--max-gap", "max_gap_s", type=SECONDS, help="Split a log at longer gaps."),
    option(
        "--instance",
        "--battery",
        "--gpu",
        metavar="ID",
        help="Which battery, GPU or channel to read, where a log has several.",
    ),
    option(
        "--interval",
        "interval_s",
        type=SECONDS,
        help="The time between samples (0.25 or 250ms), in place of time stamps.",
    ),
    option("--voltage", "voltage_v", type=_VOLTS, help="The supply's volts, for a log of current."),
    option("--counter-range", type=float, help="The value at which an energy counter wraps."),
    option(
        "--power-column",
        "--rail",
        metavar="NAME",
        multiple=True,
        help="The power's column or tegrastats rail. Repeat it to add several up.",
    ),
    *(
        option(f"--{quantity}-column", metavar="NAME", help=f"The {quantity}'s column.")
        for quantity in ("time", "current", "voltage", "energy")
    ),
    *(
        option(f"--{quantity}-unit", metavar="UNIT", help=f"The {quantity}'s unit: {units}, ...")
        for quantity, units in (
            ("time", "s, ms, us"),
            ("power", "W, mW"),
            ("current", "A, mA"),
            ("voltage", "V, mV"),
            ("energy", "J, uJ, Wh"),
        )
    ),
]


def _log_options(**values: Any) -> "LogOptions":
    from xiyolo_host.traces.options import LogOptions

    return LogOptions(**values)


log_options = gathered("log_options", _OPTIONS, _log_options)
