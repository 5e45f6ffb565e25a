"""The line protocol that our own runner programs speak, in Python and in C++.

    started with   --model PATH --delegate cpu|gpu|npu --threads N --accelerator NAME
                   [--external PATH [--option KEY=VALUE]...]
    it prints      {"total_ops": N, "cpu_ops": N, "refused_ops": ["NAME", ...], "outputs": [[...]]}
                   or {"error": "..."}
    it reads       SECONDS [OFFSET_S]...
    it prints      {"start_s", "end_s", "inferences", "latency_ms", "latencies_ms"}

Times are CLOCK_MONOTONIC. Neither count of ops includes the DEQUANTIZE ops of FP16 weights.
The first reply may also name the GPU, as "adapter".
"""

import json
from abc import abstractmethod
from typing import List, Optional

from xiyolo_agent.errors import ModelError
from xiyolo_agent.runners.base import (
    LOAD_TIMEOUT_S,
    Block,
    Loaded,
    UnavailableError,
    tiny_model,
)
from xiyolo_agent.runners.child import Child, ChildRunner
from xiyolo_agent.runners.delegation import took_nothing
from xiyolo_agent.stream import Record

OVERRUN_S = 15.0
WARM_UP_S = 0.5


class ProtocolRunner(ChildRunner):
    _timeout_s = LOAD_TIMEOUT_S

    @abstractmethod
    def start(self, arguments: List[str]) -> Child:
        """Start the program with these arguments."""

    def try_tiny_model(self) -> None:
        """For a constructor: a GPU's driver shows whether it works only when it is used."""
        try:
            self._start_model(str(tiny_model("fp16")))
        except ModelError as error:
            raise UnavailableError(f"it failed on a model of one op. {error}") from None
        finally:
            self.unload()

    def load(self, model_path: str) -> Loaded:
        loaded = self._start_model(model_path)
        latency_ms = self.run(WARM_UP_S, None).latency_ms or 0.0
        self._timeout_s = OVERRUN_S + 10 * latency_ms / 1000
        return loaded._replace(latency_ms=latency_ms)

    def _start_model(self, model_path: str) -> Loaded:
        setup = self.setup
        arguments = ["--model", model_path, "--delegate", setup.delegate]
        arguments += ["--threads", str(setup.threads), "--accelerator", setup.accelerator]
        if setup.external_delegate:
            arguments += ["--external", setup.external_delegate]
            for key, value in (setup.external_delegate_options or {}).items():
                arguments += ["--option", f"{key}={value}"]
        self._child = self.start(arguments)
        self._timeout_s = LOAD_TIMEOUT_S
        reply = self._reply(0.0)
        self.adapter = reply.get("adapter")
        if not reply["cpu_ops"] or (setup.delegate == "cpu" and not setup.external_delegate):
            return Loaded(0.0, delegated_share=1.0, outputs=reply["outputs"])
        refused_ops = sorted(set(reply["refused_ops"]))
        share = 1 - reply["cpu_ops"] / reply["total_ops"]
        if share <= 0:
            raise took_nothing(setup.delegate, refused_ops)
        return Loaded(0.0, setup.delegate != "cpu", share, refused_ops, reply["outputs"])

    def run(self, seconds: float, offsets_s: Optional[List[float]]) -> Block:
        assert self._child
        self._child.send(" ".join(f"{value:.6f}" for value in [seconds, *(offsets_s or [])]))
        return Block(**self._reply(seconds))

    def _reply(self, work_s: float) -> Record:
        assert self._child
        line: Optional[str] = ""
        while line is not None and not line.startswith("{"):  # a driver may print as it loads
            line = self._child.read_line(work_s + self._timeout_s)
        if line is None:
            raise self._crash()
        reply: Record = json.loads(line)
        if "error" in reply:
            raise ModelError(f"{self.runtime} cannot run the model: {reply['error']}")
        return reply
