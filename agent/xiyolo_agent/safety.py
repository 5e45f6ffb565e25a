"""When the agent must not run. It checks for itself, whatever the host says or fails to say."""

from typing import Optional

from xiyolo_agent.errors import AgentError, ArmedError
from xiyolo_agent.vehicle import Vehicle

STALE_HEARTBEAT_S = 2.5  # some builds send one a second
HOTTEST_C = 90.0

LOWEST_CELL_V = 3.5
FULL_CELL_V = 4.25
DEAD_CELL_V = 3.05
PACK_SIZES = (1, 2, 3, 4, 6, 8, 12, 14)
# An I2C error puts a zero through the autopilot's voltage filter, which then dips for a while.
LOW_FOR_S = 3.0
SUPPLY_SAG = 0.97


def check_disarmed(vehicle: Vehicle, now_s: float) -> None:
    if vehicle.heartbeat_s is None or now_s - vehicle.heartbeat_s > STALE_HEARTBEAT_S:
        raise AgentError(
            "No heartbeat from the autopilot, so the vehicle counts as armed. "
            "On a VOXL, check voxl-px4 and voxl-mavlink-server with voxl-inspect-services."
        )
    if vehicle.armed:
        raise ArmedError("The vehicle is armed. Disarm it, take the propellers off and run again.")


def check_temperature(temperature_c: Optional[float]) -> None:
    if temperature_c is not None and temperature_c > HOTTEST_C:
        raise AgentError(
            f"The board is at {temperature_c:.0f} C, above the limit of {HOTTEST_C:.0f} C. "
            "Check its fan, let it cool and run the same command again."
        )


class BatteryGuard:
    """Stops on a flat pack. `cells` is the pack's size, 0 for a bench supply, None to tell."""

    def __init__(self, cells: Optional[int]) -> None:
        self._cells = cells
        self._highest_v = 0.0
        self._low_since_s: Optional[float] = None

    @property
    def in_doubt(self) -> bool:
        """The voltage is low, but has not yet been so for long enough to be believed."""
        return self._low_since_s is not None

    def check(self, vehicle: Vehicle, now_s: float) -> None:
        voltage_v = vehicle.voltage_v
        if voltage_v is None or self._cells == 0:
            return
        self._highest_v = max(self._highest_v, voltage_v)
        cells = self._cells or next(
            (size for size in PACK_SIZES if size * FULL_CELL_V >= self._highest_v), PACK_SIZES[-1]
        )
        if voltage_v / cells >= LOWEST_CELL_V or self._is_supply(vehicle, voltage_v, cells):
            self._low_since_s = None
        elif self._low_since_s is None:
            self._low_since_s = now_s
        elif now_s - self._low_since_s > LOW_FOR_S:
            raise AgentError(
                f"The battery is low: {voltage_v:.2f} V is {voltage_v / cells:.2f} V a cell for "
                f"{cells} cells, and the limit is {LOWEST_CELL_V} V. Swap the pack and run the "
                "same command again. For another size give --cells N, or 0 for a bench supply."
            )

    def _is_supply(self, vehicle: Vehicle, voltage_v: float, cells: int) -> bool:
        """A supply holds its voltage, at a level that no flat pack of this vehicle has."""
        if self._cells or voltage_v < SUPPLY_SAG * self._highest_v:
            return False
        # The autopilot knows its pack's size: a 13.8 V supply on a 3-cell drone reads as full.
        return self._highest_v / cells < DEAD_CELL_V or (vehicle.charge_percent or 0) >= 90
