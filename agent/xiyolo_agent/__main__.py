"""`python3 -m xiyolo_agent`."""

import argparse
import signal
import sys
from typing import Any

from xiyolo_agent.doctor import report_to_host
from xiyolo_agent.errors import AgentError, StoppedError
from xiyolo_agent.record import record
from xiyolo_agent.serve import serve
from xiyolo_agent.settings import CPU_MODES, DELEGATES, Setup, new_plan


def _positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m xiyolo_agent")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.required = True
    commands.add_parser("serve", help="obey xiyolo-host, which starts this itself")
    commands.add_parser("doctor", help="answer `xiyolo-host doctor`, which starts this itself")
    recorder = commands.add_parser(
        "record",
        help="measure a model into a file, for `xiyolo-host replay`",
        epilog="Example: python3 -m xiyolo_agent record model.tflite --out run.jsonl --seconds 60",
    )
    add = recorder.add_argument
    add("model", help="a .tflite file")
    add("--out", required=True, help="the run file to write; it must not exist")
    add("--name", help="what results call the model; by default its path")
    add("--seconds", type=_positive, default=60.0, help="how long to record (default 60)")
    add("--duration", type=_positive, help="one unbroken load of so many seconds instead")
    add("--fps", type=_positive, help="pace inference as a camera would")
    add("--delegate", choices=DELEGATES)
    add("--sensor", help="KIND[:WHICH]; by default the best that the board has")
    add("--runner", help="by default the first that reaches the delegate")
    add("--runner-python", help="a Python that has LiteRT or tflite-runtime")
    add("--threads", type=int)
    add("--accelerator", help="the NNAPI device")
    add("--external-delegate", help="a delegate's shared library")
    add("--cpu-mode", choices=CPU_MODES)
    add("--cells", type=int, help="in the battery; 0 is a bench supply")
    return parser


def _record(arguments: argparse.Namespace) -> None:
    given = {k: v for k, v in vars(arguments).items() if k in Setup._fields and v is not None}
    plan = new_plan(arguments.seconds, arguments.fps, arguments.duration)
    setup = Setup(paced=bool(plan.fps), **given)
    record(arguments.model, arguments.name or arguments.model, arguments.out, setup, plan)
    print(f"Wrote {arguments.out}. Copy it to the host and give it to `xiyolo-host replay`.")


def _stop(number: int, _frame: Any) -> None:
    raise StoppedError(f"The agent was stopped by {signal.Signals(number).name}.")


def main() -> None:
    arguments = _parser().parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        if arguments.command == "serve":
            serve()
        elif arguments.command == "doctor":
            report_to_host()
        else:
            _record(arguments)
    except AgentError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'the board'}: {error.strerror}")


if __name__ == "__main__":
    main()
