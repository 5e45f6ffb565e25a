"""A model in LiteRT or tflite-runtime, with the test input that every runner gives it."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, List, Optional, Sequence

import numpy as np

_PACKAGE = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"
_runtime = import_module(f"{_PACKAGE}.interpreter")
MOST_OUTPUT_VALUES = 4096


def runtime_name() -> str:
    return f"{_PACKAGE.replace('_', '-')} {import_module(_PACKAGE).__version__}"


def noise_input(shape: Sequence[int], dtype: Any) -> Any:
    """Noise from a hash of each element's index, so that C++ and any numpy make the same.

    Zeros would draw less power than an image does. Wide integers stay 0: they may be indices.
    """
    mixed = np.arange(1, int(np.prod(shape)) + 1, dtype=np.uint32) * np.uint32(2654435761)
    mixed = (mixed ^ mixed >> np.uint32(15)) * np.uint32(2246822519)
    noise = (mixed >> np.uint32(24)).astype(np.uint8).reshape(shape)
    if np.issubdtype(dtype, np.floating):
        return np.asarray(noise / np.float32(255), dtype)
    if dtype in (np.uint8, np.int8, np.int16):
        return np.asarray(noise).astype(dtype)
    return np.zeros(shape, dtype)


def sample_of(output: Any) -> List[Optional[float]]:
    """Evenly spaced values as they are stored, with None for those that are not finite."""
    values = np.asarray(output).ravel()
    if values.dtype.kind not in "fiub":
        return []
    stride = max(1, -(-values.size // MOST_OUTPUT_VALUES))
    return [float(value) if np.isfinite(value) else None for value in values[::stride]]


class CpuModel:
    def __init__(self, path: str, threads: int) -> None:
        self._interpreter = _runtime.Interpreter(model_path=path, num_threads=threads)
        self._interpreter.allocate_tensors()
        for tensor in self._interpreter.get_input_details():
            noise = noise_input(tensor["shape"], tensor["dtype"])
            self._interpreter.set_tensor(tensor["index"], noise)
        self.infer = self._interpreter.invoke

    def sample_outputs(self) -> List[List[Optional[float]]]:
        tensors = self._interpreter.get_output_details()
        return [sample_of(self._interpreter.get_tensor(tensor["index"])) for tensor in tensors]
