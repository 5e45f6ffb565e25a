"""The runner for boards with LiteRT or tflite-runtime, in any Python that they have."""

import os
import shutil
import sys
from pathlib import Path
from typing import List

from xiyolo_agent.runners.base import UnavailableError, Wait
from xiyolo_agent.runners.child import Child, run_to_end
from xiyolo_agent.runners.protocol import ProtocolRunner
from xiyolo_agent.settings import Setup

_PROGRAM = ["-m", "xiyolo_agent.runners.python_program"]
_AGENT_FOLDER = str(Path(__file__).resolve().parents[2])


class PythonRunner(ProtocolRunner):
    name = "python"

    def __init__(self, setup: Setup, wait: Wait) -> None:
        super().__init__(setup, wait)
        if setup.delegate == "npu" and not setup.external_delegate:
            raise UnavailableError("it reaches an npu only through --external-delegate")
        self._find_python()
        if setup.delegate == "gpu" and not setup.external_delegate:
            self.try_tiny_model()

    def _find_python(self) -> None:
        setup = self.setup
        others = filter(None, (shutil.which(f"python3.{minor}") for minor in range(14, 6, -1)))
        pythons = [setup.runner_python] if setup.runner_python else [sys.executable, *others]
        for python in pythons:
            self._python = os.path.abspath(shutil.which(python) or os.path.expanduser(python))
            command = [self._python, *_PROGRAM, "--version"]
            code, self.runtime, _ = run_to_end(command, self.wait, folder=_AGENT_FOLDER)
            if code == 0:
                return
        if setup.runner_python and not os.path.exists(self._python):
            raise UnavailableError(f"there is no {pythons[0]} on the device; see --runner-python")
        raise UnavailableError(
            f"{pythons[0]} has neither ai-edge-litert nor tflite-runtime; on the device, run "
            "`pip install ai-edge-litert`, or name a Python that has it with --runner-python"
        )

    def start(self, arguments: List[str]) -> Child:
        # numpy's own threads would spin beside the model's.
        environment = {"OPENBLAS_NUM_THREADS": "1"}
        return Child([self._python, *_PROGRAM, *arguments], self.wait, _AGENT_FOLDER, environment)
