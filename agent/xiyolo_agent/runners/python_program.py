"""The Python runner's child process. protocol.py describes what it reads and prints."""

import argparse
import json
import os
import sys
import time
from typing import Any, Callable, Dict, List

from xiyolo_agent.runners.python_gpu import GpuModel
from xiyolo_agent.runners.python_model import InterpreterModel, runtime_name

MOST_LATENCIES = 200


def run_block(infer: Callable[[], Any], seconds: float, offsets_s: List[float]) -> Dict[str, Any]:
    clock = time.monotonic
    latencies_s = []
    start_s = now_s = clock()
    deadline_s = start_s + seconds
    if offsets_s:
        for offset_s in offsets_s:
            time.sleep(max(0.0, start_s + offset_s - clock()))
            before_s = clock()
            infer()
            now_s = clock()
            latencies_s.append(now_s - before_s)
            if now_s >= deadline_s:  # too slow for the pace: the other frames are dropped
                break
        time.sleep(max(0.0, deadline_s - clock()))
        now_s = max(now_s, deadline_s)
    else:
        while now_s < deadline_s:
            before_s = now_s
            infer()
            now_s = clock()
            latencies_s.append(now_s - before_s)
    stride = -(-len(latencies_s) // MOST_LATENCIES)
    return {
        "start_s": start_s,
        "end_s": now_s,
        "inferences": len(latencies_s),
        "latency_ms": 1000 * sum(latencies_s) / len(latencies_s),
        "latencies_ms": [round(1000 * latency_s, 4) for latency_s in latencies_s[::stride]],
    }


def open_model(arguments: argparse.Namespace) -> Any:
    if arguments.delegate == "gpu" and not arguments.external:
        return GpuModel(arguments.model, arguments.threads)
    return InterpreterModel(
        arguments.model, arguments.threads, arguments.external, arguments.option
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--version", action="version", version=runtime_name())
    parser.add_argument("--model", required=True)
    parser.add_argument("--delegate", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--accelerator")
    parser.add_argument("--external")
    parser.add_argument("--option", action="append", default=[])
    arguments = parser.parse_args()

    # Runtimes print on stdout from C, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def reply(values: Dict[str, Any]) -> None:
        print(json.dumps(values), file=replies, flush=True)

    try:
        model = open_model(arguments)
        model.infer()
        reply(dict(model.evidence, outputs=model.sample_outputs()))
        for line in sys.stdin:
            seconds, *offsets_s = map(float, line.split())
            reply(run_block(model.infer, seconds, offsets_s))
    except (ValueError, RuntimeError, MemoryError, OSError, AttributeError) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        reply({"error": cause})


if __name__ == "__main__":
    main()
