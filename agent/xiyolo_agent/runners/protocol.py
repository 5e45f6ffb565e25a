"""The line protocol that our own runner programs speak, in Python and in C++.

    started with   --model PATH --delegate cpu|gpu|npu --threads N --accelerator NAME
                   [--external PATH [--option KEY=VALUE]...]
    it prints      {"total_ops": N, "cpu_ops": ["NAME", ...], "outputs": [[...], ...]}
                   or {"error": "...", "refused": true|false}
    it reads       SECONDS [OFFSET_S]...
    it prints      {"start_s", "end_s", "inferences", "latency_ms", "latencies_ms"}

Times are CLOCK_MONOTONIC. Neither count of ops includes the DEQUANTIZE ops of FP16 weights.
"""

import json
from abc import abstractmethod
from typing import List, Optional

from xiyolo_agent.errors import ModelError, RefusedError
from xiyolo_agent.runners.base import Block, Loaded, Runner
from xiyolo_agent.runners.child import Child
from xiyolo_agent.stream import Record

LOAD_TIMEOUT_S = 300.0  # a GPU compiles its kernels first
OVERRUN_S = 15.0
WARM_UP_S = 0.5


class ProtocolRunner(Runner):
    _child: Optional[Child] = None
    _timeout_s = LOAD_TIMEOUT_S

    @abstractmethod
    def start(self, arguments: List[str]) -> Child:
        """Start the program with these arguments."""

    def load(self, model_path: str) -> Loaded:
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
        cpu_ops = [] if setup.delegate == "cpu" else reply["cpu_ops"]
        refused_ops = sorted(set(cpu_ops))
        if cpu_ops and len(cpu_ops) >= reply["total_ops"]:
            raise RefusedError(
                f"The {setup.delegate} delegate took none of the model's {len(cpu_ops)} ops "
                f"({', '.join(refused_ops)}), so it would have run on the CPU."
            )
        latency_ms = self.run(WARM_UP_S, None).latency_ms or 0.0
        self._timeout_s = OVERRUN_S + 10 * latency_ms / 1000
        share = 1 - len(cpu_ops) / reply["total_ops"] if cpu_ops else 1.0
        return Loaded(latency_ms, bool(cpu_ops), share, refused_ops, reply["outputs"])

    def run(self, seconds: float, offsets_s: Optional[List[float]]) -> Block:
        assert self._child
        self._child.send(" ".join(f"{value:.6f}" for value in [seconds, *(offsets_s or [])]))
        return Block(**self._reply(seconds))

    def _reply(self, work_s: float) -> Record:
        assert self._child
        line = self._child.read_line(work_s + self._timeout_s)
        if line is None:
            raise ModelError(f"The model crashed {self.runtime} ({self._child.cause_of_death()}).")
        reply: Record = json.loads(line)
        if "error" in reply:
            failure = RefusedError if reply.get("refused") else ModelError
            raise failure(f"{self.runtime} cannot run the model: {reply['error']}")
        return reply

    def peak_memory_mb(self) -> Optional[float]:
        return self._child.peak_memory_mb() if self._child else None

    def unload(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None
