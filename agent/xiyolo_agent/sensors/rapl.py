"""The energy counters of x86 processors."""

from pathlib import Path
from typing import Dict, List, Optional, Tuple

from xiyolo_agent.errors import AgentError
from xiyolo_agent.sensors.base import Sample, Sensor
from xiyolo_agent.system import read_number, read_text, system_path

# A wrap adds less than this; more means that the counter was reset, as after a suspend.
MOST_PLAUSIBLE_W = 5000.0


class RaplSensor(Sensor):
    """The sum of the packages, or the zone of that name (such as `psys`)."""

    def __init__(self, zone_name: Optional[str]) -> None:
        super().__init__(f"rapl:{zone_name or 'package'}")
        self._ranges_uj: Dict[Path, Optional[float]] = {
            zone / "energy_uj": read_number(zone / "max_energy_range_uj")
            for zone in sorted(system_path("/sys/class/powercap").glob("intel-rapl:*"))
            if (read_text(zone / "name") or "").startswith(zone_name or "package")
        }
        if not self._ranges_uj:
            raise AgentError(f"{self.name if zone_name else 'rapl'}: none found.")
        for counter in self._ranges_uj:
            if read_number(counter) is None:
                raise AgentError(f"rapl: only root may read it; run: sudo chmod a+r {counter}")
        self._previous: Optional[Tuple[float, List[float]]] = None

    def read(self, now_s: float) -> List[Sample]:
        counts_uj = [count for count in map(read_number, self._ranges_uj) if count is not None]
        if len(counts_uj) < len(self._ranges_uj):
            return self.drop("cannot be read")  # the next good reading spans the gap
        previous, self._previous = self._previous, (now_s, counts_uj)
        if previous is None:
            return []
        then_s, before_uj = previous
        energy_uj = 0.0
        for before, after, range_uj in zip(before_uj, counts_uj, self._ranges_uj.values()):
            if after >= before:
                energy_uj += after - before
            elif range_uj and range_uj >= before:
                energy_uj += range_uj - before + after
            else:
                return self.drop("wrapped, and its range is unknown")
        power_w = energy_uj / 1e6 / (now_s - then_s)
        if power_w > MOST_PLAUSIBLE_W:
            return self.drop("was reset")
        return self.checked(Sample((then_s + now_s) / 2, power_w))
