"""Ways to run a model. To add one, write its `Runner` and give it a place in `RUNNERS`."""

from typing import Dict, Type

from xiyolo_agent.errors import AgentError
from xiyolo_agent.runners.base import Runner, Wait
from xiyolo_agent.runners.python import PythonRunner
from xiyolo_agent.settings import Setup

# In order of preference.
RUNNERS: Dict[str, Type[Runner]] = {runner.name: runner for runner in (PythonRunner,)}


def choose_runner(setup: Setup, wait: Wait) -> Runner:
    """The runner that `setup` names, or else the first that can reach its delegate."""
    if setup.runner and setup.runner not in RUNNERS:
        raise AgentError(f"There is no runner {setup.runner!r}. Choose from: {', '.join(RUNNERS)}.")
    reasons = []
    for name in [setup.runner] if setup.runner else RUNNERS:
        try:
            return RUNNERS[name](setup, wait)
        except AgentError as error:
            reasons.append(f"\n  {name}: {error}")
    raise AgentError(f"No runner can use this device's {setup.delegate}.{''.join(reasons)}")
