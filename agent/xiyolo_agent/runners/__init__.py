"""Ways to run a model. To add one, write its `Runner` and give it a place in `RUNNERS`."""

from typing import Dict, List, Type

from xiyolo_agent.errors import AgentError, ModelError
from xiyolo_agent.runners.base import Runner, UnavailableError, Wait
from xiyolo_agent.runners.benchmark_model import BenchmarkModelRunner
from xiyolo_agent.runners.native import NativeRunner
from xiyolo_agent.runners.python import PythonRunner
from xiyolo_agent.settings import Setup

# In order of preference. The last can neither keep a pace nor give outputs to check.
RUNNERS: Dict[str, Type[Runner]] = {
    runner.name: runner for runner in (PythonRunner, NativeRunner, BenchmarkModelRunner)
}


def runner_names(setup: Setup) -> List[str]:
    if setup.runner and setup.runner not in RUNNERS:
        raise AgentError(f"There is no runner {setup.runner!r}. Choose from: {', '.join(RUNNERS)}.")
    return [setup.runner] if setup.runner else list(RUNNERS)


def choose_runner(setup: Setup, wait: Wait) -> Runner:
    """The runner that `setup` names, or else the first that can reach its delegate."""
    reasons = []
    for name in runner_names(setup):
        try:
            return RUNNERS[name](setup, wait)
        except (UnavailableError, ModelError) as error:  # never a safety stop
            reasons.append(f"\n  {name}: {error}")
    raise AgentError(f"No runner can use this device's {setup.delegate}.{''.join(reasons)}")
