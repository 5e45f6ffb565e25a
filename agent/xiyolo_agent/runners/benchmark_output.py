"""What benchmark_model prints. New builds put `INFO: ` and the like before it; old ones do not."""

import re

from xiyolo_agent.errors import ModelError
from xiyolo_agent.runners.base import Loaded
from xiyolo_agent.runners.delegation import gpu_split, took_nothing
from xiyolo_agent.settings import Setup

LOOP_START = "Running benchmark for at least"
LOOP_END = "count="

_TOOL_NAMES = {"gpu": "GPU", "npu": "NNAPI"}
# After each of these the tool goes on with the CPU, and exits 0.
_CANNOT_DELEGATE = re.compile(r"Unconsumed cmdline flags.*|\w+ acceleration is unsupported.*")
_NOT_APPLIED = re.compile(r"Failed to apply \w+ delegate")
_CAUSE = re.compile(r"Didn't find op.*|Could not find the specified NNAPI.*|unresolved custom op.*")
_FAILED_INFERENCE = re.compile(r"Node number .* failed to invoke")


def delegation(output: str, log: str, setup: Setup, runtime: str) -> Loaded:
    """The proof of where the model runs, from stdout up to the first loop, and stderr."""
    trap = _CANNOT_DELEGATE.search(output + log)
    if trap:
        raise ModelError(f"{runtime} would have run on the CPU: {trap.group()}")
    if setup.delegate == "cpu" and not setup.external_delegate:
        return Loaded(0.0, delegated_share=1.0)
    name = "EXTERNAL" if setup.external_delegate else _TOOL_NAMES[setup.delegate]
    applied = f"Explicitly applied {name} delegate, and the model graph will be"
    split = gpu_split(log)
    refused_ops = split.refused_ops if split else []
    if f"{applied} completely executed" in output:
        return Loaded(0.0, delegated_share=1.0)
    if f"{applied} partially executed" in output:
        share = split.gpu_ops / (split.gpu_ops + split.cpu_ops) if split else None
        return Loaded(0.0, True, share, refused_ops)
    if f"Though {name} delegate is explicitly applied" in output:
        raise took_nothing(setup.delegate, refused_ops)
    raise ModelError(
        f"{runtime} does not say that the {name} delegate took the model, so it may have run on "
        "the CPU. Builds from before 2021 do not; use --runner native or a newer build."
    )


def loop_period_ms(output: str, loop_s: float) -> float:
    """The time from one inference to the next, leaving out the slow first one.

    The tool's own average omits the copy of the input before each inference, which takes its
    share of every block. The loop's length, as seen from outside, includes it.
    """
    line = output.rpartition(LOOP_END)[2]
    figures = dict(re.findall(r"(\w+)=(\d+(?:\.\d+)?(?:e\+\d\d)?)", LOOP_END + line))
    count = float(figures.get("count", 0))
    if count < 2 or "curr" not in figures:
        raise ModelError(f"benchmark_model timed no loop: {LOOP_END}{line.strip()}")
    # When all took the same time, it gives only the latest.
    first_us, mean_us = (float(figures.get(name, figures["curr"])) for name in ("first", "avg"))
    return (max(count * mean_us, loop_s * 1e6) - first_us) / (count - 1) / 1000


def check_inferences(log: str, runtime: str) -> None:
    """The tool loops on after an inference fails, and tells only by its exit code."""
    failed = _FAILED_INFERENCE.search(log)
    if failed:
        raise ModelError(f"{runtime} cannot run the model: {failed.group()}.")


def failure(said: str, death: str, runtime: str) -> ModelError:
    """Why the tool ended before its measured loop."""
    cause = _CAUSE.search(said) or _FAILED_INFERENCE.search(said)
    if cause:
        return ModelError(f"{runtime} cannot run the model: {cause.group()}")
    if _NOT_APPLIED.search(said):
        errors = re.findall(r"^ERROR: (.+)", said.partition("Failed to apply")[0], re.MULTILINE)
        causes = " ".join([*errors[:3], *_NOT_APPLIED.findall(said)])
        return ModelError(f"{runtime} cannot run the model: {causes}.")
    return ModelError(f"{runtime} cannot run the model ({death}).")
