"""An NVIDIA card's power, from its driver's management library."""

import ctypes
from typing import Any, List, Optional

from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sample, Sensor

LIBRARY = "libnvidia-ml.so.1"
_NAME_BYTES = 96


class NvmlSensor(Sensor):
    """Recent cards give a moving mean over a second, which the analysis undoes."""

    period_s = 0.05

    def __init__(self, index: Optional[str]) -> None:
        try:
            self._library = ctypes.CDLL(LIBRARY)
        except OSError:
            raise AgentError("nvml: no NVIDIA driver found.") from None
        self._library.nvmlErrorString.restype = ctypes.c_char_p
        self._call("nvmlInit_v2")
        count = ctypes.c_uint()
        self._call("nvmlDeviceGetCount_v2", ctypes.byref(count))
        indices = [str(number) for number in range(count.value)]
        chosen = "0" if index is None and count.value == 1 else index
        if chosen not in indices:
            choices = ", ".join(f"nvml:{number}" for number in indices) or "none found"
            raise AgentError(f"nvml: name the card that runs the model with --sensor: {choices}.")
        self._card = ctypes.c_void_p()
        self._call("nvmlDeviceGetHandleByIndex_v2", int(chosen), ctypes.byref(self._card))
        name = ctypes.create_string_buffer(_NAME_BYTES)
        self._call("nvmlDeviceGetName", self._card, name, _NAME_BYTES)
        super().__init__(f"nvml:{chosen} ({name.value.decode(errors='replace')})")
        self._power_w()  # not every card has a sensor

    def _call(self, function: str, *arguments: Any) -> None:
        code = getattr(self._library, function)(*arguments)
        if code != 0:
            raise AgentError(f"nvml: {function}: {self._library.nvmlErrorString(code).decode()}.")

    def _power_w(self) -> float:
        power_mw = ctypes.c_uint()
        self._call("nvmlDeviceGetPowerUsage", self._card, ctypes.byref(power_mw))
        return power_mw.value / 1000

    def energy_j(self) -> float:
        """The card's own counter, to check the readings against."""
        energy_mj = ctypes.c_ulonglong()
        self._call("nvmlDeviceGetTotalEnergyConsumption", self._card, ctypes.byref(energy_mj))
        return energy_mj.value / 1000

    def read(self, now_s: float) -> List[Sample]:
        try:
            return self.checked(Sample(now_s, self._power_w()))
        except AgentError as error:
            return self.drop(f"cannot be read ({error})")

    def close(self) -> None:
        self._library.nvmlShutdown()
