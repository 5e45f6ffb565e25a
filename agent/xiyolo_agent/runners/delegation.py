"""Evidence of where a model runs, from what TFLite itself says."""

import re
from typing import List, NamedTuple, Optional, Sequence

from xiyolo_agent.errors import ModelError
from xiyolo_agent.runners.base import UnavailableError

NNAPI_CPU_DEVICE = "nnapi-reference"
_GPU_COUNTS = re.compile(
    r"(?:(\d+) operations will run on the GPU, and the remaining|No operations will run on the "
    r"GPU, and all) (\d+) operations will run on the CPU"
)
_GPU_REFUSALS = re.compile(r"not supported by GPU delegate:\n(.*?)\n\w+ operations will", re.DOTALL)


class GpuSplit(NamedTuple):
    gpu_ops: int
    cpu_ops: int
    refused_ops: List[str]


def gpu_split(log: str) -> Optional[GpuSplit]:
    """What a GPU delegate logs when it leaves ops on the CPU."""
    counts, refusals = _GPU_COUNTS.search(log), _GPU_REFUSALS.search(log)
    if not counts:
        return None
    # The DEQUANTIZE of an FP16 weight is listed too, but with no reason.
    names = re.findall(r"^([^:\n]+): *\S", refusals.group(1) if refusals else "", re.MULTILINE)
    return GpuSplit(int(counts.group(1) or 0), int(counts.group(2)), sorted(set(names)))


def took_nothing(delegate: str, refused_ops: Sequence[str]) -> ModelError:
    names = f" ({', '.join(refused_ops)})" if refused_ops else ""
    return ModelError(
        f"The {delegate} delegate took none of the model's ops{names}, "
        "so it would have run on the CPU."
    )


def check_nnapi_device(name: str, devices: Sequence[str]) -> None:
    accelerators = [device for device in devices if device != NNAPI_CPU_DEVICE]
    if not accelerators:
        raise UnavailableError("NNAPI has no accelerator here (on a VOXL: libneuralnetworks.so)")
    if name not in accelerators:
        choices = ", ".join(accelerators)
        raise UnavailableError(f"NNAPI has no device {name!r}; give --accelerator one of {choices}")
