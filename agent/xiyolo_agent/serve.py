"""A session under a host's command, on stdin and stdout."""

import sys
from contextlib import ExitStack, suppress

from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.session import Session
from xiyolo_agent.settings import Plan, Setup
from xiyolo_agent.stream import HostLink, Output
from xiyolo_agent.watch import Watch


def serve() -> None:
    """Obey `open`, then any number of `load` and `measure`, until the host closes stdin."""
    output = Output(sys.stdout)
    watch = Watch(output, HostLink(sys.stdin.fileno()))
    with suppress(EOFError, BrokenPipeError):
        try:
            with ExitStack() as cleanup:
                session = Session(Setup(**watch.next_command()["setup"]), output, watch, cleanup)
                output.emit("ready", **session.describe())
                while True:
                    _obey_next_command(session, output, watch)
        except AgentError as error:
            output.emit_error(error)


def _obey_next_command(session: Session, output: Output, watch: Watch) -> None:
    command = watch.next_command()
    try:
        if command["type"] == "load":
            output.emit("header", **session.load(command["path"]))
        elif command["type"] == "measure":
            session.measure(Plan(**command["plan"]), lambda: watch.next_command()["type"] == "go")
    except ModelError as error:
        session.runner.unload()
        output.emit_error(error)
