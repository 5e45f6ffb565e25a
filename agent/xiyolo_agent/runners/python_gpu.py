"""A model on LiteRT's GPU accelerator, which reaches a desktop's card through Vulkan."""

import os
import re
import sys
import tempfile
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Dict, Iterator, List, Optional

import numpy as np

from xiyolo_agent.runners.delegation import gpu_split
from xiyolo_agent.runners.python_model import count_ops, noise_input, sample_of

_ADAPTER = re.compile(r"Selected adapter: (.+?), arch=.*adapterType=(.*)")
_DRIVER_VARIABLES = ("VK_DRIVER_FILES", "VK_ICD_FILENAMES")


class GpuModel:
    def __init__(self, path: str, threads: int) -> None:
        total_ops = count_ops(path)
        log = self._compile(path, threads)
        self.evidence: Dict[str, Any] = {"cpu_ops": 0, "adapter": _adapter(log)}
        if not self._model.is_fully_accelerated():
            split = gpu_split(log)
            if not split:
                raise RuntimeError("The GPU took part of the model, and does not say how much.")
            cpu_ops = max(1, total_ops - split.gpu_ops)
            self.evidence.update(
                total_ops=total_ops, cpu_ops=cpu_ops, refused_ops=split.refused_ops
            )
        self._inputs = self._model.create_input_buffers(0)
        self._outputs = self._model.create_output_buffers(0)
        self._output_details = [buffer.get_tensor_details() for buffer in self._outputs]
        for buffer in self._inputs:
            details = buffer.get_tensor_details()
            buffer.write(noise_input(details["shape"], np.dtype(details["dtype"])))

    def _compile(self, path: str, threads: int) -> str:
        """Returns the runtime's log, as only that names the device and the ops it refused."""
        try:
            litert = import_module("ai_edge_litert.compiled_model")
            accelerators = litert.HardwareAccelerator.GPU | litert.HardwareAccelerator.CPU
            options = litert.Options(accelerators, litert.CpuOptions(num_threads=threads))
        except (ImportError, AttributeError):
            raise RuntimeError(
                "It has no GPU accelerator; install ai-edge-litert 2.2 or later."
            ) from None
        with tempfile.TemporaryFile("w+", errors="replace") as file:
            with _stderr_to(file.fileno()):
                try:
                    self._model = litert.CompiledModel.from_file(path, options=options)
                except RuntimeError:
                    self._model = None
            file.seek(0)
            log = file.read()
        if self._model is None:
            if "No adapters found" in log:
                raise RuntimeError(
                    "It found no GPU; install the card's Vulkan driver and libvulkan."
                )
            raise RuntimeError(" ".join(re.findall(r"^ERROR: (.+)", log, re.MULTILINE)[:3]))
        return log

    def infer(self) -> None:
        self._model.run_by_index(0, self._inputs, self._outputs)
        # Running only queues the work; reading waits for it.
        self._outputs[0].read(1, np.dtype(self._output_details[0]["dtype"]))

    def sample_outputs(self) -> List[List[Optional[float]]]:
        return [
            sample_of(buffer.read(int(np.prod(details["shape"])), np.dtype(details["dtype"])))
            for buffer, details in zip(self._outputs, self._output_details)
        ]


@contextmanager
def _stderr_to(descriptor: int) -> Iterator[None]:
    stderr = sys.stderr.fileno()
    saved = os.dup(stderr)
    os.dup2(descriptor, stderr)
    try:
        yield
    finally:
        os.dup2(saved, stderr)
        os.close(saved)


def _adapter(log: str) -> Optional[str]:
    found = _ADAPTER.search(log)
    if not found:
        return None
    name, kind = found.groups()
    if "CPU" not in kind:
        return name
    # Vulkan falls back to this by itself where a card's driver is missing.
    if not any(map(os.environ.get, _DRIVER_VARIABLES)):
        raise RuntimeError(
            f"The only Vulkan device is {name}, which runs on the CPU. Install the card's Vulkan "
            "driver; or, to use this device on purpose, name its driver in VK_DRIVER_FILES."
        )
    return f"software Vulkan on the CPU: {name}"
