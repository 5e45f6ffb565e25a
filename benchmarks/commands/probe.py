"""Runs some code in a process of its own, and records where the time went.

    python probe.py REPORT.json IMPORTS CODE

It imports nothing of ours, so that a peer's Python can run it too.
"""

import json
import os
import signal
import sys
import time
from types import FrameType

_SAMPLE_EVERY_S = 0.005


class StackSampler:
    """The main thread's wall time by stack, as `module:function` from the outermost inwards."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._sampled_s = time.perf_counter()
        signal.signal(signal.SIGALRM, self._sample)
        signal.setitimer(signal.ITIMER_REAL, _SAMPLE_EVERY_S, _SAMPLE_EVERY_S)

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _sample(self, _signal: int, frame: FrameType | None) -> None:
        # A signal waits for a call into C to return, so a sample stands for all the time since.
        before_s, self._sampled_s = self._sampled_s, time.perf_counter()
        names = []
        while frame:
            names.append(f"{frame.f_globals.get('__name__')}:{frame.f_code.co_name}")
            frame = frame.f_back
        stack = " ".join(dict.fromkeys(reversed(names)))
        self.seconds[stack] = self.seconds.get(stack, 0) + self._sampled_s - before_s


def main() -> None:
    report, imports, code = sys.argv[1:]
    sampler, names = StackSampler(), {}
    exec(imports, names)
    started_s, before = time.perf_counter(), sum(os.times()[:4])
    try:
        exec(code, names)
    finally:
        sampler.stop()
        call = {"wall_s": time.perf_counter() - started_s, "cpu_s": sum(os.times()[:4]) - before}
        # Unlike ru_maxrss, this does not start from the size of the parent.
        with open("/proc/self/status") as status:
            peak_kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        with open(report, "w") as file:
            json.dump({"call": call, "peak_mb": peak_kib / 1024, "stacks": sampler.seconds}, file)


if __name__ == "__main__":
    main()
