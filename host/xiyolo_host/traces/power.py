"""Gets watts from a table: from power columns, from volts and amps, or from an energy counter."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.layout import Column, Layout
from xiyolo_estimator.tables.units import Unit, find_unit, symbols_of, words_of
from xiyolo_host.traces import counter
from xiyolo_host.traces.columns import Channel, Channels
from xiyolo_host.traces.log import NotALogError
from xiyolo_host.traces.options import QUANTITIES, LogOptions
from xiyolo_host.traces.supply import supply_details

_SUPPLY_V = (0.5, 450)  # narrower than a factor of 1000, so one unit at most fits
_USUAL_PEAK_W = (0.02, 3000)
_ENOUGH_TICKS = 50
_NOT_MEASURED = (-1, -99, -999, -9999)
_RATIO, _PERCENT = Unit("parts of 1", "share", 1.0), Unit("%", "share", 0.01)


@dataclass
class Readings:
    values: Floats
    description: str
    details: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class PowerColumns:
    """The columns that give a table's power, each with a settled unit."""

    def __init__(self, layout: Layout, channels: Channels, options: LogOptions) -> None:
        self._path, self._channels, self._options = layout.path, channels, options
        self.quantity, found = self._find(layout)
        self.units = {channel.column: self._unit(channel, self.quantity) for channel in found}
        self._voltage = None
        if self.quantity == "current" and options.voltage_v is None:
            self._voltage = channels.choose("voltage", beside=found[0])
            if self._voltage is None:
                raise XiyoloError(
                    f"{self._path} has a current, {found[0].name}, but no voltage. "
                    "Give the supply's volts with --voltage."
                )
            self.units[self._voltage.column] = self._unit(self._voltage, "voltage")
        if self.quantity == "current" and (factor := channels.power_factor()):
            self.units[factor.column] = _PERCENT if _level(factor) > 1 else _RATIO
        elif self.quantity == "power" and not options.power_unit and not options.power_column:
            self._check_against_volts_and_amps(found[0])

    def readings(self, values: Mapping[Column, Floats]) -> Readings:
        """Watts, or the joules of a counter. It works in place on `values`."""
        parts = [f"{column.name!r} in {unit.symbol}" for column, unit in self.units.items()]
        (column, unit), *others = self.units.items()
        if self.quantity == "energy":
            return self._of_counter(values[column], unit, parts[0])
        for each in self.units:
            is_negative = values[each] < 0
            if np.isin(values[each][is_negative], _NOT_MEASURED).all():
                values[each][is_negative] = np.nan
        if self.quantity == "current":
            return self._of_current(values, parts)
        power_w = values[column]
        if unit.size != 1:
            power_w *= unit.size
        for other, other_unit in others:
            power_w += values[other] * other_unit.size
        doubts = [] if self._options.power_unit else _doubts_of_unit(column, unit, power_w)
        return Readings(power_w, f"power {' + '.join(parts)}", warnings=doubts)

    def _find(self, layout: Layout) -> tuple[str, list[Channel]]:
        channels, options = self._channels, self._options
        quantities = ("power", "current", "energy")
        for quantity in quantities:
            if named := channels.named(quantity):
                return quantity, named
        present = {q: found for q in quantities if (found := channels.candidates(q))}
        if not present:
            if any({"start", "begin"} & set(words_of(column.name)) for column in layout.columns):
                raise NotALogError(
                    f"{self._path} holds marks, not power. Name the meter's log as the FILE, and "
                    "this one after --marks."
                )
            has = "are" if layout.header else "have no names, only numbers:"
            raise NotALogError(
                f"{self._path} has no column of power, current or energy. Its columns {has} "
                f"{layout.listing()}. Name one with --power-column, --current-column or "
                "--energy-column."
            )

        def is_complete(quantity: str) -> bool:
            has_unit = options.unit(quantity) or any(channel.unit for channel in present[quantity])
            has_volts = options.voltage_v or channels.candidates("voltage")
            return bool(has_unit and (quantity != "current" or has_volts))

        quantity = max(present, key=is_complete)
        return quantity, list(filter(None, [channels.choose(quantity)]))

    def _unit(self, channel: Channel, quantity: str) -> Unit:
        if unit := self._options.unit(quantity) or channel.unit:
            return unit
        if quantity == "voltage":
            for unit in filter(None, map(find_unit, ("V", "mV", "uV"))):
                if _SUPPLY_V[0] < _level(channel) * unit.size < _SUPPLY_V[1]:
                    return unit
        if (stated := channel.column.style.unit) and stated.quantity in QUANTITIES:
            raise XiyoloError(
                f"{self._path}: {channel.name} is in {stated.symbol}, so name it with "
                f"--{stated.quantity}-column. If it is mislabelled, give --{quantity}-unit."
            )
        lacking = {quantity: channel}
        time = [] if self._options.time_unit or self._options.interval_s else self._channels.time()
        if time and not time[0].has_time_unit:
            lacking["time"] = time[0]
        raise XiyoloError(
            f"{self._path} does not give the unit of "
            f"{' or '.join(each.name for each in lacking.values())}. Give "
            f"{' and '.join(f'--{name}-unit ({symbols_of(name)})' for name in lacking)}."
        )

    def _check_against_volts_and_amps(self, power: Channel) -> None:
        factors = [self._channels.candidates(quantity) for quantity in ("voltage", "current")]
        if any(len(found) != 1 for found in factors):
            return
        volts, amps, watts = (
            _level(c) * c.unit.size if c.unit else 0 for c in (factors[0][0], factors[1][0], power)
        )
        if volts * amps * watts > 0 and not 0.01 < volts * amps / watts < 100:
            raise XiyoloError(
                f"{self._path}: {power.name} starts near {watts:.3g} W, but its volts and amps "
                f"give {volts * amps:.3g} W. Give its real unit with --power-unit."
            )

    def _of_current(self, values: Mapping[Column, Floats], parts: list[str]) -> Readings:
        column, unit = next(iter(self.units.items()))
        current = values[column]
        current *= unit.size
        if self._voltage is None:
            volts = np.array([self._options.voltage_v])
            parts.append(f"{volts[0]:g} V (--voltage)")
        else:
            volts = values[self._voltage.column] * self.units[self._voltage.column].size
            if 0 < np.sum(known := np.isfinite(volts)) < len(volts):  # sampled on other rows
                volts = np.interp(np.arange(len(volts)), np.flatnonzero(known), volts[known])
        details = supply_details(volts, current)
        current *= volts
        for factor, share in self.units.items():
            if share.quantity == "share":
                current *= values[factor] * share.size
        return Readings(current, f"power {' x '.join(parts)}", details)

    def _of_counter(self, values: Floats, unit: Unit, column: str) -> Readings:
        if counter.is_per_row(values):
            known = np.isfinite(values)
            values[known] = np.cumsum(values[known]) * unit.size
            return Readings(values, f"energy since the row before {column}")
        counter.blank_failed_reads(values)
        values, wraps = counter.unwrap(values, self._options.counter_range)
        readings = Readings(
            values * unit.size, f"energy counter {column}", {"counter_wraps": wraps}
        )
        if (ticks := counter.count_ticks(values)) < min(_ENOUGH_TICKS, len(values) / 2):
            readings.warnings.append(
                f"The counter {column} moves only {ticks} times, so the energy may be off by one "
                "of its steps. Record for longer, or name another column with --power-column."
            )
        return readings


def _doubts_of_unit(column: Column, unit: Unit, power_w: Floats) -> list[str]:
    peak_w = np.fmax.reduce(np.abs(power_w[:: len(power_w) // 100_000 + 1]), initial=0)
    if unit.symbol == "mW" and 0 < peak_w < _USUAL_PEAK_W[0]:
        other = "W"
    elif unit.symbol == "W" and peak_w > _USUAL_PEAK_W[1]:
        other = "mW"
    else:
        return []
    return [
        f"Read in {unit.symbol}, as the file says, {column.name!r} peaks at {peak_w:.3g} W, "
        f"unlike a computer that runs a detector. If it is mislabelled, pass --power-unit {other}."
    ]


def _level(channel: Channel) -> float:
    sample = np.abs(channel.sample)
    return float(np.median(sample[sample > 0])) if (sample > 0).any() else 0.0
