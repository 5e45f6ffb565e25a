"""Our own C++ program, built on the board. On a stock VOXL it alone reaches NNAPI."""

import json
from typing import List

from xiyolo_agent.runners.base import UnavailableError, Wait
from xiyolo_agent.runners.child import Child, last_complaint, run_to_end
from xiyolo_agent.runners.delegation import check_nnapi_device
from xiyolo_agent.runners.native_build import built_program
from xiyolo_agent.runners.protocol import ProtocolRunner
from xiyolo_agent.settings import Setup


class NativeRunner(ProtocolRunner):
    name = "native"

    def __init__(self, setup: Setup, wait: Wait) -> None:
        super().__init__(setup, wait)
        delegate = None if setup.external_delegate else setup.delegate
        self._program = str(built_program(delegate, wait))
        code, output, log = run_to_end([self._program], wait)
        if code != 0:
            raise UnavailableError(
                f"it was built, but does not start: {last_complaint(log) or code}"
            )
        description = json.loads(output.splitlines()[-1])
        self.runtime = f"TensorFlow Lite {description['version']}"
        if delegate == "npu":
            check_nnapi_device(setup.accelerator, description["nnapi_devices"])
        elif delegate == "gpu":
            self.try_tiny_model()

    def start(self, arguments: List[str]) -> Child:
        return Child([self._program, *arguments], self.wait)
