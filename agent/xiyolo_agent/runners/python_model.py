"""A model in LiteRT or tflite-runtime, with the test input that every runner gives it."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, Dict, List, Optional, Sequence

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


def _cpu_ops(interpreter: Any) -> List[str]:
    """The ops that no delegate has taken, less those that only widen FP16 weights.

    The interpreter lists the ops that a delegate replaced too, before the delegate's own, so the
    ones that run are found by walking back from the outputs.
    """
    producers = {tensor: op for op in interpreter._get_ops_details() for tensor in op["outputs"]}
    types = {tensor["index"]: tensor["dtype"] for tensor in interpreter.get_tensor_details()}
    tensors = [tensor["index"] for tensor in interpreter.get_output_details()]
    names: Dict[int, str] = {}
    while tensors:
        op = producers.get(tensors.pop())
        if not op or op["index"] in names:
            continue
        if op["op_name"] != "DEQUANTIZE" or types.get(op["inputs"][0]) != np.float16:
            names[op["index"]] = op["op_name"]
            tensors.extend(op["inputs"])
    return [name for name in names.values() if name != "DELEGATE"]


def count_ops(path: str) -> int:
    return len(_cpu_ops(_runtime.Interpreter(model_path=path)))


class InterpreterModel:
    """On the CPU, or through an external delegate."""

    def __init__(
        self, path: str, threads: int, external: Optional[str], options: List[str]
    ) -> None:
        self.evidence: Dict[str, Any] = {"cpu_ops": 0}
        if external:
            self._delegate(path, threads, external, options)
        else:
            self._interpreter = _runtime.Interpreter(model_path=path, num_threads=threads)
        self._interpreter.allocate_tensors()
        for tensor in self._interpreter.get_input_details():
            noise = noise_input(tensor["shape"], tensor["dtype"])
            self._interpreter.set_tensor(tensor["index"], noise)
        self.infer = self._interpreter.invoke

    def _delegate(self, path: str, threads: int, library: str, options: List[str]) -> None:
        total_ops = count_ops(path)
        delegate = _runtime.load_delegate(library, dict(pair.split("=", 1) for pair in options))
        try:
            self._interpreter = _runtime.Interpreter(
                model_path=path, num_threads=threads, experimental_delegates=[delegate]
            )
        except (ValueError, RuntimeError) as error:
            raise RuntimeError(f"{error} The delegate could not be applied.") from None
        # Counted before allocating, which hands what is left to the default CPU delegate.
        left = _cpu_ops(self._interpreter)
        self.evidence = {"total_ops": total_ops, "cpu_ops": len(left), "refused_ops": left}

    def sample_outputs(self) -> List[List[Optional[float]]]:
        tensors = self._interpreter.get_output_details()
        return [sample_of(self._interpreter.get_tensor(tensor["index"])) for tensor in tensors]
