"""TensorFlow's benchmark_model, which the vendor ships as benchmark_model_mai.

It has one measured loop a start. So it is started once, with an endless loop, and blocks are
made by pausing it. It counts nothing meanwhile, so its unpaused warm-up gives the latency.
"""

import hashlib
import re
import shutil
import signal
import time
from pathlib import Path
from typing import Dict, List, Optional

from xiyolo_agent.packages import package_version
from xiyolo_agent.runners import benchmark_output
from xiyolo_agent.runners.base import LOAD_TIMEOUT_S, Block, Loaded, UnavailableError, Wait
from xiyolo_agent.runners.child import Child, ChildRunner, last_complaint, run_to_end
from xiyolo_agent.runners.delegation import NNAPI_CPU_DEVICE
from xiyolo_agent.settings import Setup

VENDOR_PROGRAM = "benchmark_model_mai"
PROGRAMS = (VENDOR_PROGRAM, "benchmark_model")
WARM_UP_S = 3.0
WARM_UP_RUNS = 6
ENDLESS_S = 10**6

# Given to the builds that have them. They are the options of the vendor's own server.
_PREFERRED_FLAGS = {
    "cpu": {"use_xnnpack": "true"},
    "gpu": {"gpu_precision_loss_allowed": "true", "gpu_inference_for_sustained_speed": "true"},
    "npu": {
        "nnapi_execution_preference": "sustained_speed",
        "nnapi_allow_fp16": "true",
        "nnapi_use_burst_mode": "true",
        "max_delegated_partitions": "0",
    },
}


class BenchmarkModelRunner(ChildRunner):
    name = "benchmark_model"

    def __init__(self, setup: Setup, wait: Wait) -> None:
        super().__init__(setup, wait)
        if setup.paced:
            raise UnavailableError("it cannot keep a pace; leave --fps out")
        reasons = []
        for program in filter(None, map(shutil.which, PROGRAMS)):
            try:
                self._command = [program, *self._flags_for(program)]
            except UnavailableError as error:
                reasons.append(f"{Path(program).name} {error}")
            else:
                self.runtime = _describe(Path(program))
                return
        raise UnavailableError(
            "; ".join(reasons) or f"neither {' nor '.join(PROGRAMS)} is on the PATH"
        )

    def _flags_for(self, program: str) -> List[str]:
        """A build ignores the flags that it lacks and runs on the CPU, so each is looked up."""
        _, output, log = run_to_end([program, "--help"], self.wait)
        known = set(re.findall(r"--(\w+)=", output + log))
        if not known:
            raise UnavailableError(f"does not start: {last_complaint(log)}")
        flags = self._needed_flags()
        missing = [f"--{name}" for name in flags if name not in known]
        if missing:
            raise UnavailableError(f"was built without {', '.join(missing)}")
        preferred = {} if self.setup.external_delegate else _PREFERRED_FLAGS[self.setup.delegate]
        flags.update((name, value) for name, value in preferred.items() if name in known)
        return [f"--{name}={value}" for name, value in flags.items()]

    def _needed_flags(self) -> Dict[str, object]:
        setup = self.setup
        flags: Dict[str, object] = {
            "num_threads": setup.threads,
            "warmup_runs": WARM_UP_RUNS,
            "warmup_min_secs": WARM_UP_S,
            "min_secs": ENDLESS_S,
            "max_secs": ENDLESS_S,
        }
        if setup.external_delegate:
            flags["external_delegate_path"] = setup.external_delegate
            if setup.external_delegate_options:
                options = setup.external_delegate_options.items()
                flags["external_delegate_options"] = ";".join(map(":".join, options))
        elif setup.delegate == "gpu":
            flags["use_gpu"] = "true"
        elif setup.delegate == "npu":
            if setup.accelerator in ("", NNAPI_CPU_DEVICE):
                raise UnavailableError(
                    f"would use the CPU with --accelerator {setup.accelerator!r}"
                )
            flags.update(use_nnapi="true", nnapi_accelerator_name=setup.accelerator)
        return flags

    def load(self, model_path: str) -> Loaded:
        child = self._child = Child([*self._command, f"--graph={model_path}"], self.wait)
        start_up = self._read_up_to(benchmark_output.LOOP_START)
        started_s = time.monotonic()
        proof = benchmark_output.delegation(start_up, child.log, self.setup, self.runtime)
        warm_up = self._read_up_to(benchmark_output.LOOP_END)
        latency_ms = benchmark_output.loop_period_ms(warm_up, time.monotonic() - started_s)
        self._read_up_to(benchmark_output.LOOP_START)
        child.signal(signal.SIGSTOP)
        return proof._replace(latency_ms=latency_ms)

    def _read_up_to(self, marker: str) -> str:
        assert self._child
        output = ""
        while True:
            line = self._child.read_line(LOAD_TIMEOUT_S)
            if line is None:
                said, death = output + self._child.log, self._child.cause_of_death()
                raise benchmark_output.failure(said, death, self.runtime)
            output += line + "\n"
            if marker in line:
                return output

    def run(self, seconds: float, offsets_s: Optional[List[float]]) -> Block:
        assert self._child and not offsets_s
        start_s = time.monotonic()
        self._child.signal(signal.SIGCONT)
        try:
            is_alive = self._child.listen(seconds)
        finally:
            self._child.signal(signal.SIGSTOP)
        end_s = time.monotonic()
        if not is_alive:
            raise self._crash()
        benchmark_output.check_inferences(self._child.log, self.runtime)
        return Block(start_s, end_s)


def _describe(program: Path) -> str:
    """The tool prints no version, and two builds of it can differ widely in speed."""
    version = program.name == VENDOR_PROGRAM and package_version("qrb5165-tflite")
    if version:
        return f"{program.name} of TensorFlow Lite {version}"
    return f"{program.name} build {hashlib.sha256(program.read_bytes()).hexdigest()[:8]}"
