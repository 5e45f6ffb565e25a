"""Decides, from names and units alone, which of a table's columns hold what."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.tables.cells import is_ambiguous, is_date
from xiyolo_estimator.tables.layout import Column, Layout
from xiyolo_estimator.tables.named import find_column, name_key
from xiyolo_estimator.tables.units import Unit, find_unit, words_of
from xiyolo_host.traces.dates import read_date_cells, seconds_of
from xiyolo_host.traces.options import LogOptions
from xiyolo_host.traces.times import unix_unit


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAMES = {
    "time": _words("time timestamp t ts elapsed epoch unix unixtime uptime datetime date stamp"),
    "power": _words("power pwr wattage p"),
    "energy": _words("energy consumption"),
    "current": _words("current curr cur i"),
    "voltage": _words("voltage vbus vbat vbatt u"),
}
_NOT_READINGS = _words(
    "min max minimum maximum peak std stdev stddev limit cap range default set setpoint target "
    "factor reactive apparent shunt vshunt cell remaining capacity full design state mode "
    "delta dt duration latency interval per vset iset"
)
# `cpu_time_s` rises as steadily as a clock does. Only its name says that it is none.
_OF_A_CLOCK = _NAMES["time"] - {"epoch"} | _words("rel relative since start wall monotonic sample")
_PARTS = _words("cpu gpu npu soc core cores dram ram mem memory")
_OF_THE_WHOLE = [_words("total tot sum"), _words("main in input system battery")]
_OF_THE_SUPPLY = _words("bus vbus vin")
_INSTANCES = _words(
    "index idx id gpu inst instance battery channel ch device uuid name serial pci bus entity "
    "socket domain zone sensor rail card node host number"
)
# Headers that state no units, but whose units their makers fix.
_CONVENTIONS = [
    # Joulescope statistics
    {"time": "s", "current": "A", "voltage": "V", "power": "W", "charge": "", "energy": "J"},
    # PX4 battery_status, from ulog2csv
    {"timestamp": "us", "voltagev": "V", "currenta": "A", "dischargedmah": ""},
    # ArduPilot BAT
    {"timeus": "us", "volt": "V", "curr": "A"},
    # MAVLink SYS_STATUS
    {"voltagebattery": "mV", "currentbattery": "cA"},
]


@dataclass(frozen=True)
class Channel:
    """A column with the unit that the file gives it, if any."""

    column: Column
    unit: Unit | None

    @property
    def name(self) -> str:
        return repr(self.column.name)

    @property
    def words(self) -> set[str]:
        return set(words_of(self.column.name))

    @property
    def qualifiers(self) -> set[str]:
        """What its name says besides the quantity and the unit."""
        return {word for word in self.words if not find_unit(word)}.difference(*_NAMES.values())

    @property
    def terminals(self) -> set[str]:
        """Its words, such that `Iout` shares one with `Vout`."""
        return self.words | {re.sub("^[iuv]", "", word) for word in self.qualifiers}

    @cached_property
    def holds_dates(self) -> bool:
        return holds_dates(self.column)

    def is_variant_of(self, other: "Channel") -> bool:
        """As `power.draw.average` is of `power.draw`, or one reading in another unit."""
        mine, theirs = self.qualifiers, other.qualifiers
        if theirs & _PARTS and (mine - theirs) & _PARTS:  # `cpu_gpu_w` is more than `gpu_w`
            return False
        return mine > theirs or (mine == theirs and self.unit != other.unit)

    @cached_property
    def sample(self) -> Floats:
        """Its first values: numbers in its own unit, or dates in seconds."""
        if self.holds_dates:
            return seconds_of(self.date_parts())[0]
        return np.array([self.column.style.read(cell) for cell in self.column.sample], float)

    @property
    def has_time_unit(self) -> bool:
        return bool(self.holds_dates or self.unit or unix_unit(self.sample))

    def date_parts(self) -> Floats:
        return read_date_cells(np.array([cell.encode() for cell in self.column.sample]))


def holds_dates(column: Column) -> bool:
    return 2 * sum(map(is_date, column.sample[:10])) > len(column.sample[:10])


class Channels:
    """A table's columns, sorted by what they may hold."""

    def __init__(self, layout: Layout, options: LogOptions) -> None:
        self._layout, self._options = layout, options
        keys = [name_key(c.name.rpartition(".")[2]) for c in layout.columns]  # as in `BAT.Volt`
        convention = next((c for c in _CONVENTIONS if c.keys() <= set(keys)), {})
        self._all = [
            Channel(column, column.style.unit or find_unit(convention.get(key, "")))
            for column, key in zip(layout.columns, keys, strict=True)
        ]
        self._usual = [c for c, key in zip(self._all, keys, strict=True) if convention.get(key)]

    def named(self, quantity: str) -> list[Channel]:
        """The columns that the user named for this quantity, by name or by number from 1."""
        named = []
        for name in self._options.columns(quantity):
            column = find_column(self._layout, name)
            if column is None and name not in map(str, range(1, len(self._all) + 1)):
                raise XiyoloError(
                    f"{self._layout.path} has no column {name!r} for --{quantity}-column. "
                    f"Its columns are {self._layout.listing()}."
                )
            channel = self._all[column.index if column else int(name) - 1]
            fits = channel.unit and channel.unit.quantity == quantity
            named.append(channel if fits else Channel(channel.column, None))
        return named

    def candidates(self, quantity: str) -> list[Channel]:
        def holds(channel: Channel) -> bool:
            # `current_power` is a power, and `current_time` a time.
            named = next((q for q in _NAMES if channel.words & _NAMES[q]), None)
            if quantity != (channel.unit.quantity if channel.unit else named):
                return False
            is_other = channel.words & _NOT_READINGS or channel.holds_dates
            is_unclear = any(map(is_ambiguous, channel.column.sample))  # reading it will say so
            return not is_other and (is_unclear or bool(np.isfinite(channel.sample).any()))

        return list(filter(holds, self._usual)) or list(filter(holds, self._all))

    def choose(self, quantity: str, beside: Channel | None = None) -> Channel | None:
        """The one column of this quantity, or the one that stands for the whole device."""
        found = self.named(quantity) or self.candidates(quantity)
        found = [channel for channel in found if channel.unit] or found
        if beside and found:
            shared = [len(channel.terminals & beside.terminals) for channel in found]
            found = [c for c, count in zip(found, shared, strict=True) if count == max(shared)]
        for words in [*_OF_THE_WHOLE, _OF_THE_SUPPLY] if quantity == "voltage" else _OF_THE_WHOLE:
            found = [channel for channel in found if channel.words & words] or found
        for channel in found:
            if all(other is channel or other.is_variant_of(channel) for other in found):
                return channel
        if not found:
            return None
        adding = " (repeat it to add columns up)" if quantity == "power" else ""
        raise XiyoloError(
            f"{self._layout.path} has {len(found)} {quantity} columns: "
            f"{', '.join(c.name for c in found)}. Choose with --{quantity}-column{adding}."
        )

    def power_factor(self) -> Channel | None:
        """On mains, volts times amps is more than the power."""
        named = (c for c in self._all if "pf" in c.words or {"power", "factor"} <= c.words)
        return next((channel for channel in named if channel.column.sample), None)

    def time(self) -> list[Channel]:
        """The finest time column, after the column of days where it has only the time of day."""

        def is_time(channel: Channel) -> bool:
            if channel.holds_dates:
                return True
            is_named = bool(channel.words & _NAMES["time"])
            if not (channel.unit.quantity == "time" if channel.unit else is_named):
                return False
            is_other = channel.words & (_NOT_READINGS - {"min"})  # which here means minutes
            steps = np.diff(channel.sample)
            rises, falls = np.sum(steps > 0), np.sum(steps < 0)
            is_steady = min(rises, falls) <= max(rises, falls) / 3 and (is_named or rises > 0)
            return bool(channel.column.sample and is_steady and not is_other)

        def merit(channel: Channel) -> tuple[int, ...]:
            count = len(np.unique(channel.sample))
            is_clock = bool(channel.holds_dates or unix_unit(channel.sample))
            is_clock |= all(word in _OF_A_CLOCK or find_unit(word) for word in channel.words)
            return count > 1, is_clock, channel.has_time_unit, count, not channel.holds_dates

        found = self.named("time") or list(filter(is_time, self._all))
        if not found:
            return []
        best = max(found, key=merit)
        if best.holds_dates and not np.nan_to_num(best.date_parts()[:, 0]).any():
            for other in self._all:
                if other.holds_dates and np.all(other.date_parts() * [0, 1] == 0):
                    return [other, best]
        return [best]

    def instance(self) -> Channel | None:
        """The column that says which of several devices, taking turns, a row is about."""
        wanted = self._options.instance

        def is_id(channel: Channel) -> bool:
            cells = channel.column.sample
            if self._layout.header:
                may_be_id = bool(channel.words) and channel.words <= _INSTANCES
            else:
                may_be_id = cells[:2] == ["0", "1"]
            is_wanted = wanted is not None and bool(cells) and set(cells) <= {"0", str(wanted)}
            return may_be_id and (is_wanted or _come_in_turn(cells))

        def merit(channel: Channel) -> tuple[int, ...]:
            cells = channel.column.sample
            return len(set(cells)), str(wanted) in cells, -len(cells[0])

        return max(filter(is_id, self._all), key=merit, default=None)


def _come_in_turn(cells: list[str]) -> bool:
    """Whether a few values keep coming round, as ids do and a `gpu` column of loads does not."""
    usual = {cell for cell, count in Counter(cells).items() if count > 1}
    turn = min(2 * len(usual) + 10, len(cells) // 2)
    if len(usual) < 2:
        return False
    starts = range(0, len(cells) - turn + 1, turn)
    return bool(np.mean([usual <= set(cells[start : start + turn]) for start in starts]) > 0.6)
