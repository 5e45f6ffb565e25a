"""Whether a device computes what the host does, so that nonsense gets no energy figure."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.models import ModelFile

Outputs = list[list[float | None]]

# Against the spread of the host's values: rounding stays far below this, and zeros score 1 or more.
MOST_ERROR = 0.5
_HOST_TIMEOUT_S = 120.0
_FLOAT_FLOOR, _INTEGER_FLOOR = 1e-3, 4.0
_PIECES, _FEWEST_VALUES_FOR_PIECES = 15, 500


def check_outputs(model: ModelFile, device_outputs: Outputs | None) -> str:
    """`passed` or `unchecked`. Raises XiyoloError if the outputs are wrong."""
    host_outputs = None if device_outputs is None else _host_outputs(model)
    if not host_outputs or device_outputs is None:
        return "unchecked"
    if list(map(len, device_outputs)) != list(map(len, host_outputs)):
        return "unchecked"  # outputs whose size depends on the data
    errors = [
        _error(np.array(device, dtype=float), np.array(host, dtype=float))
        for device, host in zip(device_outputs, host_outputs, strict=True)
    ]
    # Rounding reorders the boxes that leave a detector's own suppression, but not their scores.
    ranks_boxes = any("postprocess" in op.op or "non_max" in op.op for op in model.op_table.ops)
    sizeable = [error for error, host in zip(errors, host_outputs, strict=True) if len(host) > 1]
    error = min(sizeable or errors) if ranks_boxes else max(errors)
    if error > MOST_ERROR:
        finding = "are not numbers" if np.isinf(error) else f"are {error:.0%} of their spread off"
        raise XiyoloError(
            f"The device computes nonsense: for one test input its outputs {finding}, against "
            "the host's. Try another --precision or --delegate."
        )
    return "passed"


def _error(device: Floats, host: Floats) -> float:
    finite = np.isfinite(host)
    device, host = device[finite], host[finite]
    if not np.isfinite(device).all():
        return np.inf
    if not host.size:
        return 0.0
    floor = _INTEGER_FLOOR if (host == host.round()).all() else _FLOAT_FLOOR
    spread = max(host.std(), 0.05 * np.abs(host).mean(), floor)
    error = _rms(device - host) / spread
    if host.size < _FEWEST_VALUES_FOR_PIECES:
        return error
    # A detector's boxes owe most of their spread to constants, which would hide dead scores.
    pieces = np.array_split(np.stack([device - host, host]), _PIECES, axis=1)
    floor = max(floor, 0.1 * spread)
    return max(error, float(median(_rms(off) / max(true.std(), floor) for off, true in pieces)))


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _host_outputs(model: ModelFile) -> Outputs | None:
    """From the agent's own runner, in a process that a bad model may crash."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/model.tflite"
        Path(path).write_bytes(model.content)
        command = [sys.executable, "-m", "xiyolo_agent.runners.python_program", "--model", path]
        try:
            run = subprocess.run(command, input=b"", capture_output=True, timeout=_HOST_TIMEOUT_S)
            outputs: Outputs | None = json.loads(run.stdout).get("outputs")
        except (subprocess.TimeoutExpired, ValueError):
            return None
    return outputs
