"""One measurement written to a file on the board, with no host."""

import os
from contextlib import ExitStack

from xiyolo_agent.errors import AgentError
from xiyolo_agent.session import Session
from xiyolo_agent.settings import Plan, Setup
from xiyolo_agent.stream import Output
from xiyolo_agent.watch import Watch


def record(model_path: str, model_name: str, out_path: str, setup: Setup, plan: Plan) -> None:
    if os.path.lexists(out_path):
        raise AgentError(f"{out_path} exists already. Move it, or choose another --out.")
    with ExitStack() as cleanup:
        file = cleanup.enter_context(open(out_path, "x"))
        output = Output(file)
        try:
            session = Session(setup, output, Watch(output, None), cleanup)
            header = session.load(model_path)
        except BaseException:
            os.remove(out_path)  # it is still empty, and would be in the way of the next try
            raise
        del header["outputs"]
        output.emit("header", **dict(header, model=model_name))
        try:
            session.measure(plan, lambda: True)
        except AgentError as error:
            output.emit_error(error)
            raise
