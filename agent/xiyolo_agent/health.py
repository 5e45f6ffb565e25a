"""Temperatures and clocks."""

import re
from pathlib import Path
from typing import Dict, List, Optional

from xiyolo_agent.board import is_voxl
from xiyolo_agent.stream import Record
from xiyolo_agent.system import read_number, read_text, system_path

# A Snapdragon has about a hundred zones, and some hold currents or limits, not temperatures.
VOXL_ZONES = re.compile(r"(cpu-\d-\d|cpuss-\d|gpuss-\d|ddr|npu|q6-hvx)-usr$")
PLAUSIBLE_C = (-40.0, 150.0)


def cpu_clusters() -> Dict[str, Path]:
    """The cpufreq folder of the first core of each cluster, by that core's name."""
    clusters: Dict[Path, str] = {}
    folders = system_path("/sys/devices/system/cpu").glob("cpu[0-9]*/cpufreq")
    for folder in sorted(folders, key=lambda folder: int(folder.parent.name[3:])):
        clusters.setdefault(folder.resolve(), folder.parent.name)
    return {name: folder for folder, name in clusters.items()}


class Health:
    """Finds the files once, as they are read every second."""

    MOST_CLUSTERS = 8  # on a server every core is its own cluster

    def __init__(self) -> None:
        self._zones: List[Path] = [
            zone / "temp"
            for zone in sorted(system_path("/sys/class/thermal").glob("thermal_zone*"))
            if not is_voxl() or VOXL_ZONES.match(read_text(zone / "type") or "")
        ]
        self._clusters = list(cpu_clusters().items())[: self.MOST_CLUSTERS]
        self._gpu_clock = system_path("/sys/class/kgsl/kgsl-3d0/gpuclk")

    def temperature_c(self) -> Optional[float]:
        """Of the hottest zone."""
        readings_c = [value / 1000 for value in map(read_number, self._zones) if value is not None]
        return max((c for c in readings_c if PLAUSIBLE_C[0] < c < PLAUSIBLE_C[1]), default=None)

    def read(self) -> Record:
        clocks_mhz = self._cpu_mhz("scaling_cur_freq")
        gpu_hz = read_number(self._gpu_clock)
        if gpu_hz is not None:
            clocks_mhz["gpu"] = gpu_hz / 1e6
        return {
            "temperature_c": self.temperature_c(),
            "clocks_mhz": clocks_mhz,
            "clock_limits_mhz": self._cpu_mhz("scaling_max_freq"),
        }

    def _cpu_mhz(self, file_name: str) -> Dict[str, float]:
        readings_khz = ((name, read_number(folder / file_name)) for name, folder in self._clusters)
        return {name: khz / 1000 for name, khz in readings_khz if khz is not None}
